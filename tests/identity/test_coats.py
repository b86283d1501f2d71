from itertools import pairwise, product

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hoofwatch.evaluation.identity.radial import TORSO, radial_lines
from hoofwatch.herd import matching
from hoofwatch.herd.matching import Verdict, decide
from hoofwatch.identity import elastic
from hoofwatch.identity.coat import Coat, describe
from hoofwatch.identity.elastic import likeness, pool_flanks
from hoofwatch.identity.flank import SIZE, to_flank_pixels, warp_body
from hoofwatch.identity.shortlist import Shortlist
from hoofwatch.shape.topology import SEED_BODY
from tests.support.coats import INFRARED, flanks_of

PIED = 1.0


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


def test_strip_products_match_numpy():
    rng = np.random.default_rng(0)
    band, padded = rng.random((14, 68), np.float32), rng.random((20, 78), np.float32)
    windows = np.lib.stride_tricks.sliding_window_view(padded, band.shape)
    expected = (windows * band).sum(axis=2).reshape(7, 11, 17, 4).sum(axis=3).transpose(2, 0, 1)
    assert elastic.strip_products(band, padded) == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("seed", range(3))
def test_the_best_path_matches_brute_force(seed):
    products = np.random.default_rng(seed).random((3, 7, 11), np.float32) / 20
    moves = list(product((-1, 0, 1), repeat=2))
    paths = [
        np.cumsum([start, *steps], axis=0)
        for start in product(range(7), range(11))
        for steps in product(moves, repeat=2)
    ]

    def total(path):
        steps = sum(np.abs(after - before).sum() for before, after in pairwise(path))
        return products[range(3), *path.T].sum() - elastic.STEP_CHARGE * steps

    best = max((path for path in paths if ((path >= 0) & (path < (7, 11))).all()), key=total)
    shifts = np.empty((3, 2), np.float32)
    assert elastic.best_path(products, shifts) == pytest.approx(total(best))
    assert shifts.tolist() == (best[:, ::-1] - (5, 3)).tolist()


def test_a_coat_is_known_in_infrared_and_dirt_and_others_are_not():
    names = "abcdef"
    scores = np.array(
        [[likeness(coat_of(a), coat_of(b, seed=1, light=INFRARED)) for a in names] for b in names]
    )
    assert scores.diagonal().min() > matching.SURE
    assert scores[~np.eye(len(names), dtype=bool)].max() < matching.STRANGER


def test_a_shared_rail_does_not_make_two_cows_alike():
    one, other = (flanks_of(name)[0].copy() for name in "ab")
    for flank in (one, other):
        flank[[*range(14, 17), *range(28, 31)]] = 255
    assert likeness(describe(one), describe(other)) < matching.STRANGER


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
        ({}, PIED, Verdict()),
        ({"a": 0.3}, PIED, Verdict()),
        ({"a": 0.47}, PIED, Verdict(doubt="weak_match")),
        ({"a": 0.47, "b": 0.46, "c": 0.45}, PIED, Verdict()),
        ({"a": 0.54, "b": 0.3}, PIED, Verdict("a")),
        ({"a": 0.8, "b": 0.3}, PIED, Verdict("a", teaches=True)),
        ({"a": 0.8, "b": 0.77}, PIED, Verdict(doubt="look_alike")),
        ({"a": 0.54}, 0.0, Verdict(doubt="plain_coat")),
        ({}, 0.0, Verdict(doubt="plain_coat")),
    ],
)
def test_the_three_outcomes(scores, markings, verdict):
    assert decide(scores, markings) == verdict


@settings(derandomize=True, deadline=None)
@given(
    st.dictionaries(st.sampled_from("abcd"), st.floats(0, 1)),
    st.floats(0, 0.5),
    st.sets(st.sampled_from("abcd")),
)
def test_only_a_clear_leader_that_is_not_elsewhere_is_ever_named(scores, markings, elsewhere):
    if cow := decide(scores, markings, elsewhere).cow_id:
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
