from dataclasses import replace
from itertools import product

import cv2
import numpy as np
import pytest
from scipy.interpolate import RBFInterpolator

from hoofwatch.coat import elastic
from hoofwatch.coat.descriptor import Coat, describe
from hoofwatch.coat.elastic import compare, likeness
from hoofwatch.coat.flank import STIFFNESS, warp_flank
from hoofwatch.coat.layout import BODY_SIZE, ORIGIN, OUTLINE, PIXELS_PER_BACK, SIZE, to_flank_pixels
from hoofwatch.coat.pooling import pool_flanks
from hoofwatch.coat.shortlist import Shortlist
from hoofwatch.coat.traits import TRAITS
from hoofwatch.cows.matching import is_plain
from hoofwatch.evaluation.identity.radial import TORSO, radial_lines
from hoofwatch.shape.topology import SEED_BODY
from hoofwatch.shape.view import View
from hoofwatch.simulation.flanks import draw_flanks
from hoofwatch.simulation.hides import BLACK, RED, draw_hide
from tests.support.coats import DAYLIGHT, INFRARED, flanks_of

SUN = replace(DAYLIGHT, sun=0.5, exposure=1.5)


def coat_of(name, **pass_):
    return describe(pool_flanks(flanks_of(name, **pass_))[0])


def warp_body(picture, body, hidden=None):
    """With four straight legs, 40 pixels apart, that hang from y = 100 to 130."""
    down = np.linspace(100, 130, 7)
    leg = np.column_stack([np.repeat([2, -2], 7), [*down, *down[::-1]]])
    landmarks = np.vstack([body, *(leg + np.array([x, 0]) for x in (20, 60, 100, 140))])
    return warp_flank(View(picture, landmarks, np.zeros((17, 2)), 1.0, hidden=hidden))


def photo_of(white_share, colour, light, seed):
    hide = draw_hide(np.random.default_rng(0), white_share, colour=colour)
    return draw_flanks(hide, light, np.random.default_rng(seed), frames=1)[0]


@pytest.mark.parametrize("back_px", [50, 300])
def test_a_spot_lands_in_one_place_however_large_or_tilted_she_is(back_px):
    spot = np.array([0.2, 0.3])
    to_picture = back_px * np.array([[1.0, 0.1], [-0.1, 0.9]])
    x, y = np.indices((2 * back_px, 3 * back_px))[::-1] + 0.5
    at = spot @ to_picture + (back_px, back_px / 2)
    grey = 255 * np.exp(-((x - at[0]) ** 2 + (y - at[1]) ** 2) / (0.05 * back_px) ** 2)
    body = SEED_BODY @ to_picture + (back_px, back_px / 2)
    moments = cv2.moments(warp_body(np.dstack([grey] * 3).astype(np.uint8), body)[:64, :, 0])
    centre = np.array([moments["m10"], moments["m01"]]) / moments["m00"] + 0.5
    assert centre == pytest.approx(to_flank_pixels(spot), abs=0.2)


def test_the_warp_is_scipys_thin_plate_spline():
    body = SEED_BODY * 64 + (70, 30) + np.random.default_rng(0).normal(0, 2, SEED_BODY.shape)
    x, y = np.indices((140, 200), np.float32)[::-1] + 0.5
    spline = RBFInterpolator(SEED_BODY, body, smoothing=STIFFNESS)
    expected = spline([(np.array([50.5, 20.5]) / PIXELS_PER_BACK + ORIGIN)])[0]
    assert warp_body(np.dstack([x, y]), body)[20, 50] == pytest.approx(expected, abs=0.05)


def test_each_leg_lies_on_its_side_with_its_hoof_to_the_right():
    x, y = np.indices((140, 200), np.float32)[::-1] + 0.5
    legs = warp_body(np.dstack([x, y]), SEED_BODY * 64 + (70, 30))[64:].reshape(16, 4, 34, 2)
    assert legs[..., 0].mean(axis=(0, 2)) == pytest.approx([20, 60, 100, 140], abs=0.1)
    assert legs[8, 0, [0, -1], 1] == pytest.approx([104, 122.5], abs=0.1)


def test_a_known_rail_is_painted_over():
    picture, hidden = np.full((140, 200, 3), 40, np.uint8), np.zeros((140, 200), np.uint8)
    picture[50:56], hidden[50:56] = 220, 255
    assert warp_body(picture, SEED_BODY * 64 + (70, 30), hidden).max() == 40


def test_the_stored_layout_is_still_that_of_the_mean_cow():
    outline = np.array(OUTLINE, np.float32)
    gaps = [cv2.pointPolygonTest(outline, at, True) for at in to_flank_pixels(SEED_BODY).tolist()]
    assert np.abs(gaps).max() < 2


def test_strip_products_match_a_plain_sum():
    pattern, *others = np.random.default_rng(0).random((3, 2, 28, 68), np.float32)
    padded = np.pad(pattern, [(0, 0), (3, 3), (5, 5)])
    windows = np.lib.stride_tricks.sliding_window_view(padded, (28, 68), axis=(1, 2))
    each = (windows * np.array(others)[:, :, None, None]).reshape(2, 2, 7, 11, 2, 14, 17, 4)
    expected = np.einsum("oldabysx->sdabo", each).reshape(17, 7, 11, 4)
    assert elastic.strip_products(pattern, others) == pytest.approx(expected, rel=1e-4)


