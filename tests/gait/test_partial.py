import shutil
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hoofwatch.evaluation.gait import without_legs
from hoofwatch.gait.measuring import Seen, measure
from hoofwatch.gait.mobility import verdict
from hoofwatch.gait.partial import PartialModel
from hoofwatch.gait.scorer import Scorer
from hoofwatch.gait.upright import LEGS
from hoofwatch.gait.walk import Walk
from hoofwatch.resources import SHIPPED_MODELS
from hoofwatch.shape.skeleton import NOSE, POLL
from hoofwatch.simulation.gaits import draw_walk
from tests.support.walks import stick_walk

SCORER = Scorer.load()
SOUND, MILD, LAME, SEVERE = (draw_walk(None, m, 5.0, np.random.default_rng(m)) for m in range(4))


def lameness(walk):
    return verdict(SCORER.score(walk).probabilities)[1]


def sure_of_legs(walk, confidence):
    confidences = np.ones(walk.keypoints.shape[:2])
    confidences[:, LEGS] = confidence
    return replace(walk, confidence=confidences)


@pytest.mark.parametrize("walk", [SOUND, SEVERE])
def test_less_of_a_walk_gives_less_weight_and_a_less_sure_score(walk):
    parts = walk, walk.during(slice(42)), without_legs(walk), without_legs(walk.during(slice(15)))
    scores = [SCORER.score(part) for part in parts]
    assert [score.basis for score in scores] == ["strides", "steps", "posture", "posture"]
    weights = [score.evidence_weight for score in scores]
    assert weights[0] > 0.95 and weights == sorted(weights, reverse=True) and weights[-1] < 0.6
    assert abs(lameness(parts[-1]) - 0.25) < abs(lameness(walk) - 0.25)
    assert "stride_length" not in scores[-1].traits


@settings(max_examples=30)
@given(st.floats(-0.05, 0.3), st.floats(-0.3, 0.2))
def test_posture_alone_is_never_sure_that_she_is_severe(arch, lowered):
    walk = without_legs(stick_walk(arch=arch))
    walk.keypoints[:, [NOSE, POLL], 1] += lowered
    probabilities = SCORER.score(walk).probabilities
    assert probabilities[3] < 0.5


def test_legs_that_the_tracker_only_guessed_cannot_make_a_cow_lame():
    keypoints = MILD.keypoints.copy()
    keypoints[:, 6:12, 0] -= 0.25 * np.sin(np.arange(len(keypoints)) / 4.6)[:, None]
    hobbled = replace(MILD, keypoints=keypoints)
    weights = [SCORER.score(sure_of_legs(hobbled, sure)).evidence_weight for sure in (1, 0.4, 0.1)]
    assert weights == sorted(set(weights), reverse=True)
    guessed = SCORER.score(sure_of_legs(hobbled, 0.1))
    assert guessed.basis == "posture" and verdict(guessed.probabilities)[1] < 0.5


def test_a_foreshortened_cow_whose_legs_cannot_be_followed_is_seen_from_behind():
    short = replace(MILD, keypoints=MILD.keypoints * (0.71, 1), outline_fit=0.93)
    assert [SCORER.score(sure_of_legs(short, sure)).reason for sure in (1, 0.1)] == [
        None,
        "not_side_on",
    ]


@pytest.mark.parametrize("frames", [slice(None), slice(40, 110)])
def test_a_head_lowered_to_the_ground_is_not_lameness(frames):
    keypoints = SOUND.keypoints.copy()
    keypoints[frames, NOSE : POLL + 1, 1] += 0.55
    score = SCORER.score(replace(SOUND, keypoints=keypoints))
    assert verdict(score.probabilities)[1] < 0.15
    assert score.evidence_weight < SCORER.score(SOUND).evidence_weight


@pytest.mark.parametrize("width", [0.5, 0.75, 1.3])
@pytest.mark.parametrize("skew", [0, 0.3])
def test_a_squeezed_or_skewed_view_from_a_panning_camera_keeps_the_score(width, skew):
    followed = LAME.keypoints - LAME.keypoints[:, -1:] * (1, 0)
    seen = replace(LAME, keypoints=followed @ [[width, 0], [skew * width, 1]])
    assert lameness(seen) == pytest.approx(lameness(LAME), abs=0.03)


@pytest.mark.parametrize(("width", "fit", "scored"), [(1, 0.84, 1), (0.6, 0.84, 0), (0.6, 0.93, 1)])
@pytest.mark.parametrize("arch", [0, 0.15])
def test_a_foreshortened_cow_must_fit_well_however_hunched_she_is(width, fit, scored, arch):
    walk = stick_walk(arch=arch)
    measured = measure(Walk(walk.times_s, walk.keypoints * (width, 1), outline_fit=fit))
    assert (measured != "not_side_on") == scored


def test_conditioning_matches_the_average_over_drawn_cows():
    rng, partial = np.random.default_rng(0), SCORER.partial
    cows = rng.multivariate_normal(np.zeros(13), partial.covariance, 200_000)
    alike = cows[np.abs(cows[:, 0] - 1) < 0.05]
    likely, doubt = partial.whole(np.array([1, *[np.nan] * 12]), Seen(9, 0, 1, 1, 0))
    np.testing.assert_allclose(likely, alike.mean(axis=0), atol=0.04)
    each = [SCORER.ordinal.probabilities(cow, 0 * doubt) for cow in alike[:1500]]
    np.testing.assert_allclose(
        SCORER.ordinal.probabilities(likely, doubt), np.mean(each, axis=0), atol=0.03
    )


def test_models_from_before_partial_walks_still_score_them(tmp_path):
    shutil.copytree(SHIPPED_MODELS, tmp_path, dirs_exist_ok=True)
    (tmp_path / PartialModel.FILE).unlink()
    assert Scorer.load(tmp_path).score(without_legs(LAME)) == SCORER.score(without_legs(LAME))
