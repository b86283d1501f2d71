"""The 17 keypoints of the Wageningen walks, which every part of the product shares.

Arrays of keypoints are (..., 17, 2), with y down. "Knee" is the carpus on a front leg and the hock
on a hind one. A cow that faces right shows the camera her right legs.
"""

import numpy as np

from hoofwatch.arrays import Floats, Ints

LEGS = ("LF", "RF", "LH", "RH")
KEYPOINTS = (
    *(leg + joint for leg in LEGS for joint in ("Hoof", "Ankle", "Knee")),
    *("Nose", "HeadTop", "Spine1", "Spine2", "Spine3"),
)
HOOVES, ANKLES, KNEES = np.arange(12).reshape(4, 3).T
NOSE, POLL, WITHERS, SACRUM, MID_BACK = range(12, 17)
FRONT_LEGS, REAR_LEGS, CARRIAGE = slice(0, 6), slice(6, 12), slice(12, 17)
OTHER_SIDE = np.array([3, 4, 5, 0, 1, 2, 9, 10, 11, 6, 7, 8, 12, 13, 14, 15, 16])


def mirrored(keypoints: Floats) -> Floats:
    """Reflect about x = 0. Left and right trade names, so the near legs stay near."""
    reflected: Floats = keypoints[..., OTHER_SIDE, :] * np.array([-1.0, 1.0])
    return reflected


def names_facing(direction: str) -> Ints:
    """The order that rightly names keypoints found as if she faced right."""
    return OTHER_SIDE if direction == "left" else np.arange(len(KEYPOINTS))


def back_length(keypoints: Floats) -> Floats:
    """Distance from withers to sacrum."""
    length: Floats = np.linalg.norm(keypoints[..., WITHERS, :] - keypoints[..., SACRUM, :], axis=-1)
    return length


def back_arch(keypoints: Floats) -> Floats:
    """Height of the mid-back above the line from sacrum to withers, in back lengths."""
    chord = keypoints[..., WITHERS, :] - keypoints[..., SACRUM, :]
    to_middle = keypoints[..., MID_BACK, :] - keypoints[..., SACRUM, :]
    area = chord[..., 1] * to_middle[..., 0] - chord[..., 0] * to_middle[..., 1]
    arch: Floats = area * np.sign(chord[..., 0]) / back_length(keypoints) ** 2
    return arch


def in_body_frame(keypoints: Floats) -> Floats:
    """Centre each frame of a walk (frames, 17, 2) on the back, in units of its median length."""
    origin = keypoints[:, [WITHERS, SACRUM]].mean(axis=1, keepdims=True)
    poses: Floats = (keypoints - origin) / np.median(back_length(keypoints))
    return poses
