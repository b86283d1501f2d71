import numpy as np
import pytest
from scipy.spatial.distance import cdist

from hoofwatch.errors import InputError
from hoofwatch.evaluation.studies.figures import KINDS, draw_figure, draw_sizes, photograph
from hoofwatch.shape.raster import mask_of
from hoofwatch.training.shapes.polygon import (
    approximate,
    area_of,
    contour_of,
    evenly_spaced,
    side_lengths,
    simplified,
)
from hoofwatch.training.shapes.seed_fit import fit_seed, unit_seed
from hoofwatch.training.shapes.seeds import REJECTED, Seeder

SQUARE = np.array([(0.0, 0), (1, 0), (1, 1), (0, 1)])
ARROW = np.array([(20.0, 60), (110, 60), (110, 20), (190, 90), (110, 170), (110, 110), (20, 130)])
TURNS = np.linspace(0, 2 * np.pi, 512, endpoint=False)
CIRCLE = 50 * np.column_stack([np.cos(TURNS), np.sin(TURNS)])


def test_a_contour_runs_clockwise_round_the_largest_piece():
    mask = np.zeros((60, 80), bool)
    mask[10:31, 20:61] = mask[50:53, 5:8] = True
    contour = contour_of(mask, 120)
    assert area_of(contour) == pytest.approx(20 * 40)
    assert [*contour.min(axis=0), *contour.max(axis=0)] == [20.5, 10.5, 60.5, 30.5]


def test_an_empty_mask_is_refused():
    with pytest.raises(InputError, match="no silhouette"):
        contour_of(np.zeros((5, 5), bool))


def test_the_approximation_finds_a_drawn_polygons_corners():
    contour = contour_of(mask_of([ARROW], (200, 200)))
    corners = contour[approximate(contour, 3.0)]
    assert len(corners) == len(ARROW)
    assert cdist(ARROW, corners).min(axis=1).max() < 3


@pytest.mark.parametrize("tolerance", [0.3, 1.0, 4.0])
def test_a_circle_gets_about_as_many_sides_as_its_sagitta_allows(tolerance):
    fewest = np.pi / np.arccos(1 - tolerance / 50)
    assert fewest <= len(approximate(CIRCLE, tolerance)) <= 2 * fewest


def test_simplifying_keeps_only_real_corners():
    assert np.allclose(simplified(evenly_spaced(SQUARE, 40), 0.01), SQUARE)


@pytest.mark.parametrize("stiffness", [1, 4])
def test_a_square_in_a_circle_scores_the_area_left_over(stiffness):
    assert fit_seed(SQUARE, CIRCLE, stiffness).score == pytest.approx(np.pi / 2 - 1, abs=2e-3)


@pytest.mark.parametrize("stiffness", [1, 2])
def test_a_square_on_an_oblong_scores_the_difference_of_their_sides(stiffness):
    oblong = SQUARE * (110, 90)
    fit = fit_seed(SQUARE, evenly_spaced(oblong, 400), stiffness)
    assert np.allclose(fit.landmarks, oblong)
    assert fit.score == pytest.approx(stiffness * 10 / 400)


@pytest.mark.parametrize("seed", range(6))
def test_landmarks_follow_their_corners_whatever_the_place_size_and_start(seed):
    rng = np.random.default_rng(seed)
    size = rng.uniform(0.2, 5)
    bent = (ARROW + rng.normal(0, 5, ARROW.shape)) * size + rng.uniform(-99, 99, 2)
    contour = np.roll(evenly_spaced(bent, 512), rng.integers(512), axis=0)
    step = side_lengths(bent).sum() / 512
    assert np.abs(fit_seed(ARROW, contour, stiffness=1).landmarks - bent).max() < 2 * step


def test_a_seed_that_runs_the_wrong_way_is_refused():
    with pytest.raises(InputError, match="clockwise"):
        fit_seed(SQUARE[::-1], CIRCLE)


@pytest.mark.parametrize("seed", range(3))
def test_automatic_seeds_are_one_figure_of_each_kind(seed):
    rng = np.random.default_rng(seed)
    figures = [draw_figure(kind, draw_sizes(rng), rng) for kind in KINDS for _ in range(4)]
    contours = [contour_of(photograph(figure, rng)) for figure in figures]
    sources = [
        np.argmin([cdist(chosen, contour).min(axis=1).max() for contour in contours])
        for chosen in Seeder(contours).choose(3)
    ]
    assert sorted(source // 4 for source in sources) == [0, 1, 2]


def test_each_seed_settles_on_its_groups_mean():
    shapes = [SQUARE * (110, 90), SQUARE * (90, 110), ARROW, 2 * ARROW]
    seeder = Seeder([evenly_spaced(shape, 400) for shape in shapes])
    grouping = seeder.settle([SQUARE * (1.1, 1), ARROW * (1.2, 1)])
    assert list(grouping.groups) == [0, 0, 1, 1]
    assert np.allclose(grouping.seeds[1], unit_seed(ARROW), atol=3e-3)
    assert np.allclose(grouping.seeds[0], unit_seed(SQUARE), atol=1e-2)


def test_a_seed_sheds_a_needless_corner_only_when_asked():
    rng = np.random.default_rng(0)
    figures = [draw_figure("square pet", np.ones(3), rng) for _ in range(6)]
    seeder = Seeder([contour_of(photograph(figure, rng)) for figure in figures])
    seed = np.insert(figures[0], 1, figures[0][:2].mean(axis=0), axis=0)
    assert len(seeder.settle([seed]).seeds[0]) == len(seed)
    assert len(seeder.settle([seed], simplify=True).seeds[0]) == len(seed) - 1


def test_a_rejected_silhouette_stays_out_of_the_next_seed():
    oblong = SQUARE * (110, 90)
    grouping = Seeder([evenly_spaced(oblong, 400), CIRCLE], worst_score=0.3).settle([SQUARE])
    assert list(grouping.groups) == [0, REJECTED]
    assert np.allclose(grouping.seeds[0], (oblong - (55, 45)) / 400)


def test_more_seeds_than_silhouettes_are_refused():
    with pytest.raises(InputError, match="2 seeds from 1"):
        Seeder([CIRCLE]).choose(2)
