from datetime import UTC, datetime, timedelta
from itertools import product

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.interpolate import RBFInterpolator

from hoofwatch.coat import elastic
from hoofwatch.coat.descriptor import Coat, describe
from hoofwatch.coat.elastic import likeness, pool_flanks
from hoofwatch.coat.flank import STIFFNESS, warp_body
from hoofwatch.coat.layout import ORIGIN, OUTLINE, PIXELS_PER_BACK, SIZE, to_flank_pixels
from hoofwatch.coat.shortlist import Shortlist
from hoofwatch.cows import matching
from hoofwatch.cows.matching import Likeness, Roll, Verdict, decide
from hoofwatch.evaluation.identity.radial import TORSO, radial_lines
from hoofwatch.shape.topology import SEED_BODY
from tests.support.coats import INFRARED, flanks_of

PIED = 1.0
NEW = Verdict(teaches=True)


def coat_of(name, **pass_):
    return describe(pool_flanks(flanks_of(name, **pass_))[0])


@pytest.mark.parametrize("back_px", [50, 300])
def test_a_spot_lands_in_one_place_however_large_or_tilted_she_is(back_px):
    spot = np.array([0.2, 0.3])
    to_picture = back_px * np.array([[1.0, 0.1], [-0.1, 0.9]])
    x, y = np.indices((2 * back_px, 3 * back_px))[::-1] + 0.5
    at = spot @ to_picture + (back_px, back_px / 2)
    grey = 255 * np.exp(-((x - at[0]) ** 2 + (y - at[1]) ** 2) / (0.05 * back_px) ** 2)
    body = SEED_BODY @ to_picture + (back_px, back_px / 2)
    moments = cv2.moments(warp_body(np.dstack([grey] * 3).astype(np.uint8), body)[..., 0])
    centre = np.array([moments["m10"], moments["m01"]]) / moments["m00"] + 0.5
    assert centre == pytest.approx(to_flank_pixels(spot), abs=0.2)


def test_the_warp_is_scipys_thin_plate_spline():
    body = SEED_BODY * 64 + (70, 30) + np.random.default_rng(0).normal(0, 2, SEED_BODY.shape)
    x, y = np.indices((140, 200), np.float32)[::-1] + 0.5
    spline = RBFInterpolator(SEED_BODY, body, smoothing=STIFFNESS)
    expected = spline([(np.array([50.5, 20.5]) / PIXELS_PER_BACK + ORIGIN)])[0]
    assert warp_body(np.dstack([x, y]), body)[20, 50] == pytest.approx(expected, abs=0.05)


def test_the_stored_layout_is_still_that_of_the_mean_cow():
    outline = np.array(OUTLINE, np.float32)
    gaps = [cv2.pointPolygonTest(outline, at, True) for at in to_flank_pixels(SEED_BODY).tolist()]
    assert np.abs(gaps).max() < 2


def test_strip_products_match_a_plain_sum():
    pattern, *others = np.random.default_rng(0).random((3, 28, 68), np.float32)
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(pattern, [(3, 3), (5, 5)]), (28, 68))
    each = (windows * np.array(others)[:, None, None]).reshape(2, 7, 11, 2, 14, 17, 4)
    expected = np.einsum("odabysx->sdabo", each).reshape(17, 7, 11, 4)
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
    assert scores.diagonal().min() > matching.SURE
    assert scores[~np.eye(len(names), dtype=bool)].max() < matching.STRANGER


def test_a_shared_rail_does_not_make_two_cows_alike():
    one, other = (flanks_of(name)[0].copy() for name in "ab")
    before = likeness(describe(one), describe(other))
    for flank in (one, other):
        flank[[*range(14, 17), *range(28, 31)]] = 255
    assert likeness(describe(one), describe(other)) < before + 0.1


def test_a_blank_picture_is_like_nothing():
    blank = describe(np.full((*SIZE[::-1], 3), 90, np.uint8))
    assert (blank.markings, likeness(blank, blank)) == pytest.approx((0, 0), abs=0.01)


def test_pooling_drops_a_passing_post_and_another_cows_frame():
    clean = flanks_of("a")[0]
    frames = [clean.copy() for _ in range(4)]
    frames[1][:, 60:63] = 255
    pooled, agreeing = pool_flanks([flanks_of("b")[0], *frames])
    assert agreeing == 4
    assert np.array_equal(pooled, clean)


def test_a_stored_descriptor_reads_back():
    coat = coat_of("a")
    stored = Coat.from_bytes(coat.to_bytes())
    assert (likeness(coat, stored), stored.markings) == pytest.approx((1, coat.markings), abs=0.01)


def test_the_shortlist_holds_the_right_cow_as_others_come_and_go():
    shortlist, names = Shortlist(), [f"cow {number}" for number in range(60)]
    for name in names:
        shortlist.put(name, [coat_of(name, frames=1)])
    for name in names[:10]:
        shortlist.remove(name)
    found = [name in shortlist.nearest(coat_of(name, seed=1)) for name in names]
    assert found == [False] * 10 + [True] * 50


