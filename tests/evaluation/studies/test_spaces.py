from itertools import permutations

import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.neighbors import KNeighborsClassifier

from hoofwatch.evaluation.studies import spaces
from hoofwatch.evaluation.studies.cow_shapes import CowPoses
from hoofwatch.evaluation.studies.delta_analysis import Sample, accuracy, redrawing_error, some_cows

RNG = np.random.default_rng(0)
CLASSES = np.repeat(np.arange(4), 12)
DATA = (RNG.normal(size=(4, 6))[CLASSES] + RNG.normal(size=(48, 6))) @ RNG.normal(size=(6, 6))
SAMPLE = Sample(DATA, CLASSES, np.arange(48) % 2 == 0)


def cosines(axes, others):
    lengths = np.linalg.norm(axes, axis=1) * np.linalg.norm(others, axis=1)
    return np.abs((axes * others).sum(axis=1)) / lengths


def test_principal_axes_are_scikit_learns():
    assert cosines(spaces.principal(DATA, CLASSES), PCA().fit(DATA).components_) == pytest.approx(1)


@pytest.mark.parametrize("space", [spaces.discriminant, spaces.after_pca(spaces.discriminant)])
def test_discriminant_axes_are_scikit_learns_with_or_without_a_full_pca(space):
    theirs = LinearDiscriminantAnalysis(solver="eigen").fit(DATA, CLASSES).scalings_.T
    assert cosines(space(DATA, CLASSES)[:3], theirs[:3]) == pytest.approx(1)


def test_a_dimension_that_follows_from_the_others_does_not_upset_lda():
    closed = np.column_stack([DATA, -DATA.sum(axis=1)])
    ours, plain = (data @ spaces.discriminant(data, CLASSES)[:3].T for data in (closed, DATA))
    assert cosines(ours.T, plain.T) == pytest.approx(1)


def test_delta_axes_are_those_of_equation_5_4_summed_pair_by_pair():
    first, second = np.array(list(permutations(range(len(DATA)), 2))).T
    deltas, same = DATA[first] - DATA[second], CLASSES[first] == CLASSES[second]
    between = deltas[~same] / deltas[same].var(axis=0)
    assert cosines(spaces.delta(DATA, CLASSES), PCA().fit(between).components_) == pytest.approx(1)


def test_only_delta_in_deviations_is_free_of_each_dimensions_unit():
    def agreement(space):
        ours = [data @ space(data, CLASSES)[:1].T for data in (DATA, DATA * (1, 1, 0.01, 1, 1, 1))]
        return cosines(ours[0].T, ours[1].T)[0]

    assert agreement(spaces.delta_in_deviations) == pytest.approx(1)
    assert agreement(spaces.delta) < 0.99


def test_mahalanobis_pca_whitens():
    whitened = DATA @ spaces.mahalanobis(spaces.principal)(DATA, CLASSES).T
    assert np.allclose(np.cov(whitened.T, bias=True), np.eye(6))


def test_accuracy_is_that_of_scikit_learns_nearest_neighbour():
    theirs = KNeighborsClassifier(1).fit(DATA[::2], CLASSES[::2]).score(DATA[1::2], CLASSES[1::2])
    assert accuracy(SAMPLE, np.eye(6)) == pytest.approx(100 * theirs)


@pytest.mark.parametrize("method", ["PCA", "Delta"])
def test_redrawing_is_exact_only_with_every_component(method):
    assert redrawing_error(SAMPLE, method, 6) < 1e-6 < redrawing_error(SAMPLE, method, 4)


def test_no_walk_gives_both_training_and_test_poses():
    walks = np.repeat(np.arange(36), 15)
    pose_of_walk = RNG.normal(size=(36, 17, 2))
    sample = some_cows(CowPoses(pose_of_walk[walks], walks // 3, walks), RNG)
    trained, tested = (sample.vectors[sample.for_training == side, 0] for side in (True, False))
    assert len(trained) == len(tested) == 100
    assert not np.isin(tested.round(9), trained.round(9)).any()
