"""Draws a pass's legs again, once smoothing has said where they were."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hoofwatch.arrays import Bools, Floats
from hoofwatch.shape import rig, skeleton, topology
from hoofwatch.shape.skeleton import HOOVES, REAR_LEGS
from hoofwatch.tracking.track import TrackedFrame

_WITHIN_HOOF = 0.04  # back lengths that a hoof's keypoint may move before its outline follows
_SAME_LEG = 0.09  # back lengths between two hooves; further apart, the first fit had it wrong
# How far each joint, and each point down a leg's front edge and up its rear one, follows the hoof.
_JOINT_SHARES = np.array([1.0, 0.5, 0.1])[:, None]
_POINT_SHARES = np.interp(
    np.arange(topology.LEG_LANDMARKS * topology.DENSITY) / topology.DENSITY,
    [1, 4, 6, 7, 9, 12],
    [0, 0.6, 1, 1, 0.6, 0],
)[:, None]
_BODY_POINTS = topology.DENSITY * topology.BODY.stop
_PARTNERS = np.array([1, 0, 3, 2])


def placed(points: Floats, to_picture: Floats) -> Floats:
    """Points (frames, ..., 2), from each frame's body frame to the picture."""
    moved = points.reshape(len(points), -1, 2) @ to_picture[:, :, :2].swapaxes(1, 2)
    return np.reshape(moved + to_picture[:, None, :, 2], points.shape)


def redrawn(
    frames: Sequence[TrackedFrame], legs: Floats, clarity: Floats, planted: Bools
) -> list[TrackedFrame]:
    """`legs` (frames, 4, 3, 2) are in the body frame, and named as if she faced right.

    A leg that the first fit had right keeps its outline, which hugs her edges. Any other becomes a
    ribbon of her own widths along its joints.
    """
    to_picture = np.array([frame.search.to_picture for frame in frames if frame.search])
    shapes = np.array([frame.search.shape for frame in frames if frame.search])
    points, poses = np.array([frame.points for frame in frames]), shapes[:, topology.JOINTS]
    fitted = poses[:, : REAR_LEGS.stop].reshape(legs.shape).copy()
    own, other = (
        np.linalg.norm((legs - each)[:, :, 0], axis=-1) for each in (fitted, fitted[:, _PARTNERS])
    )
    nearest = np.arange(len(legs))[:, None], np.where(other < own, _PARTNERS, np.arange(4))
    kept = (np.minimum(own, other) < _SAME_LEG)[..., None, None]
    shifts = (legs - fitted[nearest])[:, :, :1]
    joints = np.where(kept, fitted[nearest] + _JOINT_SHARES * shifts, legs)
    poses[:, : REAR_LEGS.stop] = joints.reshape(len(legs), -1, 2)
    ribbons = rig.pose_legs(poses, rig.leg_widths_of(shapes), 1.0)
    shapes[:, topology.BODY.stop : topology.LANDMARKS.stop] = ribbons
    drawn = placed(topology.outline_of(shapes)[:, _BODY_POINTS:], to_picture)
    hugging = points[:, _BODY_POINTS:].reshape(len(legs), 4, -1, 2)[nearest]
    shifts *= np.maximum(
        1 - _WITHIN_HOOF / (np.linalg.norm(shifts, axis=-1, keepdims=True) + 1e-9), 0
    )
    hugging += _POINT_SHARES * placed(shifts, to_picture * (1, 1, 0))
    outlines = np.where(kept, hugging, drawn.reshape(hugging.shape))
    points[:, _BODY_POINTS:] = outlines.reshape(drawn.shape)
    confidence = np.array([frame.confidence for frame in frames])
    confidence[:, : REAR_LEGS.stop] = np.repeat(clarity, 3, axis=1)
    names = skeleton.names_facing(frames[0].direction)
    keypoints, planted = placed(poses[:, names], to_picture), planted[:, names[HOOVES] // 3]
    return [
        replace(frame, points=outline, keypoints=named, confidence=sure, planted=down, search=None)
        for frame, outline, named, sure, down in zip(
            frames, points, keypoints, confidence[:, names], planted, strict=True
        )
    ]
