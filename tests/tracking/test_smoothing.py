import numpy as np
import pytest

from hoofwatch.gait.streams import GaitModels
from hoofwatch.tracking import legs, smoothing

STEP_S, STRIDE_S = 0.08, 1.3


@pytest.fixture(scope="module")
def gait():
    return GaitModels.load()


def walking(gait, rng, frames=60):
    """A cow with a short stride and legs of her own length: (frames, 4, 3, 2)."""
    stride = smoothing.usual_stride(gait)[:-1]
    stride = stride.mean(axis=0) * (1, 1.05) + 0.85 * (stride - stride.mean(axis=0))
    states = (rng.random() + np.arange(frames) * STEP_S / STRIDE_S) * len(stride)
    flat = stride.reshape(len(stride), -1)
    poses = [np.interp(states, np.arange(len(flat)), each, period=len(flat)) for each in flat.T]
    return np.transpose(poses).reshape(frames, 4, 3, 2)


def candidates_of(truth, rng):
    """Her legs first, and then three smudges for each pair."""
    joints = truth.reshape(-1, 2, 2, 3, 2)[:, :, [0, 1, 0, 1, 0]]
    joints[:, :, 2:] += rng.uniform(-0.5, 0.5, (len(truth), 2, 3, 1, 2))
    evidence = np.tile([5.5, 5.5, 1, 0.5, 0], (len(truth), 2, 1))
    nearness = np.tile([-1.0, 1, 0, 0, 0], (len(truth), 2, 1))
    return legs.Candidates(joints + rng.normal(0, 0.005, joints.shape), evidence, nearness)


def hoof_errors(gait, found, truth):
    settled, clarity, _ = smoothing._follow_stride(STEP_S * np.arange(len(truth)), found, gait)
    return np.linalg.norm((settled - truth)[:, :, 0], axis=-1), clarity


def test_forward_backward_is_the_posterior_that_matrices_give():
    rng = np.random.default_rng(0)
    likelihoods, steps_s = rng.random((3, 7)), rng.uniform(0.05, 0.3, 2)
    first, second = (
        np.array([smoothing._moved_on(row, step_s, 9.0, 1) for row in np.eye(7)])
        for step_s in steps_s
    )
    a, b, c = likelihoods
    paths = np.einsum("i,ij,j,jk,k->ijk", a / 7, first, b, second, c)
    states, fit = smoothing.forward_backward(likelihoods, steps_s, 9.0)
    assert first.sum(axis=1) == pytest.approx(1)
    assert fit == pytest.approx(np.log(paths.sum()))
    expected = [paths.sum(axis=others) / paths.sum() for others in ((1, 2), (0, 2), (0, 1))]
    assert states == pytest.approx(np.array(expected))


@pytest.mark.parametrize("seed", range(5))
def test_legs_keep_their_names_while_the_near_leg_map_is_wrong(gait, seed):
    rng = np.random.default_rng(seed)
    truth = walking(gait, rng)
    found = candidates_of(truth, rng)
    found.nearness[20:35] *= -1
    errors, clarity = hoof_errors(gait, found, truth)
    assert errors.max() < 0.08
    assert clarity.mean() > 0.9


@pytest.mark.parametrize("seed", range(5))
def test_a_leg_hidden_for_most_of_a_stride_is_inferred_and_is_not_called_clear(gait, seed):
    rng = np.random.default_rng(seed)
    truth = walking(gait, rng)
    found = candidates_of(truth, rng)
    found.evidence[25:37, 1, 0] = -99
    errors, clarity = hoof_errors(gait, found, truth)
    assert np.ptp(truth[25:37, 2, 0, 0]) > 0.35
    assert errors[25:37, 2].mean() < 0.06
    assert clarity[25:37, 2].mean() < 0.3


def test_legs_that_jump_about_are_not_called_clear(gait):
    rng = np.random.default_rng(0)
    truth = walking(gait, rng)
    found = candidates_of(truth + rng.normal(0, 0.09, (60, 4, 1, 2)), rng)
    assert hoof_errors(gait, found, truth)[1].mean() < 0.3


@pytest.mark.parametrize("pan", [0, 0.7])
def test_a_planted_hoof_is_held_to_the_ground_and_a_swinging_one_is_not(pan):
    times_s = STEP_S * np.arange(60)
    strides, phases = np.divmod(times_s[:, None] / STRIDE_S + (0, 0.5, 0.25, 0.75), 1)
    down = phases < 0.65
    along = strides + np.interp(phases, (0.65, 1), (0, 1)) - pan * times_s[:, None]
    truth = np.dstack([along, 0 * along])
    seen = truth + np.random.default_rng(1).normal(0, 0.008, truth.shape)
    held, planted = smoothing.plant(times_s, seen, down * 1.0)
    assert (planted == down).mean() > 0.9
    assert np.abs(held - truth).max() < 0.06
    slides = np.diff(held[..., 0] + pan * times_s[:, None], axis=0)[down[1:] & down[:-1]]
    assert np.median(np.abs(slides)) < (0.01 if pan else 1e-9)
