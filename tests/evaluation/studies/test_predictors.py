import numpy as np
import pytest
from scipy.stats import gaussian_kde

from hoofwatch.evaluation.studies.predictors import Trial
from hoofwatch.evaluation.studies.predictors_methods import (
    cyclic_hmm,
    histories,
    history_classifier,
    markov_chain,
)
from hoofwatch.evaluation.studies.predictors_mixtures import (
    adaptive_kernels,
    fit_mixture,
    fixed_kernels,
)
from hoofwatch.gait.hmm import CyclicHmm

NO_FLOOR = np.zeros((2, 2))
# After a 0, only the symbol before it, or the other stream, says what comes next.
FORKED = np.tile([[0, 4], [1, 5], [0, 6], [2, 7]], (30, 1))


def test_fixed_kernels_match_scipy():
    points, probes = np.random.default_rng(0).normal(size=(2, 50, 2)) @ [[1, 0.5], [0, 2]]
    theirs = gaussian_kde(points.T, "silverman").logpdf(probes.T)
    np.testing.assert_allclose(fixed_kernels(points, NO_FLOOR).log_density(probes), theirs)


def test_a_lonely_point_gets_the_widest_kernel():
    points = np.vstack([[6, 6], np.random.default_rng(0).normal(size=(50, 2))])
    assert np.linalg.det(adaptive_kernels(points, NO_FLOOR).covariances).argmax() == 0


def test_the_mixture_keeps_the_kernels_moments_and_finds_both_clusters():
    points = np.random.default_rng(0).normal(size=(400, 2))
    points[:100] += 12
    kernels = adaptive_kernels(points, NO_FLOOR)
    mixture = fit_mixture(kernels)

    def second_moment(m):
        return np.tensordot(m.weights, m.covariances + m.means[:, None] * m.means[..., None], 1)

    np.testing.assert_allclose(second_moment(mixture), second_moment(kernels))
    assert mixture.weights[mixture.means[:, 0] > 6].sum() == pytest.approx(0.25, abs=0.01)
    assert len(mixture.weights) == 2


def test_a_history_is_one_over_the_time_since_each_won():
    assert histories(np.array([[2], [0], [0], [1]]))[-1, :4].tolist() == [1 / 2, 1, 1 / 4, 0]


@pytest.mark.parametrize(("spaces", "order", "chance"), [(1, 1, 0.5), (1, 2, 1), (2, 1, 1)])
def test_a_markov_chain_resolves_a_fork_only_with_enough_context(spaces, order, chance):
    assert markov_chain([FORKED], spaces, order)(FORKED[:5])[-1, 0, 1] == chance


@pytest.mark.parametrize("against_uniform", [True, False])
def test_the_history_classifier_resolves_the_fork(against_uniform):
    predictions = history_classifier([FORKED], 1, 2, against_uniform)(FORKED[:-1])
    np.testing.assert_allclose(predictions.sum(axis=-1), 1)
    np.testing.assert_array_equal(predictions.argmax(axis=-1)[8:], FORKED[9:])


def test_the_hmms_prediction_is_a_ratio_of_likelihoods():
    rng = np.random.default_rng(0)
    hmm = CyclicHmm(rng.random(5), rng.dirichlet(np.ones(3), (5, 1)))
    symbols = rng.integers(3, size=(8, 1))
    longer = [hmm.log_likelihood(np.vstack([symbols[-3:], [each]])) for each in range(3)]
    expected = np.exp(np.array(longer) - hmm.log_likelihood(symbols[-3:]))
    np.testing.assert_allclose(cyclic_hmm(hmm, 3)(symbols)[-1, 0], expected)


def test_unseen_symbols_drop_out():
    trial = Trial()
    trial.add(markov_chain([FORKED], 1, 1), FORKED + np.array([0, 10]))
    assert trial.drop_out().tolist() == [0, 1]
    assert trial.mean_prediction() == pytest.approx([2 / 3, 0])
