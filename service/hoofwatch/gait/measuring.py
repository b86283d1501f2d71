"""Measures as much of a walk as was seen, and says how well each part was seen.

Posture needs only half a second of her back. Legs and the head's rhythm need a stride. What cannot
be measured is left out, and `gait.partial` makes the score that much less sure.
"""

from dataclasses import dataclass, replace

import numpy as np

from hoofwatch.arrays import Floats
from hoofwatch.gait import legs
from hoofwatch.gait.curves import smoothed
from hoofwatch.gait.strides import Strides, strides_in
from hoofwatch.gait.traits import posture_traits, stride_traits
from hoofwatch.gait.upright import HEIGHT, LEGS, legs_seen, upright
from hoofwatch.gait.walk import Basis, NotScorableError, Walk
from hoofwatch.shape import skeleton
from hoofwatch.shape.skeleton import HOOVES, MID_BACK, NOSE, POLL, SACRUM, WITHERS

MIN_FRAMES, MIN_SECONDS = 4, 0.3
MAX_BACK_JITTER = 0.12  # back lengths from frame to frame; real tracks have a tenth of this
WHOLE_STRIDES = 1.5  # fewer than this are called steps
STILL_FEET = 0.06  # back lengths; feet whose spread changes less than this have not stepped
WALKING = 0.25  # the least `legs.activity` of a frame whose posture counts

# Her body's width hides some of the foreshortening: a cow 45 degrees off square shows about 1.2.
# One who is shorter than `OBLIQUE` is seen either from behind or in a squeezed picture. Only in a
# squeezed picture does her outline still fit well and her legs swing regularly.
FLATTENED, SQUARE, OBLIQUE, SQUEEZED = 0.45, 1.15, 1.4, 3.2
# Legs that cannot be followed are one more sign of a view from behind, so both limits are lower.
SQUARE_WITHOUT_LEGS, OBLIQUE_WITHOUT_LEGS = 1.0, 1.3
MIN_FITS = (0.8, 0.89)  # of her outline, when she is square and when she is oblique
SQUEEZED_REGULARITY = 0.85

# Trust rises from 0 to 1 between each pair of values.
TRUSTED_REGULARITY = (0.5, 0.9)  # badly followed legs look short-striding and uneven
TRUSTED_STRIDES = (0.75, 1.35)  # so that the score does not jump when one more step is seen
TRUSTED_CONFIDENCE = (0.2, 0.7)
# Heights of her nose below her withers. Walking cows, lame or not, stay above the first in 99% of
# frames. One whose nose is lower is sniffing or eating, which also bends her back and slows her.
HEAD_DOWN = (0.6, 0.7)
TRUST_WITH_HEAD_DOWN = 0.5  # in her back and legs: lowering it adds about one deviation of arch
# From above, her top line is her far side and not her spine, and which way that bends it depends on
# her build. Her far feet then also stand higher than her near ones: by 0.1 of her back at about 15
# degrees down, and by 0.3 at 40.
SEEN_FROM_ABOVE, TRUST_FROM_ABOVE = (0.12, 0.32), 0.4


@dataclass(frozen=True)
class Seen:
    """How much was seen, and how far each part of her can be trusted, from 0 to 1."""

    seconds: float
    strides: float
    back: float
    head: float
    legs: float

    @property
    def basis(self) -> Basis:
        if self.strides >= WHOLE_STRIDES and self.legs > 0.5:
            return "strides"
        return "steps" if self.legs > 0.1 else "posture"


@dataclass(frozen=True)
class Measured:
    """All that can be known of a walk without a trained model."""

    strides: Strides | None
    traits: dict[str, float]
    seen: Seen


def measure(walk: Walk, as_filmed: Walk | None = None) -> Measured | str:
    """The measurements, or the reason that there are none.

    Where only a guess at the camera has straightened the walk, the view is judged `as_filmed`.
    """
    try:
        return _measured(usable_frames(walk), as_filmed)
    except NotScorableError as error:
        return str(error)


def find_strides(walk: Walk) -> Strides:
    """Raises NotScorableError where there is not one steady stride."""
    poses, _ = upright(usable_frames(walk))
    return strides_in(poses.during(legs_seen(poses)))


def usable_frames(walk: Walk) -> Walk:
    """Those in which her back and head have a place, on a clock that starts at 0."""
    usable = np.isfinite(walk.keypoints[:, skeleton.CARRIAGE]).all(axis=(1, 2))
    usable &= skeleton.back_length(walk.keypoints) > 0
    usable &= np.diff(walk.times_s, prepend=-np.inf) > 0  # a camera's clock can stall
    walk = walk.during(usable)
    if len(walk.times_s) < MIN_FRAMES or np.ptp(walk.times_s) < MIN_SECONDS:
        raise NotScorableError("too_short")
    return replace(walk, times_s=walk.times_s - walk.times_s[0])


