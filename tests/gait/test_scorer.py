import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hoofwatch.errors import InputError
from hoofwatch.gait.legs import PAIRS
from hoofwatch.gait.mobility import verdict
from hoofwatch.gait.ordinal import OrdinalModel
from hoofwatch.gait.scorer import Scorer
from hoofwatch.gait.strides import rotated
from hoofwatch.gait.vocabulary import REASONS
from hoofwatch.gait.walk import Walk
from hoofwatch.shape.skeleton import HOOVES, OTHER_SIDE, mirrored
from hoofwatch.simulation.gaits import draw_walk
from hoofwatch.training.disturbances import as_if_tracked
from tests.support.walks import stick_walk

SCORER = Scorer.load()
BORDERLINE = draw_walk(None, 2, 5.0, np.random.default_rng(0))


def chances(times_s, keypoints):
    return SCORER.score(Walk(times_s, keypoints)).probabilities


@settings(max_examples=40)
@given(st.floats(-15, 15), st.floats(1, 2000), st.floats(0, 1.2), st.booleans(), st.booleans())
def test_the_camera_does_not_move_the_score(tilt_deg, scale, pan, mirror, exchange):
    times_s, keypoints = BORDERLINE.times_s, BORDERLINE.keypoints
    seen = keypoints - np.outer(pan * times_s, [1, 0.1])[:, None]
    seen = rotated(seen[:, OTHER_SIDE] if exchange else seen, np.radians(tilt_deg)) * scale
    moved = chances(times_s + 1e6, mirrored(seen) if mirror else seen)
    assert moved == pytest.approx(chances(times_s, keypoints), abs=0.02)


@pytest.mark.parametrize(("slowing", "every"), [(0.7, 1), (2, 1), (4, 1), (1, 2), (1, 3)])
def test_the_frame_rate_barely_moves_the_score(slowing, every):
    times_s, keypoints = BORDERLINE.times_s, BORDERLINE.keypoints
    changed = chances(times_s[::every] * slowing, keypoints[::every])
    assert changed == pytest.approx(chances(times_s, keypoints), abs=0.07)


@pytest.mark.parametrize("mobility", range(4))
def test_a_drawn_walk_is_scored_as_asked_and_plants_its_hooves(mobility):
    walks = [draw_walk(None, mobility, 4.0, np.random.default_rng(seed)) for seed in range(10)]
    assert [verdict(SCORER.score(walk).probabilities)[0] for walk in walks] == [mobility] * 10
    steps = np.abs(np.diff(walks[0].keypoints[:, HOOVES, 0], axis=0))
    assert (steps < 1e-3).mean() > 0.5


def test_tracking_faults_do_not_confuse_sound_with_severe():
    rng = np.random.default_rng(0)
    for mobility in (0, 3) * 15:
        score = SCORER.score(as_if_tracked(draw_walk(None, mobility, 4.0, rng), rng))
        assert (verdict(score.probabilities)[1] > 0.5) == bool(mobility)


def test_the_trait_that_was_changed_is_named():
    level, arched = (SCORER.score(stick_walk(arch=arch)) for arch in (-0.02, 0.08))
    assert level.drivers == ()
    assert arched.drivers[0] == "back_arch"
    assert arched.probabilities[0] < 0.2 < 0.7 < level.probabilities[0]


@pytest.mark.filterwarnings("error")
@settings(max_examples=150)
@given(st.integers(0, 9999), st.integers(0, 151), st.sampled_from([0, 0.02, 0.1, 1, 100]))
def test_any_track_gets_probabilities_or_a_reason(seed, frames, noise):
    rng = np.random.default_rng(seed)
    kept = np.sort(rng.permutation(151)[:frames])
    keypoints = BORDERLINE.keypoints[kept] + rng.normal(0, noise, (frames, 17, 2))
    keypoints[rng.random(frames) < 0.1 * (seed % 3)] = [0, np.nan][seed % 2]
    score = SCORER.score(Walk(BORDERLINE.times_s[kept], keypoints))
    if score.scored:
        assert sum(score.probabilities) == pytest.approx(1)
        assert min(score.probabilities) >= 0
        assert np.isfinite(list(score.traits.values())).all()
    else:
        assert score.reason in REASONS


def test_scoring_needs_no_training_library():
    code = "import sys, hoofwatch.gait.scorer; print({'sklearn', 'torch'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_a_missing_damaged_or_newer_model_is_named(tmp_path):
    Scorer.load().models.save(tmp_path)
    with pytest.raises(InputError, match=f"{OrdinalModel.FILE}: No such file"):
        Scorer.load(tmp_path)
    (tmp_path / OrdinalModel.FILE).write_bytes(b"PK\x03\x04 cut short")
    with pytest.raises(InputError, match="damaged"):
        Scorer.load(tmp_path)
    np.savez(tmp_path / OrdinalModel.FILE, format=99)
    with pytest.raises(InputError, match="format 99"):
        Scorer.load(tmp_path)


@given(st.integers(0, 9999))
def test_the_four_probabilities_have_one_peak(seed):
    model, rng = SCORER.ordinal, np.random.default_rng(seed)
    doubt = rng.random() * SCORER.partial.covariance
    rises = np.diff(model.probabilities(rng.normal(0, 2, len(doubt)), doubt))
    assert not any(rises[a] < 0 < rises[b] for a, b in [(0, 1), (0, 2), (1, 2)])


@pytest.mark.parametrize("frames_a_stride", [14, 40])
@pytest.mark.parametrize("seed", range(5))
def test_legs_that_keep_changing_names_add_no_steps(frames_a_stride, seed):
    walk, rng = (
        stick_walk(np.arange(4 * frames_a_stride) / frames_a_stride),
        np.random.default_rng(seed),
    )
    walk = Walk(walk.times_s * 2, walk.keypoints)
    expected = SCORER.score(walk).traits["stride_duration_s"]
    for pair in PAIRS:
        exchanged = np.cumsum(rng.random(len(walk.times_s)) < 0.2) % 2 == 1
        walk.keypoints[exchanged, pair] = np.roll(walk.keypoints[exchanged, pair], 3, axis=1)
    assert SCORER.score(walk).traits["stride_duration_s"] == pytest.approx(expected, rel=0.05)
