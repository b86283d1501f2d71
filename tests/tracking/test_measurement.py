import itertools

import numpy as np
import pytest
from scipy.ndimage import map_coordinates

from hoofwatch.tracking import measurement as m
from hoofwatch.tracking import refine


def test_the_cheapest_path_is_the_one_that_brute_force_finds():
    rng = np.random.default_rng(0)
    for _ in range(10):
        trellis = rng.random((5, 4))
        paths = np.array(list(itertools.product(range(4), repeat=5)))
        costs = trellis[np.arange(5), paths].sum(1) + m._BEND_COST * (np.diff(paths) ** 2).sum(1)
        path, cost = m.cheapest_path(trellis)
        assert (list(path), cost) == (list(paths[costs.argmin()]), pytest.approx(costs.min() / 5))


def test_profiles_are_bilinear_samples():
    rng = np.random.default_rng(1)
    image = rng.integers(0, 255, (40, 50, 3), np.uint8)
    points, normals = rng.uniform(8, 30, (6, 2)), rng.uniform(-1, 1, (6, 2))
    x, y = (points[..., None] + normals[..., None] * m.OFFSETS - 0.5).swapaxes(0, 1)
    green = image[..., 1].astype(np.float32)
    expected = map_coordinates(green, [y, x], order=1)
    assert m.profiles(green, 1.0, points, normals, m.OFFSETS) == pytest.approx(expected, abs=1e-3)
    assert m.colour_profiles(image, points, normals)[1] == pytest.approx(expected, abs=1e-3)


def test_an_edge_is_found_between_pixels_and_only_on_leaving_the_cow():
    x = 2 * (np.arange(128) + 0.5)
    logits = np.tile(np.minimum(x - 96, 103.3 - x), (80, 1)).astype(np.float32)
    points, normals = (
        np.array([[97.0, 50], [97, 50], [10, 50]]),
        np.array([[1.0, 0], [-1, 0], [1, 0]]),
    )
    exits = m.nearest_exits(logits, points, normals, 12.0)
    assert exits[:2] == pytest.approx([6.3, 1.0], abs=0.01)
    assert exits[2] > 1e6


def test_an_edge_of_colour_alone_is_cheap():
    colours = np.where(m.OFFSETS < 0, [[[60.0]], [[120]], [[180]]], [[[180.0]], [[120]], [[60]]])
    costs = m.edge_costs(colours)
    assert costs.min() < 0.2
    assert costs[0, 0] == 1


@pytest.mark.parametrize("coat", [[0, 0], [20, 230]])
def test_region_consistency_survives_black_coats_and_grey_video(coat):
    groups = m.coat_groups(np.tile(np.array(coat, float), (3, 10)))
    chances = m.coat_chances(np.tile([[[*coat, 125.0]]], (3, 1, 1)), groups)
    assert chances[0, :2] == pytest.approx(1)
    assert chances[0, 2] < 0.1


def test_the_refinement_step_is_least_squares_with_a_prior():
    rng = np.random.default_rng(2)
    constraints = rng.normal(size=(13, 30))
    state, mean, spread = rng.normal(size=12), rng.normal(size=12), rng.uniform(0.1, 2, 12)
    rows = np.vstack([constraints[:-1].T, np.diag(1 / spread)])
    change = np.linalg.lstsq(rows, np.append(constraints[-1], (mean - state) / spread))[0]
    assert refine._most_likely(constraints, state, mean, spread) == pytest.approx(state + change)
