"""The rig: an outline bound to the skeleton, so that any walk can drive any cow's body.

The scored walks have keypoints and no pictures, and the pictures have outlines and no scores. The
rig joins them. The spine bends the torso, poll and nose carry the head, the neck blends the two,
and each leg is a ribbon along its joints.
"""

from dataclasses import dataclass

import numpy as np

from hoofwatch.arrays import Floats
from hoofwatch.shape import topology
from hoofwatch.shape.skeleton import (
    HOOVES,
    MID_BACK,
    NOSE,
    POLL,
    REAR_LEGS,
    SACRUM,
    WITHERS,
    back_arch,
)

# The mean Wageningen pose, in the body frame.
REST_POSE = np.array(
    [
        *[(0.385, 1.108), (0.369, 0.977), (0.389, 0.809)],
        *[(0.398, 1.150), (0.380, 1.017), (0.398, 0.847)],
        *[(-0.586, 1.115), (-0.628, 0.973), (-0.669, 0.729)],
        *[(-0.591, 1.168), (-0.639, 1.023), (-0.672, 0.768)],
        *[(1.247, 0.459), (1.063, 0.084), (0.5, 0.0), (-0.5, 0.0), (0.047, -0.022)],
    ]
)
_SPINE = [SACRUM, MID_BACK, WITHERS]
_LEG_ROOTS = np.array([(0.43, 0.50), (0.43, 0.50), (-0.52, 0.36), (-0.52, 0.36)])
_ROOT_SWING = 0.25  # shoulder and thigh follow the knee by this much
# Distance from the bone to the front and rear edge at each station: (front or hind, edge, station).
_SEED_WIDTHS = np.array(
    [
        [(0.11, 0.06, 0.045, 0.03, 0.036, 0.04, 0.05), (0.12, 0.07, 0.04, 0.03, 0.04, 0.03, 0.05)],
        [(0.22, 0.10, 0.05, 0.033, 0.038, 0.04, 0.05), (0.16, 0.07, 0.06, 0.033, 0.04, 0.03, 0.05)],
    ]
)
_HEAD_SHARE = np.zeros(topology.BODY.stop)
_HEAD_SHARE[12:30] = [0.08, 0.28, 0.53, 0.8, 0.95, *[1.0] * 9, 0.8, 0.5, 0.25, 0.08]


@dataclass(frozen=True)
class Build:
    """What sets one cow's outline apart from another's in the same pose."""

    body: Floats  # (46, 2), at rest
    leg_widths: Floats  # (2, 2, 7)

    def as_vector(self) -> Floats:
        return np.concatenate([self.body.ravel(), self.leg_widths.ravel()])

    @classmethod
    def from_vector(cls, vector: Floats) -> "Build":
        body, widths = np.split(vector, [topology.SEED_BODY.size])
        return cls(body.reshape(-1, 2), widths.reshape(_SEED_WIDTHS.shape))


SEED_BUILD = Build(topology.SEED_BODY, _SEED_WIDTHS)


def stature_of(poses: Floats) -> float:
    """A cow's height against that of the mean cow with the same length of back."""
    return float(poses[..., HOOVES, 1].mean() / REST_POSE[HOOVES, 1].mean())


def with_stature(poses: Floats, stature: float) -> Floats:
    taller = poses.copy()
    taller[..., : REAR_LEGS.stop, 1] *= stature
    return taller


def with_rigid_back(poses: Floats) -> Floats:
    """Hold the spine's keypoints at fixed places along the back, and keep its arch.

    In the walks they slide by a few percent from frame to frame, which no back can do.
    """
    rigid = poses.copy()
    rigid[:, _SPINE, 0] = REST_POSE[_SPINE, 0]
    share = REST_POSE[MID_BACK, 0] + 0.5
    chord = (1 - share) * poses[:, SACRUM, 1] + share * poses[:, WITHERS, 1]
    rigid[:, MID_BACK, 1] = chord - back_arch(poses)
    return rigid


def pose_shapes(poses: Floats, build: Build, stature: float = 1.0) -> Floats:
    """Shapes (frames, 119, 2) for poses (frames, 17, 2) in the body frame."""
    legs = pose_legs(poses, build.leg_widths, stature)
    return np.concatenate([_body(poses, build.body, stature), legs, poses], axis=1)


def pose_legs(poses: Floats, widths: Floats, stature: float) -> Floats:
    """The landmarks (frames, 56, 2) of the four legs."""
    return np.concatenate([_leg(poses, leg, widths[leg // 2], stature) for leg in range(4)], axis=1)


def leg_widths_of(shapes: Floats) -> Floats:
    """The usual `Build.leg_widths` of some shapes (frames, 119, 2)."""
    edges = shapes[:, topology.BODY.stop : topology.LANDMARKS.stop].reshape(-1, 2, 2, 14, 2)
    across = edges[..., : topology.STATIONS, :] - edges[..., : topology.STATIONS - 1 : -1, :]
    whole = np.median(np.linalg.norm(across, axis=-1), axis=(0, 2))
    widths: Floats = whole[:, None] * _SEED_WIDTHS / _SEED_WIDTHS.sum(axis=1, keepdims=True)
    return widths


def _body(poses: Floats, rest: Floats, stature: float) -> Floats:
    torso = rest * (1, stature) + _sag(poses, rest[:, 0])[..., None] * (0, 1)
    poll, nose = (_as_complex(poses[:, joint, None]) for joint in (POLL, NOSE))
    rest_poll, rest_nose = _as_complex(REST_POSE[POLL]), _as_complex(REST_POSE[NOSE])
    turn = (nose - poll) / (rest_nose - rest_poll)
    # The neck follows the head's position along its length, but its angle only near the jaw.
    head = poll + (_as_complex(rest) - rest_poll) * (1 + (turn - 1) * _HEAD_SHARE**2)
    share = _HEAD_SHARE[:, None]
    body: Floats = (1 - share) * torso + share * np.stack([head.real, head.imag], axis=-1)
    return body


def _sag(poses: Floats, along: Floats) -> Floats:
    """How far the back lies below its rest position, at places along it: (frames, places)."""
    from_spine = np.vander(np.clip(along, -0.7, 0.6), 3) @ np.linalg.inv(
        np.vander(REST_POSE[_SPINE, 0], 3)
    )
    sag: Floats = (poses - REST_POSE)[:, _SPINE, 1] @ from_spine.T
    return sag


def _leg(poses: Floats, leg: int, widths: Floats, stature: float) -> Floats:
    hoof, ankle, knee = (poses[:, 3 * leg + joint] for joint in range(3))
    swing = _ROOT_SWING * (knee[:, 0] - REST_POSE[3 * leg + 2, 0])
    sag = _sag(poses, _LEG_ROOTS[leg, :1])[:, 0]
    root = _LEG_ROOTS[leg] * (1, stature) + np.stack([swing, sag], axis=-1)
    stations = [root, (root + knee) / 2, knee, (knee + ankle) / 2, ankle, (ankle + hoof) / 2, hoof]
    bone = np.stack(stations, axis=1)
    down = np.gradient(bone, axis=1)
    # The root stays level, and so very nearly does the sole.
    down[:, 0], down[:, -1] = (0, 1), down[:, -1] + (0, 0.05)
    forwards = down[..., ::-1] * (1, -1) / np.linalg.norm(down, axis=-1, keepdims=True)
    front, rear = bone + forwards * widths[0, :, None], bone - forwards * widths[1, :, None]
    return np.concatenate([front, rear[:, ::-1]], axis=1)


def _as_complex(points: Floats) -> np.ndarray:
    return points[..., 0] + 1j * points[..., 1]