def test_the_best_path_matches_brute_force():
    products = np.random.default_rng(0).random((3, 7, 11, 2), np.float32) / 20
    moves = list(product((-1, 0, 1), repeat=2))
    starts = product(range(7), range(11))
    paths = np.cumsum([[at, *steps] for at in starts for steps in product(moves, repeat=2)], axis=1)
    paths = paths[((paths >= 0) & (paths < (7, 11))).all(axis=(1, 2))]
    charges = elastic.STEP_CHARGE * np.abs(np.diff(paths, axis=1)).sum(axis=(1, 2))
    scores = products[range(3), paths[..., 0], paths[..., 1]].sum(axis=1) - charges[:, None]
    totals = elastic.path_totals(products)
    assert totals[-1].max(axis=(0, 1)) == pytest.approx(scores.max(axis=0))
    best = paths[scores.argmax(axis=0)][..., ::-1] - (5, 3)
    assert elastic.best_shifts(totals)[0].tolist() == best.tolist()


def test_a_coat_is_known_in_infrared_and_dirt_and_others_are_not():
    names = "abcdef"
    scores = np.array(
        [[likeness(coat_of(a), coat_of(b, seed=1, light=INFRARED)) for a in names] for b in names]
    )
    assert scores.diagonal().min() > scores[~np.eye(len(names), dtype=bool)].max() + 0.15


@pytest.mark.parametrize("colour", [BLACK, RED])
def test_bars_and_their_shadows_are_not_markings_even_in_one_photo(colour):
    solid, pied = (
        [describe(photo_of(share, colour, SUN, seed)).markings for seed in range(5)]
        for share in (0.0, 0.3)
    )
    assert [is_plain(markings) for markings in solid + pied] == [True] * 5 + [False] * 5


def test_colour_tells_black_from_red_and_counts_for_nothing_in_infrared():
    black, again, red, at_night = (
        describe(photo_of(0.3, colour, light, seed))
        for seed, (colour, light) in enumerate(
            [(BLACK, DAYLIGHT), (BLACK, SUN), (RED, DAYLIGHT), (RED, INFRARED)]
        )
    )
    colours = compare(black, [again, red, at_night])[1][:, TRAITS.index("colour")]
    assert colours[0] < 0.05
    assert colours[1] > 0.3
    assert colours[2] == 0


def test_a_flank_of_the_first_layout_is_still_known_and_shows_no_socks():
    older = pool_flanks([flank[: BODY_SIZE[1]] for flank in flanks_of("a", seed=1)])[0]
    coats = [describe(older[: BODY_SIZE[1]]), coat_of("b")]
    (hers, anothers), mismatches = compare(coat_of("a"), coats)
    assert hers > anothers + 0.25
    assert mismatches[0, TRAITS.index("socks")] == 0


def test_a_blank_picture_is_like_nothing():
    blank = describe(np.full((*SIZE[::-1], 3), 90, np.uint8))
    assert is_plain(blank.markings)
    assert likeness(blank, coat_of("a")) < 0.2


def test_pooling_drops_a_passing_post_and_another_cows_frame():
    clean = flanks_of("a")[0]
    frames = [clean.copy() for _ in range(4)]
    frames[1][:64, 60:63] = (190, 175, 165)
    pooled, agreeing = pool_flanks([flanks_of("b")[0], *frames])
    assert agreeing == 4
    left, post = (cv2.absdiff(each, clean)[8:40, 60:63].mean() for each in (pooled, frames[1]))
    assert left < post / 8


def test_a_stored_descriptor_reads_back():
    coat = coat_of("a")
    stored = Coat.from_bytes(coat.to_bytes())
    assert np.array_equal(stored.pattern, coat.pattern)
    assert np.array_equal(stored.traits, coat.traits, equal_nan=True)
    assert stored.markings == pytest.approx(coat.markings)


def test_the_shortlist_holds_the_right_cow_as_others_come_and_go():
    shortlist, names = Shortlist(), [f"cow {number}" for number in range(45)]
    for name in names:
        shortlist.put(name, [coat_of(name, frames=1)])
    for name in names[:10]:
        shortlist.remove(name)
    found = [name in shortlist.nearest(coat_of(name, seed=1, frames=2)) for name in names]
    assert found == [False] * 10 + [True] * 35


def test_radial_lines_on_a_ramp_give_the_middle_of_each_section():
    ramp = np.dstack([np.tile(np.arange(250, dtype=np.uint8), (120, 1))] * 3)
    landmarks = SEED_BODY * 100 + (100, 20)
    ends = landmarks[TORSO, :1] - 0.5
    expected = ends.mean() + (ends - ends.mean()) * (np.arange(7) + 0.5) / 7
    assert radial_lines(ramp, landmarks, 7) == pytest.approx(expected, abs=0.05)