@pytest.mark.parametrize(
    ("scores", "markings", "verdict"),
    [
        ({}, PIED, NEW),
        ({"a": 0.3}, PIED, NEW),
        ({"a": 0.47}, PIED, Verdict(doubt="weak_match")),
        ({"a": 0.58} | dict.fromkeys("bcdef", 0.48), PIED, Verdict(doubt="weak_match")),
        ({"a": 0.52, "b": 0.3}, PIED, Verdict("a")),
        ({"a": 0.8, "b": 0.3}, PIED, Verdict("a", teaches=True)),
        ({"a": 0.8, "b": 0.77}, PIED, Verdict(doubt="look_alike", twins=("a", "b"))),
        ({"a": 0.7}, 0.0, Verdict(doubt="plain_coat")),
        ({}, 0.0, Verdict(doubt="plain_coat")),
    ],
)
def test_the_three_outcomes(scores, markings, verdict):
    assert decide(Likeness(scores), markings) == verdict


def test_a_large_herd_asks_more_of_a_match_and_of_a_new_coat():
    for score in (0.42, 0.53):
        assert decide(Likeness({"a": score}, compared=10), PIED).doubt is None
        assert decide(Likeness({"a": score}, compared=1000), PIED).doubt == "weak_match"


def test_strangers_found_a_cow_when_seen_twice_and_otherwise_cast_doubt():
    assert decide(Likeness({"a": 0.6}, {"pass": 0.75}), PIED).doubt == "weak_match"
    twice = Likeness({"a": 0.48}, {"pass": 0.75})
    assert decide(twice, PIED) == Verdict(teaches=True, strangers=("pass",))
    assert decide(twice, PIED, Roll(elsewhere=["pass"])).doubt == "weak_match"
    assert decide(twice, 0.0).doubt == "plain_coat"


def test_strangers_of_one_milking_are_a_crowd_but_her_own_passes_are_not():
    def among_strangers(apart):
        met_at = {key: datetime.now(UTC) + turn * apart for turn, key in enumerate("uvwxyz")}
        return decide(Likeness({"a": 0.62}, dict.fromkeys(met_at, 0.55), met_at=met_at), PIED)

    assert among_strangers(timedelta(minutes=1)).doubt == "weak_match"
    assert among_strangers(timedelta(hours=12)).cow_id == "a"


def test_a_faintly_marked_coat_starts_a_cow_only_among_a_few():
    assert decide(Likeness({"a": 0.3}, compared=3), 0.06) == NEW
    assert decide(Likeness({"a": 0.3}, compared=30), 0.06).doubt == "plain_coat"


def test_a_missing_cow_must_be_among_the_likeliest_in_the_herd():
    missing = {"a": 0.6, "b": 0.5}
    assert matching.decide_among_missing(missing, {"x": 0.63, "a": 0.6, "y": 0.58}) == "a"
    assert matching.decide_among_missing(missing, {"x": 0.63, "y": 0.62, "z": 0.61}) is None


def test_a_look_alike_that_has_passed_in_this_milking_is_no_rival():
    alike = Likeness({"a": 0.7, "b": 0.69}, compared=200)
    assert decide(alike, PIED).doubt == "look_alike"
    assert decide(alike, PIED, Roll(passed=["a"])).cow_id == "b"


def test_only_a_close_match_passes_twice_in_one_milking_and_a_weaker_one_is_not_new():
    def again(score):
        return decide(Likeness({"a": score}, compared=100), PIED, Roll(passed=["a"]))

    assert (again(0.75).cow_id, again(0.55).doubt) == ("a", "weak_match")


@settings(derandomize=True, deadline=None)
@given(
    st.dictionaries(st.sampled_from("abcd"), st.floats(0, 1)),
    st.floats(0, 0.5),
    st.sets(st.sampled_from("abcd")),
)
def test_only_a_clear_leader_that_is_not_elsewhere_is_ever_named(scores, markings, elsewhere):
    if cow := decide(Likeness(scores), markings, Roll(elsewhere)).cow_id:
        assert cow not in elsewhere
        assert scores[cow] >= matching.SURE
        assert all(
            scores[cow] > score for other, score in scores.items() if other not in {cow, *elsewhere}
        )


def test_radial_lines_on_a_ramp_give_the_middle_of_each_section():
    ramp = np.dstack([np.tile(np.arange(250, dtype=np.uint8), (120, 1))] * 3)
    landmarks = SEED_BODY * 100 + (100, 20)
    ends = landmarks[TORSO, :1] - 0.5
    expected = ends.mean() + (ends - ends.mean()) * (np.arange(7) + 0.5) / 7
    assert radial_lines(ramp, landmarks, 7) == pytest.approx(expected, abs=0.05)
