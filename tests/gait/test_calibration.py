import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn.metrics import cohen_kappa_score

from hoofwatch.errors import InputError
from hoofwatch.gait.calibration import (
    Calibration,
    agreement,
    doubt_about,
    fit_calibration,
    held_out_probabilities,
    interval_of,
)
from hoofwatch.gait.mobility import from_log_odds, mobility_scores, verdict

FOUR = st.lists(st.floats(0, 1), min_size=4, max_size=4).filter(lambda p: sum(p) > 0.01)


def herd(count, bias=0.0, level=0.0):
    """What a camera with this bias says of each cow, and the vet's score."""
    rng = np.random.default_rng(0)
    log_odds = rng.normal(level, 3, (count, 1)) + np.array([0, -2, -5])
    return from_log_odds(log_odds + bias), (log_odds > rng.logistic(size=(count, 1))).sum(axis=1)


@given(FOUR, st.floats(0.1, 5), st.tuples(*[st.floats(-20, 20)] * 3))
def test_any_calibration_gives_probabilities_and_a_score_that_agrees_with_them(raw, slope, offsets):
    calibration = Calibration(slope=slope, offsets=offsets)
    chances = calibration.apply(np.divide(raw, sum(raw)))
    mobility, lameness = verdict(chances)
    assert sum(chances) == pytest.approx(1)
    assert min(chances) >= 0
    assert (mobility >= 2) == (lameness > 0.5)
    assert Calibration.model_validate_json(calibration.model_dump_json()) == calibration


@given(FOUR)
def test_the_default_changes_nothing(raw):
    chances = np.divide(raw, sum(raw))
    assert Calibration().apply(chances) == pytest.approx(chances, abs=1e-9)


@pytest.mark.parametrize("bias", [-6, 0, 3, 8])
def test_a_cameras_bias_is_found(bias):
    calibration = fit_calibration(*herd(2000, bias))
    assert calibration.slope == pytest.approx(1, abs=0.07)
    np.testing.assert_allclose(calibration.apply_all(herd(50, bias)[0]), herd(50)[0], atol=0.07)


def test_fifteen_scores_mend_a_camera_that_flags_everyone():
    seen, scores = herd(500, bias=7)
    mended = fit_calibration(seen[:15], scores[:15]).apply_all(seen[15:])
    assert agreement(seen[15:], scores[15:]).specificity < 0.15
    assert agreement(mended, scores[15:]).accuracy > 0.8


def test_a_herd_that_really_is_lame_stays_lame():
    seen, scores = herd(200, level=4)
    lame = mobility_scores(fit_calibration(seen[:30], scores[:30]).apply_all(seen)) >= 2
    assert lame.mean() == pytest.approx((scores >= 2).mean(), abs=0.1)


def test_a_cows_own_score_does_not_shape_her_held_out_result():
    seen, scores = herd(30, bias=2)
    cows, changed = np.arange(30) // 2, np.concatenate([3 - scores[:2], scores[2:]])
    first, second = (held_out_probabilities(seen, each, cows) for each in (scores, changed))
    np.testing.assert_array_equal(first[:2], second[:2])
    assert not np.allclose(first[2:], second[2:])


@pytest.mark.parametrize(("scores", "cause"), [([0, 2] * 4, "at least 10"), ([1] * 12, "same")])
def test_scores_that_cannot_calibrate_are_refused(scores, cause):
    with pytest.raises(InputError, match=cause):
        fit_calibration(herd(len(scores))[0], scores)


def test_agreement_figures():
    ours, theirs = [0, 1, 2, 3, 2, 0, 1], [0, 0, 2, 2, 1, 3, 1]
    figures = agreement(np.eye(4)[ours], theirs)
    assert (figures.exact, figures.sensitivity, figures.specificity) == (3 / 7, 2 / 3, 3 / 4)
    assert figures.weighted_kappa == pytest.approx(
        cohen_kappa_score(ours, theirs, weights="linear")
    )
    all_sound = agreement(np.eye(4)[[0, 0]], [0, 0])
    assert (all_sound.sensitivity, all_sound.weighted_kappa) == (None, None)


@pytest.mark.parametrize("count", [10, 15, 30])
def test_a_few_scores_seldom_change_who_a_true_camera_calls_lame(count):
    seen, scores = herd(20 * count)
    called = mobility_scores(seen) >= 2
    fits = (
        fit_calibration(*few) for few in zip(np.split(seen, 20), np.split(scores, 20), strict=True)
    )
    assert np.mean([(mobility_scores(fit.apply_all(seen)) >= 2) != called for fit in fits]) < 0.01


def test_many_walks_of_few_cows_count_for_little_more_than_one_each():
    seen, scores = herd(10, bias=0.8)
    again = np.tile(seen, (30, 1)), np.tile(scores, 30)
    assert fit_calibration(*again).slope != 1
    assert fit_calibration(*again, list(range(10)) * 30).slope == 1


def test_with_exactly_ten_cows_each_is_still_judged_by_the_other_nine():
    seen, scores = herd(10, bias=7)
    after = held_out_probabilities(seen, scores, range(10))
    assert agreement(after, scores).accuracy > agreement(seen, scores).accuracy


@pytest.mark.parametrize(
    ("ours", "theirs", "doubt"),
    [
        ("0000022222", "0000022222", "takes 15 cows"),
        ("0" * 28 + "22", "0" * 28 + "22", "2 lame and 28 not"),
        ("0022" * 10, "02" * 20, "by chance"),
        ("2" * 30, "02" * 15, "by chance"),
        ("0" * 12 + "222" + "0" * 3 + "2" * 12, "0" * 15 + "2" * 15, None),
    ],
)
def test_only_evidence_shows_that_a_camera_agrees_with_the_vet(ours, theirs, doubt):
    found = doubt_about(agreement(np.eye(4)[list(map(int, ours))], list(map(int, theirs))))
    assert doubt in found if doubt else found is None


@pytest.mark.parametrize(("right", "count"), [(0, 4), (7, 9), (30, 30)])
def test_intervals_are_wilsons(right, count):
    wilson = binomtest(right, count).proportion_ci(method="wilson")
    assert interval_of(right / count, count) == pytest.approx(wilson, abs=1e-4)