def _measured(walk: Walk, as_filmed: Walk | None) -> Measured:
    back = skeleton.in_body_frame(walk.keypoints)[:, [WITHERS, MID_BACK]]
    if np.median(np.linalg.norm(np.diff(back, axis=0), axis=-1)) > MAX_BACK_JITTER:
        raise NotScorableError("too_noisy")
    if walk.outline_fit < MIN_FITS[0]:
        raise NotScorableError("not_side_on")
    poses, foreshortening = upright(walk)
    with_legs = legs_seen(poses)
    stepping = poses.during(with_legs)
    heights = poses.keypoints[:, HOOVES, 1].mean(axis=1)
    height = float(np.nanmedian(heights)) if np.isfinite(heights).any() else HEIGHT
    strides, traits = _from_legs(stepping)
    if as_filmed:
        _, foreshortening = upright(as_filmed)
    if not strides:  # her wheelbase is then unsteady, so the length of her back has a say too
        foreshortening *= np.sqrt(height / HEIGHT)
    limits = (SQUARE, OBLIQUE) if with_legs.any() else (SQUARE_WITHOUT_LEGS, OBLIQUE_WITHOUT_LEGS)
    # One stride always looks regular, since there is no other to compare it with.
    repeats = strides and strides.count >= TRUSTED_STRIDES[1]
    most = SQUEEZED if repeats and traits["leg_regularity"] >= SQUEEZED_REGULARITY else limits[1]
    least_fit = np.interp(foreshortening, limits, MIN_FITS)
    if walk.outline_fit < least_fit or not FLATTENED < foreshortening < most:
        raise NotScorableError("not_side_on")

    moving = np.ones(len(with_legs), bool)
    if strides:
        moving[with_legs] = legs.activity(stepping.times_s, stepping.keypoints) > WALKING
    poses = poses.during(moving)
    step_s = float(np.median(np.diff(walk.times_s)))
    nose_drop = (poses.keypoints[:, NOSE, 1] - poses.keypoints[:, WITHERS, 1]) / height
    raised = np.interp(smoothed(poses.times_s, nose_drop, 0.3), HEAD_DOWN, (1, 0))
    attention = float(np.interp(raised.mean(), (0, 1), (TRUST_WITH_HEAD_DOWN, 1)))
    if (raised > 0.5).sum() * step_s >= MIN_SECONDS:
        poses = poses.during(raised > 0.5)
    seen = Seen(
        seconds=len(poses.times_s) * step_s,
        strides=strides.count if strides else 0.0,
        back=attention * _trust_in_top_line(stepping) * _trust(poses, [WITHERS, SACRUM, MID_BACK]),
        head=float(raised.mean()) * _trust(poses, [NOSE, POLL]),
        legs=attention * _trust_in_legs(stepping, strides, traits),
    )
    if not (seen.back or seen.head or seen.legs):
        raise NotScorableError("occluded")
    return Measured(strides, posture_traits(poses.keypoints / height) | traits, seen)


def _from_legs(stepping: Walk) -> tuple[Strides | None, dict[str, float]]:
    """Nothing where her legs were hidden, badly followed, or seen for less than a stride.

    Raises NotScorableError where they show that she was not walking.
    """
    if not len(stepping.times_s):
        return None, {}
    widths: Floats = smoothed(stepping.times_s, np.abs(legs.spreads(stepping.keypoints)), 0.1)
    if np.ptp(widths, axis=0).max() < STILL_FEET:
        raise NotScorableError("not_walking")
    try:
        strides = strides_in(stepping)
        return strides, stride_traits(strides)
    except NotScorableError as error:
        if str(error) in ("running", "not_walking"):
            raise
        return None, {}


def _trust_in_legs(stepping: Walk, strides: Strides | None, traits: dict[str, float]) -> float:
    if not strides:
        return 0.0
    regular = _ramp(traits["leg_regularity"], TRUSTED_REGULARITY)
    return regular * _ramp(strides.count, TRUSTED_STRIDES) * _trust(stepping, LEGS)


def _trust_in_top_line(stepping: Walk) -> float:
    if not len(stepping.times_s):
        return 1.0
    floors = np.quantile(stepping.keypoints[:, HOOVES, 1], 0.7, axis=0)
    far_above_near = abs((floors[1::2] - floors[::2]).mean())
    return float(np.interp(far_above_near, SEEN_FROM_ABOVE, (1, TRUST_FROM_ABOVE)))


def _trust(walk: Walk, points: slice | list[int]) -> float:
    return _ramp(float(walk.sureness(points).mean()), TRUSTED_CONFIDENCE)


def _ramp(value: float, limits: tuple[float, float]) -> float:
    return float(np.interp(value, limits, (0, 1)))
