import numpy as np
import pytest

from hoofwatch.gait.measuring import measure
from hoofwatch.gait.vocabulary import REASONS, TRAITS
from hoofwatch.gait.walk import Walk
from tests.support.walks import HEIGHT, stick_walk

STRIDE = np.arange(33) / 33


def traits_of(walk):
    return measure(walk).traits


def with_noise(walk, size, seed=0):
    noise = np.random.default_rng(seed).normal(0, size, walk.keypoints.shape)
    return Walk(walk.times_s, walk.keypoints + noise)


@pytest.mark.parametrize(("stride", "stance"), [(1.2, 0.62), (0.9, 0.72)])
def test_traits_match_the_gait_that_was_drawn(stride, stance):
    traits = traits_of(stick_walk(stride=stride, stance=stance, arch=0.04, bob=0.03, nod=0.02))
    height = HEIGHT - 0.1 * (1 - stance) / 2
    assert traits.keys() | {"gait_model_evidence", "particle_lame_share"} == TRAITS.keys()
    lengths = {"back_arch": 0.04, "head_bob": 0.03, "head_nod": 0.02, "stride_length": stride}
    for name, length in lengths.items():
        assert traits[name] == pytest.approx(length / height, rel=0.07), name
    assert traits["tracking_up"] == pytest.approx((0.78 * stride - 0.95) / height, abs=0.03)
    assert traits["nose_height"] == pytest.approx(-0.45 / height, abs=0.01)
    assert traits["stance_share"] == pytest.approx(stance, abs=0.035)
    assert traits["stride_duration_s"] == pytest.approx(1.1, rel=0.01)
    assert traits["front_asymmetry"] + traits["hind_asymmetry"] < 0.005


def test_a_late_hind_foot_shows_in_the_hind_pair():
    traits = traits_of(stick_walk(late=0.05))
    assert traits["hind_asymmetry"] > 0.07
    assert traits["front_asymmetry"] < 0.01


def test_jitter_is_not_taken_for_a_limp():
    noisy = [traits_of(with_noise(stick_walk(), 0.03, seed)) for seed in range(10)]
    assert np.mean([traits["head_bob"] for traits in noisy]) < 0.003
    assert np.mean([traits["hind_asymmetry"] for traits in noisy]) < 0.01


@pytest.mark.parametrize("stop", [0.0, 0.1, 0.25, 0.4])
@pytest.mark.parametrize("frames", [30, 300])
def test_a_halt_is_left_out(stop, frames):
    going = np.arange(45) / 33
    walk = stick_walk(stop + np.concatenate([going - going[-1], np.zeros(frames), going]))
    walk.keypoints[47 : 43 + frames, 12:14, 1] += 0.5  # she lowers her head to sniff
    traits, steady = traits_of(with_noise(walk, 0.005)), traits_of(stick_walk())
    for name in ("nose_height", "stride_length", "stride_duration_s"):
        assert traits[name] == pytest.approx(steady[name], rel=0.08), name


def test_a_cow_that_stands_square_for_most_of_the_pass_is_still_measured():
    walk = stick_walk(np.concatenate([np.zeros(300), np.arange(75) / 33]))
    walk.keypoints[:300, 9:12] = walk.keypoints[:300, 6:9]
    assert traits_of(with_noise(walk, 0.01))["stride_duration_s"] == pytest.approx(1.1, rel=0.05)


def test_a_hobble_whose_sore_foot_never_passes_its_partner_is_measured():
    walk = stick_walk(stride=0.7, stance=0.75, late=0.06)
    walk.keypoints[:, 6:9, 0] -= 0.33
    assert traits_of(walk)["stride_duration_s"] == pytest.approx(1.1, rel=0.05)


@pytest.mark.parametrize("start", np.arange(8) / 8)
@pytest.mark.parametrize("frames_a_stride", [24, 33, 120])
def test_two_strides_are_enough_at_any_pace(start, frames_a_stride):
    traits = traits_of(stick_walk(start + np.arange(2 * frames_a_stride) / frames_a_stride))
    assert traits["stride_length"] == pytest.approx(1.2 / HEIGHT, rel=0.07)


def test_frames_lost_for_half_a_stride_do_not_spoil_the_rest():
    walk = stick_walk()
    kept = np.r_[0:60, 78:150]
    traits = traits_of(Walk(walk.times_s[kept], walk.keypoints[kept]))
    assert traits == pytest.approx(traits_of(walk), abs=0.02)


def _squashed(walk):
    return Walk(walk.times_s, walk.keypoints * [0.25, 1])


def _sparse(walk):
    return Walk(walk.times_s[::8], walk.keypoints[::8])


@pytest.mark.parametrize(
    ("walk", "reason"),
    [
        (stick_walk([]), "too_short"),
        (stick_walk(STRIDE[:8]), "too_short"),
        (Walk(np.arange(60) / 30, np.full((60, 17, 2), np.nan)), "too_short"),
        (with_noise(stick_walk(np.zeros(150)), 0.01), "not_walking"),
        (with_noise(stick_walk(np.full(150, 0.12)), 0.01), "not_walking"),
        (stick_walk(-np.arange(150) / 33), "not_walking"),
        (stick_walk(np.arange(150) / 20, hind_lead=0.5, stance=0.45), "running"),
        (stick_walk(np.arange(150) / 20, hind_lead=0.45, stance=0.45), "running"),
        (stick_walk(np.arange(150) / 13), "running"),
        (_squashed(stick_walk()), "not_side_on"),
        (with_noise(stick_walk(), 0.3), "too_noisy"),
    ],
)
def test_an_unfit_walk_gets_its_reason(walk, reason):
    assert measure(walk) == reason
    assert reason in REASONS


@pytest.mark.parametrize("seed", range(5))
def test_legs_that_flail_at_random_are_not_measured(seed):
    walk = stick_walk(np.zeros(120))
    walk.keypoints[:, :12, 0] += np.random.default_rng(seed).normal(0, 0.3, (120, 4)).repeat(3, 1)
    assert measure(walk).seen.basis == "posture"


def test_too_few_frames_for_the_legs_leave_her_posture():
    measured = measure(_sparse(stick_walk(np.arange(300) / 33)))
    assert measured.traits.keys() == {"back_arch", "head_height", "nose_height"}


def test_frames_with_a_repeated_time_are_left_out():
    walk = stick_walk()
    twice = Walk(walk.times_s.repeat(2), walk.keypoints.repeat(2, axis=0))
    assert traits_of(twice) == traits_of(walk)
