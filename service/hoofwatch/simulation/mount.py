"""A camera anywhere beside the lane, and the cows' depth, which a level camera hardly shows.

Places in the lane are in back lengths, as in `walkers`. The lens is equidistant, as wide lenses
nearly are. That is not the model that `gait.geometry` fits, so the fit is not flattered.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.transform import Rotation

from hoofwatch.arrays import Floats
from hoofwatch.gait.walk import Walk
from hoofwatch.shape import skeleton, topology

BACK_M = 1.22  # withers to sacrum, in a cow who stands 1.4 m
AIMED_AT_M = 0.8  # above the floor
FURTHEST_M = 6.0  # along the lane; cows come and go here if the camera sees further

# A cow's build in depth, in back lengths, for a Holstein 0.7 m wide. Her outline is the rim of a
# rounded body. At each listed landmark: how far that body bulges sideways, and over what distance
# inwards. Hips are square, so from above they hide the spine sooner than her round barrel does.
_ROUNDING = np.array(
    [
        *[(0, 0.15, 0.12), (2, 0.22, 0.16), (6, 0.27, 0.33), (11, 0.18, 0.3), (14, 0.08, 0.15)],
        *[(21, 0.07, 0.07), (27, 0.08, 0.15), (30, 0.17, 0.2), (34, 0.28, 0.33), (39, 0.15, 0.15)],
        *[(43, 0.2, 0.25), (45, 0.17, 0.15)],
    ]
)
_LEG_DEPTHS = np.array([0.11, -0.11, 0.12, -0.12])  # in the order of `skeleton.LEGS`
_SPINE_LANDMARKS = {skeleton.SACRUM: 1, skeleton.MID_BACK: 6, skeleton.WITHERS: 11}

_BULGES = np.zeros((topology.JOINTS.stop, 2))
for _column in range(2):
    _BULGES[topology.BODY, _column] = np.interp(
        range(topology.BODY.stop), _ROUNDING[:, 0], _ROUNDING[:, _column + 1]
    )
for _joint, _landmark in _SPINE_LANDMARKS.items():
    _BULGES[topology.JOINTS.start + _joint] = _BULGES[_landmark]
_DEPTHS = np.concatenate(
    [
        np.zeros(topology.BODY.stop),
        np.repeat(_LEG_DEPTHS, topology.LEG_LANDMARKS),
        np.repeat(_LEG_DEPTHS, 3),
        np.zeros(5),
    ]
)
_UP = np.tile([0.0, -1.0], (len(skeleton.KEYPOINTS), 1))


@dataclass(frozen=True)
class Mount:
    """The camera is aimed at a cow's flank in the middle of the lane."""

    height_m: float = 1.2
    distance_m: float = 5.0  # from the middle of the lane
    lens_deg: float = 70.0  # the width of its view
    yaw_deg: float = 0.0  # to the right of square
    roll_deg: float = 0.0
    width_share: float = 1.0  # 0.75 where a recorder squeezes 16:9 to 4:3
    sees_width: bool = True  # False gives her body no width, to tell its effect from the lens's

    @property
    def pitch_deg(self) -> float:
        away_m = self.distance_m / np.cos(np.radians(self.yaw_deg))
        return float(np.degrees(np.arctan2(self.height_m - AIMED_AT_M, away_m)))

    @property
    def reach(self) -> float:
        """How far from the middle of the view a cow can be seen, in back lengths."""
        edge = np.radians(min(abs(self.yaw_deg) + self.lens_deg / 2, 89))
        along_m = np.hypot(self.distance_m, self.height_m - AIMED_AT_M) * np.tan(edge)
        return float(min(along_m / BACK_M - abs(self._eye[0]), FURTHEST_M / BACK_M))

    def flattened(self, shape: Floats, distance: float = 0.0) -> Floats:
        """Where a solid cow's shape (119, 2) appears on the upright plane of the lane's middle."""
        forwards = np.sign(shape[topology.BACK_LINE.stop, 0] - shape[topology.BACK_LINE.start, 0])
        outwards = forwards * topology.normals_of(shape[topology.LANDMARKS])
        return self._flattened(shape, np.vstack([outwards, _UP]), slice(None), distance)

    def pixels(self, places: Floats, size: tuple[int, int]) -> Floats:
        """Where places (..., 2) on that plane appear in a picture of this size."""
        rays = (np.insert(places, 2, 0, axis=-1) - self._eye) @ self._axes
        sideways = np.linalg.norm(rays[..., :2], axis=-1, keepdims=True) + 1e-12
        angles = np.arctan2(sideways, rays[..., 2:]) * rays[..., :2] / sideways
        pixels: Floats = np.divide(size, 2) + angles * self._pixels_a_radian(size)
        return pixels

    def places(self, pixels: Floats, size: tuple[int, int]) -> Floats:
        """The inverse of `pixels`. What looks away from the lane is put far along it."""
        angles = (pixels - np.divide(size, 2)) / self._pixels_a_radian(size)
        off_axis = np.linalg.norm(angles, axis=-1, keepdims=True)
        rays = np.concatenate([angles * np.sinc(off_axis / np.pi), np.cos(off_axis)], axis=-1)
        rays = rays @ self._axes.T
        lengths = -self._eye[2] / np.maximum(rays[..., 2:], 0.02)
        places: Floats = self._eye[:2] + lengths * rays[..., :2]
        return places

    def sees(self, walk: Walk, size: tuple[int, int], distance: float = 0.0) -> Walk:
        """The keypoints of a walk in the lane, for the frames in which all are in the picture."""
        places = self._flattened(walk.keypoints, _UP, topology.JOINTS, distance)
        pixels = self.pixels(places, size)
        inside = ((pixels > 0) & (pixels < size)).all(axis=(1, 2))
        return replace(walk, keypoints=pixels, picture=size).during(inside)

    def size_of(self, height: int) -> tuple[int, int]:
        """Of the picture that the recorder keeps, in even numbers."""
        return 2 * round(height * 8 / 9 * self.width_share), 2 * (height // 2)

    def _flattened(self, points: Floats, outwards: Floats, which: slice, distance: float) -> Floats:
        eye, (width, inset) = self._eye, _BULGES[which].T
        width = width * self.sees_width
        depths = _DEPTHS[which] + distance
        # The line of sight grazes an ellipse that has these two half-axes.
        slope = ((points - eye[:2]) * outwards).sum(axis=-1) / (depths - eye[2])
        grazing = np.hypot(inset, width * slope) + 1e-12
        rim = points + outwards * (inset**2 / grazing - inset)[..., None]
        depths = depths - width**2 * slope / grazing
        flat: Floats = eye[:2] + (rim - eye[:2]) * (eye[2] / (eye[2] - depths))[..., None]
        return flat

    def _pixels_a_radian(self, size: tuple[int, int]) -> Floats:
        across = size[0] / math.radians(self.lens_deg)
        return np.array([across, across / self.width_share])

    @property
    def _eye(self) -> Floats:
        beside_m = self.distance_m * math.tan(math.radians(self.yaw_deg))
        return np.array([-metres / BACK_M for metres in (beside_m, self.height_m, self.distance_m)])

    @property
    def _axes(self) -> Floats:
        """The camera's right, down and forwards, as columns."""
        angles = [self.yaw_deg, -self.pitch_deg, self.roll_deg]
        return np.asarray(Rotation.from_euler("YXZ", angles, degrees=True).as_matrix())
