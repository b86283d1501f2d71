"""Puts a walk in one frame of reference: facing right, on level ground, in the usual proportions.

The measures are her height and her wheelbase, which is the distance from the middle of her hind
feet to the middle of her front feet. Lameness changes neither, while a hunched back does shorten
the cow. Both are followed through the walk, so the camera may pan, zoom or move round her.
"""

from dataclasses import replace

import numpy as np

from hoofwatch.arrays import Bools, Floats
from hoofwatch.gait.curves import smoothed
from hoofwatch.gait.walk import NotScorableError, Walk
from hoofwatch.shape import skeleton

# The means of the scored walks. Cows differ by about 4% in wheelbase, on both farms.
HEIGHT = 1.13  # from her back down to her hooves, in back lengths
WHEELBASE = 0.875  # in heights
FEET_BEHIND = 0.115  # heights from the middle of her back to the middle of her feet

LEGS = slice(0, skeleton.NOSE)
LEGS_SEEN = 0.3  # the mean confidence below which legs count as hidden
MIN_LEG_FRAMES = 4
DRIFT_S = 1.0  # the view of her changes no faster than this
DRIFT_SHOWS_S = (1.5, 3.0)  # in a shorter walk, a stride would be mistaken for a change of view


def legs_seen(walk: Walk) -> Bools:
    sureness = walk.sureness(LEGS)
    seen: Bools = (sureness > 0) & (smoothed(walk.times_s, sureness, 0.15) > LEGS_SEEN)
    return seen if seen.sum() >= MIN_LEG_FRAMES else np.zeros_like(seen)


def upright(walk: Walk) -> tuple[Walk, float]:
    """Her poses, in back lengths from the middle of her back; and how foreshortened she was.

    Foreshortening is 1 from the side, and 2 where she looked half her usual length.
    """
    poses = skeleton.in_body_frame(walk.keypoints)
    facing = np.sign(poses[:, skeleton.WITHERS, 0]).mean()
    if abs(facing) < 0.9:
        raise NotScorableError("not_side_on")
    confidence = walk.confidence
    if facing < 0:
        poses = skeleton.mirrored(poses)
        confidence = None if confidence is None else confidence[:, skeleton.OTHER_SIDE]
    # Legs that the tracker only inferred still show her proportions, which it took from her body.
    axes = _axes(walk.times_s, poses, legs_seen(replace(walk, confidence=None)))
    areas = np.linalg.det(axes)
    if areas.min() < 0.05:
        raise NotScorableError("not_side_on")
    in_heights = poses @ np.linalg.inv(axes)
    unit = np.median(skeleton.back_length(in_heights))
    foreshortening = np.median(areas / (axes[:, 0] ** 2).sum(axis=1))
    return replace(walk, keypoints=in_heights / unit, confidence=confidence), float(foreshortening)


def _axes(times_s: Floats, poses: Floats, seen: Bools) -> Floats:
    """For each frame, how one height forwards and one height down look: (frames, 2, 2)."""
    if not seen.any():
        forwards = _slowly(times_s, 2 * HEIGHT * poses[:, skeleton.WITHERS])
        return np.stack([forwards, forwards[:, ::-1] * (-1, 1)], axis=1)
    hooves, ankles = poses[seen][:, skeleton.HOOVES], poses[seen][:, skeleton.ANKLES]
    feet = np.stack([(hooves + ankles)[..., 0] / 2, hooves[..., 1]], axis=-1)
    front, hind = feet[:, :2].mean(axis=1), feet[:, 2:].mean(axis=1)
    forwards = (front - hind) / WHEELBASE
    axes = np.stack([forwards, (front + hind) / 2 + FEET_BEHIND * forwards], axis=1)
    nearest = np.minimum(np.searchsorted(times_s[seen], times_s), seen.sum() - 1)
    each_frames: Floats = _slowly(times_s[seen], axes)[nearest]
    return each_frames


def _slowly(times_s: Floats, values: Floats) -> Floats:
    drifting = np.interp(len(times_s) * np.median(np.diff(times_s)), DRIFT_SHOWS_S, (0, 1))
    usual = values.mean(axis=0)
    slow: Floats = usual + drifting * (smoothed(times_s, values, DRIFT_S) - usual)
    return slow
