"""Mends the faults of a keypoint track: exchanged legs, spikes and jitter."""

import numpy as np

from hoofwatch.arrays import Bools, Floats, kernel
from hoofwatch.gait.walk import Walk
from hoofwatch.shape import skeleton

PHASES = 16
USUAL_STRIDE_S = 1.0
EXCHANGE_COST = 6.0  # more than one wild frame costs, and less than legs that bounce apart
SPIKE = 0.08  # back lengths that a point may stand from the median of its neighbours
SPIKE_REACH_S = 0.07
SMOOTHING_S = 0.025


def clean(walk: Walk) -> Walk:
    """The same frames, mended and lightly smoothed."""
    if len(walk.times_s) < 3:
        return walk
    scale = float(np.median(skeleton.back_length(walk.keypoints)))
    # The median of the carriage points follows a panning camera and ignores a stray point.
    carriage = walk.keypoints[:, skeleton.CARRIAGE]
    layout = np.median(carriage - carriage.mean(axis=1, keepdims=True), axis=0)
    origin = np.median(carriage - layout, axis=1, keepdims=True)
    poses = (walk.keypoints - origin) / scale
    _sort_legs(walk.times_s, poses)
    keypoints = _without_spikes(walk.times_s, poses) * scale + origin
    return Walk(walk.times_s, smoothed(walk.times_s, keypoints, SMOOTHING_S))


def smoothed(times_s: Floats, values: Floats, width_s: float) -> Floats:
    """Gaussian-weighted local lines through (frames, ...) values, so uneven times add no bias."""
    flat = np.ascontiguousarray(values.reshape(len(values), -1), dtype=np.float64)
    return _local_lines(times_s, flat, width_s).reshape(values.shape)


def spread(poses: Floats, pair: slice) -> Floats:
    """How far the left foot of a pair of legs is to the right of the other."""
    legs_x = poses[:, pair, 0]
    apart: Floats = (legs_x[:, :2] - legs_x[:, 3:5]).mean(axis=1)
    return apart


def _sort_legs(times_s: Floats, poses: Floats) -> None:
    for pair in (skeleton.FRONT_LEGS, skeleton.REAR_LEGS):
        apart = spread(poses, pair)
        exchanged = _exchanges(times_s, apart / max(np.quantile(np.abs(apart), 0.7), 0.1))
        if exchanged.mean() > 0.5:
            exchanged = ~exchanged
        poses[exchanged, pair] = np.roll(poses[exchanged, pair], 3, axis=1)
    # A front foot swings forward just after the hind foot on its own side has landed.
    front, rear = spread(poses, skeleton.FRONT_LEGS), spread(poses, skeleton.REAR_LEGS)
    if np.diff(front) @ (rear[1:] + rear[:-1]) < 0:
        poses[:, skeleton.REAR_LEGS] = np.roll(poses[:, skeleton.REAR_LEGS], 3, axis=1)


def _without_spikes(times_s: Floats, poses: Floats) -> Floats:
    reach = int(np.clip(round(SPIKE_REACH_S / np.median(np.diff(times_s))), 1, 8))
    padded = np.pad(poses, ((reach, reach), (0, 0), (0, 0)), mode="edge")
    windows = np.lib.stride_tricks.sliding_window_view(padded, 2 * reach + 1, axis=0)
    medians = np.sort(windows, axis=-1)[..., reach]
    spikes = np.linalg.norm(poses - medians, axis=-1, keepdims=True) > SPIKE
    return np.where(spikes, medians, poses)


@kernel
def _local_lines(times_s: Floats, values: Floats, width_s: float) -> Floats:
    result = np.zeros_like(values)
    firsts = np.searchsorted(times_s, times_s - 3 * width_s)
    lasts = np.searchsorted(times_s, times_s + 3 * width_s, side="right")
    for frame in range(len(times_s)):
        offsets = (times_s[firsts[frame] : lasts[frame]] - times_s[frame]) / width_s
        weights = np.exp(-0.5 * offsets**2)
        weights *= (weights * offsets**2).sum() + 1e-9 - offsets * (weights * offsets).sum()
        weights /= weights.sum()
        for neighbour in range(len(weights)):
            for column in range(values.shape[1]):
                value = values[firsts[frame] + neighbour, column]
                result[frame, column] += weights[neighbour] * value
    return result


@kernel
def _exchanges(times_s: Floats, spread: Floats) -> Bools:
    """The frames in which two legs bear each other's names, given their spread in (-1, 1).

    Legs pass each other and never bounce back, so the spread goes round a cycle. This is a Viterbi
    search over the phase of that cycle and whether the names are exchanged.
    """
    cycle = np.clip(1.3 * np.sin(2 * np.pi * np.arange(PHASES) / PHASES), -1.0, 1.0)
    costs = np.zeros((2, PHASES))
    came_from = np.zeros((len(spread), 2, PHASES, 2), np.int64)
    for frame in range(len(spread)):
        usual = (times_s[frame] - times_s[max(frame - 1, 0)]) * PHASES / USUAL_STRIDE_S
        following = np.full((2, PHASES), 1e30)
        for step in range(min(PHASES, 3 + int(2 * usual))):
            hurry = max(0.0, step - usual - 0.5) ** 2 / (0.5 + usual)
            for names, was, phase in np.ndindex(2, 2, PHASES):
                before = (phase - step) % PHASES
                cost = costs[was, before] + hurry + EXCHANGE_COST * (names != was)
                if cost < following[names, phase]:
                    following[names, phase] = cost
                    came_from[frame, names, phase, 0] = was
                    came_from[frame, names, phase, 1] = before
        for names, phase in np.ndindex(2, PHASES):
            miss = (spread[frame] * (1 - 2 * names) - cycle[phase]) / 0.3
            costs[names, phase] = following[names, phase] + min(miss**2, 0.8 * EXCHANGE_COST)
    exchanged = np.zeros(len(spread), np.bool_)
    names, phase = divmod(np.argmin(costs), PHASES)
    for frame in range(len(spread) - 1, -1, -1):
        exchanged[frame] = names
        names, phase = came_from[frame, names, phase]
    return exchanged
