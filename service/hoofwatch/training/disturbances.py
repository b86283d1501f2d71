"""Turns a pose network's track into one like the outline tracker's, faults included.

Training on these keeps the scorer from leaning on anything that video cannot measure. Sizes are
standard deviations in back lengths.
"""

import numpy as np

from hoofwatch.arrays import Floats
from hoofwatch.gait.cleaning import clean
from hoofwatch.gait.curves import resampled, smoothed
from hoofwatch.gait.legs import PAIRS
from hoofwatch.gait.strides import rotated
from hoofwatch.gait.walk import Walk
from hoofwatch.shape import skeleton

# (x, y) for the legs, the head and the back line. No edge fixes a point along the back.
FIXED_ERROR = np.array([[0.015, 0.015]] * 12 + [[0.02, 0.02]] * 2 + [[0.02, 0.005]] * 3)
NOISE = np.array([[0.035, 0.02]] * 12 + [[0.015, 0.012]] * 2 + [[0.012, 0.004]] * 3)
TILT_DEG = 4.0
LOG_PACE = 0.2  # slow motion, or a frame rate stated wrongly
LOG_ASPECT = 0.04  # a camera that is not square to the lane
LOG_SWING = (-0.03, -0.15), (0.06, 0.2)  # the means and deviations for x and y
MOST_EXCHANGES = 0.25  # a frame
MOST_LOSSES = 1.5  # for each pair of legs
SHORTEST_S = 2.5


def as_if_tracked(walk: Walk, rng: np.random.Generator) -> Walk:
    mended = clean(walk)
    times_s = _sample_times(mended.times_s, rng)
    poses = skeleton.in_body_frame(resampled(mended.times_s, mended.keypoints, times_s))
    _misread_legs(times_s, poses, rng)
    wander = smoothed(times_s, rng.normal(size=poses.shape), 0.15)
    poses += NOISE * (rng.normal(size=poses.shape) * 0.7 + wander * 1.5)
    poses += FIXED_ERROR * rng.normal(size=FIXED_ERROR.shape)
    poses[..., 0] *= np.exp(rng.normal(0, LOG_ASPECT))
    poses = rotated(poses, np.radians(rng.normal(0, TILT_DEG)))
    if rng.random() < 0.5:
        poses = skeleton.mirrored(poses)
    return Walk(times_s * np.exp(rng.normal(0.15, LOG_PACE)), poses)


def _misread_legs(times_s: Floats, poses: Floats, rng: np.random.Generator) -> None:
    """An outline blunts the legs' swing, confuses near with far, and at times loses one of them."""
    legs = poses[:, : skeleton.NOSE]
    usual = np.median(legs, axis=0)
    legs[:] = usual + (legs - usual) * rng.lognormal(*LOG_SWING)
    trouble = rng.random()
    for pair in PAIRS:
        exchanged = np.cumsum(rng.random(len(poses)) < trouble * MOST_EXCHANGES) % 2 == 1
        poses[exchanged, pair] = np.roll(poses[exchanged, pair], 3, axis=1)
        for at_s in rng.uniform(times_s[0], times_s[-1], rng.poisson(trouble * MOST_LOSSES)):
            lost = np.exp(-0.5 * ((times_s - at_s) / 0.12) ** 2)[:, None, None]
            one, other = np.split(poses[:, pair], 2, axis=1)
            one += lost * (other - one)


def _sample_times(times_s: Floats, rng: np.random.Generator) -> Floats:
    """Part of the walk, at 10-16 uneven samples a second, with a few lost."""
    spare_s = max(times_s[-1] - times_s[0] - SHORTEST_S, 0) * rng.random() ** 2
    start_s = times_s[0] + spare_s * rng.random()
    step_s = 1 / rng.uniform(10, 16)
    even_s = np.arange(start_s, start_s + times_s[-1] - times_s[0] - spare_s, step_s)
    uneven_s = even_s + rng.uniform(-0.3, 0.3, len(even_s)) * step_s
    return uneven_s[rng.random(len(even_s)) > 0.04]
