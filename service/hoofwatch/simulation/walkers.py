"""Cows that cross a simulated lane, and what they do on the way.

The lane is measured in back lengths: x = 0 at the middle of the view, y = 0 on the floor.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from hoofwatch.arrays import Floats, Image
from hoofwatch.gait.cleaning import clean
from hoofwatch.gait.curves import resampled, smoothed
from hoofwatch.gait.walk import Walk
from hoofwatch.shape import skeleton
from hoofwatch.shape.rig import Build, pose_shapes, stature_of, with_rigid_back

Antic = Literal["walks", "pauses", "runs", "turns_back"]

_RATE = 30  # samples a second
_CLEARANCE = 1.5  # from the middle of her back to beyond her nose or tail
_LEAST_STRIDE = 0.5
_RUNNING_PACE, _TURN_S = 2.4, 1.2


@dataclass(frozen=True)
class Walker:
    walk: str
    cow: str
    coat: Image
    start_s: float
    shapes: Floats  # (samples, 119, 2), in the lane
    antic: Antic = "walks"
    distance: float = 0.0  # further from the camera than the middle of the lane, in back lengths

    @property
    def end_s(self) -> float:
        return self.start_s + (len(self.shapes) - 1) / _RATE

    def shape_at(self, time_s: float) -> Floats:
        place = np.clip((time_s - self.start_s) * _RATE, 0, len(self.shapes) - 1.001)
        before, after = self.shapes[int(place) :][:2]
        shape: Floats = before + place % 1 * (after - before)
        return shape


def crossing(walk: Walk, build: Build, width: float, antic: Antic = "walks") -> Floats:
    """The shapes of a cow who enters a view this wide from the left, and leaves it.

    The walk is in the middle of the view. Its first and last strides are repeated as need be.
    """
    keypoints = in_lane(walk).keypoints
    reach = width / 2 + _CLEARANCE
    keypoints = _continued(_continued(keypoints, reach)[::-1] * (-1, 1), reach)[::-1] * (-1, 1)
    origins = keypoints[:, [skeleton.WITHERS, skeleton.SACRUM]].mean(axis=1, keepdims=True)
    origins[..., 0] = smoothed(np.arange(len(origins)) / _RATE, origins[..., 0], 0.1)
    poses = with_rigid_back(keypoints - origins)
    shapes: Floats = pose_shapes(poses, build, stature_of(poses)) + origins
    in_view = np.abs(origins[:, 0, 0]) < reach
    return _with_antic(shapes[in_view], origins[in_view, 0, 0], antic)


def in_lane(walk: Walk) -> Walk:
    """Mended, evenly sampled and centred in the lane, walking to the right."""
    walk = clean(walk)
    times_s = np.arange(walk.times_s[0], walk.times_s[-1], 1 / _RATE)
    keypoints = resampled(walk.times_s, walk.keypoints, times_s)
    keypoints = keypoints / np.median(skeleton.back_length(keypoints))
    if (keypoints[:, skeleton.WITHERS, 0] < keypoints[:, skeleton.SACRUM, 0]).mean() > 0.5:
        keypoints = skeleton.mirrored(keypoints)
    floor = np.quantile(keypoints[:, skeleton.HOOVES, 1], 0.7)
    return Walk(times_s, keypoints - (keypoints[[0, -1], skeleton.MID_BACK, 0].mean(), floor))


def _continued(keypoints: Floats, reach: float) -> Floats:
    """Repeat the last true stride until her back has passed x = `reach`."""
    while np.diff((stride := _last_stride(keypoints))[[0, -1], :, 0].mean(axis=1)) < _LEAST_STRIDE:
        keypoints = keypoints[:-5]  # she has come to a halt
    gained = stride[-1] - stride[0]
    onwards = np.array([gained[:, 0].mean(), 0])
    # Each repeat starts exactly where the last one ended, and eases back into the true stride.
    easing = np.linspace(1, 0, len(stride))[1:, None, None] * (gained - onwards)
    repeats = np.ceil((reach - stride[-1, skeleton.MID_BACK, 0]) / onwards[0]) + 2
    more = [stride[1:] + easing + repeat * onwards for repeat in np.arange(1, repeats)]
    return np.concatenate([keypoints, *more])


def _last_stride(keypoints: Floats) -> Floats:
    hooves = keypoints[:, skeleton.HOOVES, 0] - keypoints[:, [skeleton.MID_BACK], 0]
    lags = np.arange(_RATE // 2, min(2 * _RATE, len(keypoints) - 5))
    if not len(lags):
        raise ValueError("she takes no whole stride across the picture")
    misses = [np.abs(hooves[-5:] - hooves[-5 - lag : -lag]).mean() + 3e-4 * lag for lag in lags]
    return keypoints[-1 - lags[np.argmin(misses)] :]


def _with_antic(shapes: Floats, along: Floats, antic: Antic) -> Floats:
    samples, middle = np.arange(len(shapes), dtype=float), len(shapes) // 2
    if antic == "runs":
        return resampled(samples, shapes, np.arange(0, samples[-1], _RUNNING_PACE))
    if antic == "pauses":
        halt = np.concatenate([np.linspace(1, 0, 10), np.zeros(40), np.linspace(0, 1, 10)])
        paces = np.concatenate([np.ones(middle - 5), halt, np.ones(len(shapes) - middle - 6)])
        return resampled(samples, shapes, np.cumsum(paces))
    if antic == "turns_back":
        # Seen from the side, a turn shortens her to a third and lengthens her the other way round.
        cosines = np.cos(np.linspace(0, np.pi, round(_TURN_S * _RATE)))
        squeezes = np.sign(cosines) * np.maximum(np.abs(cosines), 0.35)
        pivot = np.array([along[middle], 0])
        turn = (shapes[middle] - pivot) * np.stack([squeezes, squeezes**0], axis=1)[:, None]
        back = (shapes[middle:] - pivot) * (-1, 1)
        return np.concatenate([shapes[:middle], turn + pivot, back + pivot])
    return shapes
