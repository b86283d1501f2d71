"""Finds the steady strides of a walk, and puts them in one frame of reference.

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
from hoofwatch.gait.walk import Walk
from hoofwatch.shape import skeleton

SAMPLES_PER_STRIDE = 36
MIN_FRAMES = 10
MIN_STEPS = 5  # whole intervals between passing feet, which any 1.75 strides contain
MIN_FRAMES_PER_STRIDE = 5
# How far cleaning may move her feet, as a share of her widest step. Real tracks need a fifth of
# this, and pure noise twice it.
MAX_MENDING = 0.14
PAUSE = 2.8  # a step that lasts this many times her usual one is a halt
LONGEST_GAP = 0.4  # of a stride; a longer loss of frames ends a stretch
TROT = 0.5  # correlation of the pairs' widths, which open in turn at a walk and together at a trot
MIN_STRIDE_S = 0.5
DRIFT_S = 1.0  # her size in the picture changes no faster than this


class NotScorableError(Exception):
    """A walk that cannot be judged. The message is the reason that users see."""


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
    def poses(self) -> Floats:
        return np.concatenate([stretch.poses for stretch in self.stretches])

    @property
    def phases(self) -> Floats:
        return np.concatenate([stretch.phases for stretch in self.stretches])


def find_strides(walk: Walk) -> Strides:
    """Raises NotScorableError where there is too little steady walking."""
    raw = _seen_frames(walk)
    mended, rough_phases = clean_with_phases(raw)
    times_s, poses = raw.times_s, _facing_right(mended)
    reach = usual_spreads(times_s, poses)
    if reach.min() < MIN_SPREAD:
        raise NotScorableError("not_walking")
    before, after = (np.abs(spreads(each.keypoints)) for each in (raw, mended))
    if np.median(np.abs(before - after)) > MAX_MENDING * np.quantile(after, 0.9):
        raise NotScorableError("too_noisy")
    passings_s, quarters = _passings(times_s, _quarter_turns(spreads(poses) / reach, rough_phases))
    if not len(passings_s):
        raise NotScorableError("not_walking")
    return _levelled(_steady(times_s, poses, passings_s, quarters))


def rotated(points: Floats, angle: float) -> Floats:
    """Turn (..., 2) points about the origin; clockwise on screen, since y is down."""
    cos, sin = np.cos(angle), np.sin(angle)
    turned: Floats = points @ np.array([[cos, sin], [-sin, cos]])
    return turned


def _seen_frames(walk: Walk) -> Walk:
    seen = np.isfinite(walk.keypoints).all(axis=(1, 2)) & (skeleton.back_length(walk.keypoints) > 0)
    seen &= np.diff(walk.times_s, prepend=-np.inf) > 0  # a camera's clock can stall
    if seen.sum() < MIN_FRAMES:
        raise NotScorableError("too_short")
    return Walk(walk.times_s[seen] - walk.times_s[seen][0], walk.keypoints[seen])


def _steady(times_s: Floats, poses: Floats, passings_s: Floats, quarters: Floats) -> Strides:
    if len(passings_s) <= MIN_STEPS:
        raise NotScorableError("too_short")
    duration_s = _usual_stride_s(passings_s)
    if duration_s < MIN_STRIDE_S:
        raise NotScorableError("running")
    if duration_s < MIN_FRAMES_PER_STRIDE * np.median(np.diff(times_s)):
        raise NotScorableError("too_few_frames")
    runs = _steady_runs(times_s, passings_s, duration_s)
    if sum(len(run) - 1 for run in runs) < MIN_STEPS:
        raise NotScorableError("too_short")
    stretches = (_stretch(times_s, poses, passings_s[r], quarters[r], duration_s) for r in runs)
    strides = Strides(tuple(stretches), duration_s)
    if np.corrcoef(np.abs(spreads(strides.poses)).T)[0, 1] > TROT:
        raise NotScorableError("running")
    return strides


def _facing_right(walk: Walk) -> Floats:
    poses = skeleton.in_body_frame(walk.keypoints)
    size = smoothed(walk.times_s, skeleton.back_length(poses), DRIFT_S)
    poses /= np.maximum(size, 0.1)[:, None, None]
    facing = np.sign(poses[:, skeleton.WITHERS, 0]).mean()
    if abs(facing) < 0.9:
        raise NotScorableError("not_side_on")
    return poses if facing > 0 else skeleton.mirrored(poses)


def _levelled(strides: Strides) -> Strides:
    """Turn the walk until the front and hind hooves stand equally low."""
    poses, angle = strides.poses, 0.0
    for _ in range(3):
        hooves = np.median(rotated(poses[:, skeleton.HOOVES], angle), axis=0)
        along = hooves[:2].mean(axis=0) - hooves[2:].mean(axis=0)
        angle -= np.arctan2(along[1], along[0])
    level = (Stretch(rotated(each.poses, angle), each.phases) for each in strides.stretches)
    return Strides(tuple(level), strides.duration_s)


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
    return float(np.median(np.convolve(steps_s, np.ones(4), mode="valid")))


def _steady_runs(times_s: Floats, passings_s: Floats, duration_s: float) -> list[Ints]:
    broken = np.diff(passings_s) > PAUSE * duration_s / 4
    for gap in np.flatnonzero(np.diff(times_s) > LONGEST_GAP * duration_s):
        broken |= (passings_s[1:] > times_s[gap]) & (passings_s[:-1] < times_s[gap + 1])
    runs = np.split(np.arange(len(passings_s)), np.flatnonzero(broken) + 1)
    return [run for run in runs if len(run) >= 3]


def _stretch(
    times_s: Floats, poses: Floats, passings_s: Floats, quarters: Floats, duration_s: float
) -> Stretch:
    margin_s = duration_s / 8
    start_s, end_s = max(passings_s[0] - margin_s, 0), min(passings_s[-1] + margin_s, times_s[-1])
    at_s = np.arange(start_s, end_s, duration_s / SAMPLES_PER_STRIDE)
    # The phase follows changes of pace but not single steps, whose unevenness is the evidence.
    lead = smoothed(passings_s, quarters / 4 - passings_s / duration_s, duration_s / 2)
    return Stretch(
        resampled(times_s, poses, at_s), at_s / duration_s + np.interp(at_s, passings_s, lead)
    )
