"""Finds the steady strides of a walk.

The spread of the hind feet and that of the front feet rise and fall a quarter of a stride apart, so
together they go round a circle. Each quarter turn is one foot passing its partner. Nothing here
uses the cow's place in the picture, so the camera may pan.
"""

from dataclasses import dataclass

import numpy as np

from hoofwatch.arrays import Floats, Ints
from hoofwatch.gait.cleaning import clean_with_phases
from hoofwatch.gait.curves import resampled, smoothed
from hoofwatch.gait.legs import MIN_SPREAD, spreads, usual_spreads
from hoofwatch.gait.walk import NotScorableError, Walk

SAMPLES_PER_STRIDE = 36
MIN_FRAMES = 8
MIN_STEPS = 3  # whole intervals between passing feet, which any stride contains
SURE_STEPS = 5  # fewer could look like a trot or like backing by chance
MIN_FRAMES_PER_STRIDE = 5
# How far cleaning may move her feet, as a share of her widest step. Real tracks need a fifth of
# this, and pure noise twice it.
MAX_MENDING = 0.14
PAUSE = 2.8  # a step that lasts this many times her usual one is a halt
LONGEST_GAP = 0.4  # of a stride; a longer loss of frames ends a stretch
TROT = 0.5  # correlation of the pairs' widths, which open in turn at a walk and together at a trot
MIN_STRIDE_S = 0.5


@dataclass(frozen=True)
class Stretch:
    """Unbroken walking, evenly sampled, about `SAMPLES_PER_STRIDE` to a stride."""

    poses: Floats  # (samples, 17, 2): facing right on level ground, in back lengths from the back
    phases: Floats  # (samples,) in strides; whole where the left front foot passes the right


@dataclass(frozen=True)
class Strides:
    stretches: tuple[Stretch, ...]
    duration_s: float  # of her usual stride

    @property
    def count(self) -> float:
        return sum(len(stretch.phases) for stretch in self.stretches) / SAMPLES_PER_STRIDE

    @property
    def poses(self) -> Floats:
        return np.concatenate([stretch.poses for stretch in self.stretches])

    @property
    def phases(self) -> Floats:
        return np.concatenate([stretch.phases for stretch in self.stretches])


def strides_in(poses: Walk) -> Strides:
    """From `upright` poses with legs. Raises NotScorableError where there is no steady stride."""
    times_s = poses.times_s
    if len(times_s) < MIN_FRAMES:
        raise NotScorableError("too_short")
    mended, rough_phases = clean_with_phases(poses)
    reach = usual_spreads(times_s, mended.keypoints)
    if reach.min() < MIN_SPREAD:
        raise NotScorableError("too_short")
    before, after = (np.abs(spreads(each.keypoints)) for each in (poses, mended))
    if np.median(np.abs(before - after)) > MAX_MENDING * np.quantile(after, 0.9):
        raise NotScorableError("too_noisy")
    turns = _quarter_turns(spreads(mended.keypoints) / reach, rough_phases)
    return _steady(times_s, mended.keypoints, *_passings(times_s, turns))


def rotated(points: Floats, angle: float) -> Floats:
    """Turn (..., 2) points about the origin; clockwise on screen, since y is down."""
    cos, sin = np.cos(angle), np.sin(angle)
    turned: Floats = points @ np.array([[cos, sin], [-sin, cos]])
    return turned


def _steady(times_s: Floats, poses: Floats, passings_s: Floats, quarters: Floats) -> Strides:
    if len(passings_s) <= MIN_STEPS:
        raise NotScorableError("too_short")
    duration_s = _usual_stride_s(passings_s)
    runs = _steady_runs(times_s, passings_s, duration_s)
    steps = sum(len(run) - 1 for run in runs)
    unusual = "running" if len(passings_s) > SURE_STEPS else "too_short"
    if duration_s < MIN_STRIDE_S:
        raise NotScorableError(unusual)
    if steps < MIN_STEPS or duration_s < MIN_FRAMES_PER_STRIDE * np.median(np.diff(times_s)):
        raise NotScorableError("too_short")
    stretches = (_stretch(times_s, poses, passings_s[r], quarters[r], duration_s) for r in runs)
    strides = Strides(tuple(stretches), duration_s)
    if np.corrcoef(np.abs(spreads(strides.poses)).T)[0, 1] > TROT:
        raise NotScorableError(unusual)
    return strides


def _quarter_turns(unit_spreads: Floats, rough_phases: Floats) -> Floats:
    """The angle of the two spreads, held near the rough phase so that no turn can be lost."""
    front, rear = unit_spreads.T
    correction = (np.arctan2(front, rear) / (2 * np.pi) - rough_phases + 0.5) % 1 - 0.5
    turns: Floats = 4 * (rough_phases + np.clip(correction, -0.12, 0.12))
    return turns


def _passings(times_s: Floats, turns: Floats) -> tuple[Floats, Floats]:
    """When each quarter turn is first completed, and its number."""
    reached = np.maximum.accumulate(turns)
    quarters = np.arange(np.floor(turns[0]) + 1, reached[-1])
    after = np.searchsorted(reached, quarters)
    share = (quarters - turns[after - 1]) / (turns[after] - turns[after - 1])
    return times_s[after - 1] + share * (times_s[after] - times_s[after - 1]), quarters


def _usual_stride_s(passings_s: Floats) -> float:
    """From whole strides, since a lame cow's steps are unequal; halts are left out."""
    steps_s = np.diff(passings_s)
    steps_s[steps_s > PAUSE * np.median(steps_s)] = np.median(steps_s)
    steps = min(len(steps_s), 4)
    return float(np.median(np.convolve(steps_s, np.full(steps, 4 / steps), mode="valid")))


def _steady_runs(times_s: Floats, passings_s: Floats, duration_s: float) -> list[Ints]:
    broken = np.diff(passings_s) > PAUSE * duration_s / 4
    for gap in np.flatnonzero(np.diff(times_s) > LONGEST_GAP * duration_s):
        broken |= (passings_s[1:] > times_s[gap]) & (passings_s[:-1] < times_s[gap + 1])
    runs = np.split(np.arange(len(passings_s)), np.flatnonzero(broken) + 1)
    return [run for run in runs if len(run) >= 3]


def _stretch(
    times_s: Floats, poses: Floats, passings_s: Floats, quarters: Floats, duration_s: float
) -> Stretch:
    margin_s = duration_s / (8 if len(passings_s) > SURE_STEPS else 4)
    start_s, end_s = np.clip(
        [passings_s[0] - margin_s, passings_s[-1] + margin_s], *times_s[[0, -1]]
    )
    at_s = np.arange(start_s, end_s, duration_s / SAMPLES_PER_STRIDE)
    # The phase follows changes of pace but not single steps, whose unevenness is the evidence.
    lead = smoothed(passings_s, quarters / 4 - passings_s / duration_s, duration_s / 2)
    return Stretch(
        resampled(times_s, poses, at_s), at_s / duration_s + np.interp(at_s, passings_s, lead)
    )
