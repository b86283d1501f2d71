from itertools import pairwise, product

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from hoofwatch.evaluation.studies import edge_measures, surfaces
from hoofwatch.evaluation.studies.edge_measures import NOT_FOUND, Edges, Hypothesis
from hoofwatch.evaluation.studies.surfaces import SHIFTS
from hoofwatch.evidence.maps import CROP_SIZE, Maps
from hoofwatch.resources import SHIPPED_MODELS
from hoofwatch.shape import topology
from hoofwatch.shape.model import MODES, ShapeModel
from hoofwatch.shape.raster import mask_of
from hoofwatch.tracking.measurement import OFFSETS, edge_costs
from hoofwatch.tracking.refine import Fit, seen_points

RNG = np.random.default_rng(0)
RIGHTWARDS = np.array([(1.0, 0.0)])


def dark_left_of(column):
    bgr = np.full((20, 60, 3), 200, np.uint8)
    bgr[:, :column] = 40
    return bgr


def test_line_search_finds_a_step_only_along_its_normal_and_within_reach():
    edges = Edges(dark_left_of(30))
    points = np.array([(26.0, 10), (34, 10), (10, 10), (26, 10)])
    normals = np.array([(1.0, 0), (1, 0), (1, 0), (0, 1)])
    assert edges.along_normals(points, normals) == pytest.approx(
        [3, -3.5, NOT_FOUND, NOT_FOUND], abs=0.5
    )


def test_the_nearest_edge_is_the_one_that_brute_force_finds():
    edges = Edges(RNG.integers(0, 256, (12, 16, 3), np.uint8))
    points = RNG.integers(0, 24, (40, 2)) / 2
    nearest = cdist(points, np.argwhere(edges.marked)[:, ::-1] / 2).min(axis=1)
    assert np.linalg.norm(edges.to_nearest(points), axis=1) == pytest.approx(nearest)


def test_a_line_with_no_edge_scores_the_non_detection_rate():
    on, off = (
        Hypothesis(Edges(dark_left_of(30)), np.array([(x, 10.0)]), RIGHTWARDS, np.empty((0, 2)))
        for x in (30.0, 5.0)
    )
    for measure in (edge_measures.line_search, edge_measures.nearest_edge):
        assert np.exp([measure(on), measure(off)]) == pytest.approx([1, 0.25])


def test_the_cost_path_is_no_dearer_than_any_straight_one_and_no_cheaper_than_each_columns_best():
    points = np.column_stack([np.full(6, 20.0), np.arange(6) * 3.0])
    bgr = RNG.integers(0, 256, (20, 40, 3), np.uint8)
    guess = Hypothesis(Edges(bgr), points, np.tile(RIGHTWARDS, (6, 1)), points)
    costs = edge_costs(guess.colours) + 0.004 * OFFSETS**2
    assert (
        costs.min(axis=1).mean()
        < -edge_measures.cost_path(guess)
        <= costs.mean(axis=0).min() + 1e-9
    )


def test_equation_4_is_the_root_determinant_over_the_mean_cubed_and_nothing_on_grey():
    corners = np.array(list(product((-1, 1), repeat=3)))
    bgr = np.stack([50 + 4 * corners, 200 + 2 * corners]).astype(np.uint8)
    bgr = np.pad(bgr, ((0, 1), (0, 1), (0, 0)))
    inside = np.array(list(product(range(8), range(2)))) + 0.5

    def region(picture):
        return edge_measures.printed_region(Hypothesis(Edges(picture), inside, inside, inside))

    volume = (8 / 7 / 3) ** 1.5
    assert region(bgr) == pytest.approx(-volume * ((4 / 50) ** 3 + (2 / 200) ** 3))
    assert region(bgr[..., [0, 0, 0]]) == pytest.approx(0, abs=1e-12)


def test_every_measure_peaks_on_a_patched_disc_and_falls_away_from_it(monkeypatch):
    monkeypatch.setattr(surfaces, "SHIFTS", np.array([-8.0, -4, 0, 4, 8]))
    y, x = np.mgrid[:200, :300]
    mask = np.hypot(x - 150, y - 100) < 60
    bgr = np.where(mask[..., None], np.where(x < 150, 20, 235)[..., None], (40, 160, 60))
    measures = [edge_measures.line_search, edge_measures.nearest_edge]
    measures += [edge_measures.cost_path, edge_measures.coat_region]
    for surface in surfaces.surfaces(
        surfaces.true_hypothesis(bgr.astype(np.uint8), mask), measures
    ):
        assert surfaces.peak_error(surface) == 0
        assert all(near > far for near, far in pairwise(surface[2, 2:]))


def test_modes_and_basins_of_two_hills_and_a_plateau():
    x, y = np.meshgrid(SHIFTS, SHIFTS)
    hills = np.maximum(-np.hypot(x, y), -np.hypot(x - 8.5, y))
    assert surfaces.count_modes(hills) == 2
    assert surfaces.count_modes(np.minimum(hills, -1)) == 2
    assert surfaces.basin_share(hills) == pytest.approx(np.mean(x < 4.25))
    assert surfaces.peak_error(-np.hypot(x - 3, y + 4)) == 5


@pytest.mark.parametrize("finder", [edge_measures.by_line_search, edge_measures.by_nearest_edge])
def test_in_the_tracker_an_alternative_finds_a_back_that_is_three_pixels_higher(finder):
    model = ShapeModel.load(SHIPPED_MODELS)
    fit = Fit(model, np.array([*np.zeros(MODES), 0, np.log(90), 100, 30]))
    outline = topology.outline_of(fit.shape)
    cow = mask_of(topology.polygons_of(outline - (0, 3)), CROP_SIZE)
    maps = Maps(np.where(cow[..., None], 30, (200, 200, 200)).astype(np.uint8), None)
    offsets = finder(fit, outline, topology.normals_of(outline), maps)
    assert offsets[topology.along_outline(topology.BACK_LINE)] == pytest.approx(3, abs=1.6)
    assert (offsets[~seen_points(fit)] == NOT_FOUND).all()
