from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial import procrustes

from hoofwatch.evaluation.studies import schemes
from hoofwatch.evaluation.studies.shape_models import SCHEMES, pendulums, redrawing_errors


def centred_complex(points):
    points = points @ [1, 1j]
    return points - points.mean()


@pytest.mark.parametrize("name", SCHEMES)
def test_every_scheme_gives_back_the_shapes_it_was_given(name):
    shapes = pendulums(170, 3.0, np.random.default_rng(0))
    encoded = SCHEMES[name](shapes)
    gaps = encoded.decode(encoded.vectors) - shapes.points
    assert np.ptp(gaps, axis=1).max() < 1e-8


@pytest.mark.parametrize("seed", range(5))
def test_alignment_leaves_the_same_residual_as_scipys(seed):
    rng = np.random.default_rng(seed)
    target = rng.normal(size=(9, 2))
    shape = 3 * (target + rng.normal(0, 0.2, (9, 2))) @ [[0.6, 0.8], [-0.8, 0.6]] + 7
    ours, goal = centred_complex(shape), centred_complex(target)
    residual = np.abs(ours * schemes.aligning_factors(ours, goal, rotate=True) - goal) ** 2
    assert residual.sum() / (np.abs(goal) ** 2).sum() == pytest.approx(procrustes(target, shape)[2])


def test_the_printed_equation_a12_halves_a_shape_aligned_with_itself():
    shape = centred_complex(np.random.default_rng(0).normal(size=(9, 2)))
    z, w = (np.abs(shape) ** 2).sum(), len(shape)
    printed = [[0, 0, 2 * w, 0], [0, 0, 0, 2 * w], [2 * z, 0, 0, 0], [0, 2 * z, 0, 0]]
    assert np.linalg.solve(printed, [0, 0, z, 0])[0] == pytest.approx(0.5)
    assert schemes.aligning_factors(shape, shape, rotate=False) == pytest.approx(1)


def test_copies_at_any_place_size_and_angle_align_to_one_shape():
    rng = np.random.default_rng(0)
    shapes = pendulums(45, 0.0, rng)
    moves = rng.normal(size=(2, len(shapes.points), 1, 2)) @ [1, 1j]
    copies = centred_complex(shapes.points[0]) * moves[0] + moves[1]
    shapes = replace(shapes, points=np.stack([copies.real, copies.imag], axis=-1))
    assert schemes.procrustes(shapes, rotate=True).vectors.std(axis=0).max() < 1e-9
    assert schemes.procrustes(shapes, rotate=False).vectors.std(axis=0).max() > 0.1


@pytest.mark.parametrize("relative", [True, False])
def test_turning_arms_are_exactly_linear_in_polar_form_and_not_as_vectors(relative):
    shapes = pendulums(60, 0.0, np.random.default_rng(0))
    arms = replace(shapes, points=shapes.points[:, 1:], parents=np.array([0, 0, 1]))
    assert redrawing_errors(arms, schemes.polar(arms, relative), 2).max() < 1e-6
    assert redrawing_errors(arms, schemes.open_vectors(arms), 2).mean() > 1


def test_a_bend_at_the_first_joint_changes_one_relative_angle_and_two_absolute_ones():
    turned = np.array([[0, 1, 2, 3], [0, 1, 1 + 1j, 1 + 2j]])
    points = np.stack([turned.real, turned.imag], axis=-1)
    shapes = schemes.Shapes(points, np.array([0, 0, 1, 2]), [], np.array([True, False]))
    quarter = np.pi / 2 / 3
    assert schemes.polar(shapes, True).vectors[1, 3:] == pytest.approx([0, quarter, 0])
    assert schemes.polar(shapes, False).vectors[1, 3:] == pytest.approx([0, quarter, quarter])
