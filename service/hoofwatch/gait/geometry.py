"""How a fixed camera sees the lane, and how to undo it.

The lane is taken to be one upright plane. Straightening gives the picture that a level camera with
a perfect lens and square pixels would take of it from the same place.
"""

import math
from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace

import numpy as np

from hoofwatch.arrays import Floats
from hoofwatch.gait.walk import Walk
from hoofwatch.shape import skeleton

PASSES_TO_LEARN, PASSES_TO_SETTLE = 10, 40  # for the first geometry, and for the lasting one
# Further along the lane than this, her legs hide each other and her width is most of her outline.
MAX_OFF_SQUARE_DEG = 45.0
LEAST_KEPT_S = 1.5  # of a walk's squarest frames, however far off square they are
_WIDE_BARREL, _CLEAR_SQUEEZE = 0.2, 0.2  # a lens of about 85 degrees; a logarithm
_NEAR_HORIZON = 0.05  # keeps a point that is on or beyond the horizon finite


@dataclass(frozen=True)
class Geometry:
    """Lengths are in `unit_px`, which is the picture's height where that is known."""

    unit_px: float
    centre_x: float
    centre_y: float
    squeeze: float  # how many times too narrow the picture is
    barrel: float  # the division model: a point at radius r belongs at r / (1 - barrel * r**2)
    focal_length: float
    pitch_deg: float  # downwards
    yaw_deg: float  # to the right of square
    roll_deg: float
    passes: int = 1  # that it was learned from
    picture: Sequence[int] | None = None  # the width and height that it holds for

    @property
    def numbers(self) -> Floats:
        return np.array(astuple(self)[:-2])

    def in_words(self) -> str:
        """The angles are good to a few degrees, and only a clear squeeze or bend is named."""
        angles = (
            5 * round(abs(each) / 5) for each in (self.pitch_deg, self.yaw_deg, self.roll_deg)
        )
        way = "down" if self.pitch_deg > 0 else "up"
        words = ["looks about {} degrees {way}, {} off square, rolled {}".format(*angles, way=way)]
        words += ["a wide lens"] * (self.barrel > _WIDE_BARREL)
        words += [f"{1 / self.squeeze:.0%} of its true width"] * (
            abs(math.log(self.squeeze)) > _CLEAR_SQUEEZE
        )
        return "; ".join(words)

    def suits(self, walk: Walk) -> bool:
        """Another picture size is another stream or recorder, which may crop or squeeze it."""
        return len(walk.times_s) > 1 and list(self.picture or ()) == list(walk.picture or ())

    def straightened(self, walk: Walk) -> Walk:
        """Without the frames in which she was far off square, unless there are few others."""
        points = on_lane(self.numbers[None], walk.keypoints.reshape(-1, 2))[0]
        keypoints = points.reshape(walk.keypoints.shape)
        off_square = np.abs(keypoints[:, skeleton.MID_BACK, 0])
        least_frames = int(LEAST_KEPT_S / np.median(np.diff(walk.times_s)))
        squarest = np.sort(off_square)[: least_frames + 1][-1]
        kept = off_square <= max(np.tan(np.radians(MAX_OFF_SQUARE_DEG)), squarest)
        pixels = keypoints * self.focal_length * self.unit_px
        return replace(walk, keypoints=pixels).during(kept)


def on_lane(geometries: Floats, pixels: Floats) -> Floats:
    """Where pixels (points, 2) fall on the lane, for each row of `Geometry.numbers`.

    The result is (geometries, points, 2), in units of the camera's distance from the lane.
    """
    unit, centre_x, centre_y, squeeze, barrel, focal_length, *angles = geometries.T[..., None]
    x, y = (pixels[:, 0] / unit - centre_x) * squeeze, pixels[:, 1] / unit - centre_y
    z = focal_length * (1 - barrel * (x**2 + y**2))
    pitch, yaw, roll = np.radians(angles)
    x, y = _turned(x, y, roll)
    z, y = _turned(z, y, pitch)
    z, x = _turned(z, x, yaw)
    places: Floats = np.stack([x, y], axis=-1) / np.maximum(z, _NEAR_HORIZON)[..., None]
    return places


def _turned(first: Floats, second: Floats, angle: Floats) -> tuple[Floats, Floats]:
    cos, sin = np.cos(angle), np.sin(angle)
    return first * cos - second * sin, first * sin + second * cos
