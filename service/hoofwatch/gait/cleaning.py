"""Mends the faults of a keypoint track: exchanged legs, spikes and jitter."""

import numpy as np

from hoofwatch.arrays import Floats
from hoofwatch.gait.curves import smoothed
from hoofwatch.gait.legs import sort_legs
from hoofwatch.gait.walk import Walk
from hoofwatch.shape import skeleton

SPIKE = 0.08  # back lengths that a point may stand from the median of its neighbours
TURNING = 2.5  # back lengths a second; with few frames, a foot that turns back resembles a spike
SPIKE_REACH_S = 0.08
SMOOTHING_S = 0.025


def clean(walk: Walk) -> Walk:
    """The frames that have every point, mended and lightly smoothed."""
    walk = walk.during(np.isfinite(walk.keypoints).all(axis=(1, 2)))
    return clean_with_phases(walk)[0] if len(walk.times_s) > 2 else walk


def clean_with_phases(walk: Walk) -> tuple[Walk, Floats]:
    """The mended walk, and each frame's rough phase in strides, from `legs.sort_legs`."""
    scale = float(np.median(skeleton.back_length(walk.keypoints)))
    # The median of the carriage points follows a panning camera and ignores a stray point.
    carriage = walk.keypoints[:, skeleton.CARRIAGE]
    layout = np.median(carriage - carriage.mean(axis=1, keepdims=True), axis=0)
    origin = np.median(carriage - layout, axis=1, keepdims=True)
    poses, phases = sort_legs(walk.times_s, (walk.keypoints - origin) / scale)
    keypoints = _without_spikes(walk.times_s, poses) * scale + origin
    return Walk(walk.times_s, smoothed(walk.times_s, keypoints, SMOOTHING_S)), phases


def _without_spikes(times_s: Floats, poses: Floats) -> Floats:
    step_s = np.median(np.diff(times_s))
    reach = int(np.clip(round(SPIKE_REACH_S / step_s), 1, 8))
    padded = np.pad(poses, ((reach, reach), (0, 0), (0, 0)), mode="edge")
    windows = np.lib.stride_tricks.sliding_window_view(padded, 2 * reach + 1, axis=0)
    medians = np.sort(windows, axis=-1)[..., reach]
    spikes = np.linalg.norm(poses - medians, axis=-1, keepdims=True) > max(SPIKE, TURNING * step_s)
    return np.where(spikes, medians, poses)
