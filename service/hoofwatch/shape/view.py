"""A picture of one cow with her outline fitted to it."""

from dataclasses import dataclass
from typing import Literal

from hoofwatch.arrays import Floats, Image


@dataclass(frozen=True)
class View:
    """A crop around a cow, mirrored if need be so that she faces right, in the crop's pixels."""

    bgr: Image  # (height, width, 3)
    landmarks: Floats  # (landmarks, 2), in the order of `shape.topology`
    keypoints: Floats  # (17, 2)
    quality: float  # 0 to 1: how much of her is in view, and how well the outline fits
    direction: Literal["left", "right"] = "right"  # the way that she faces in the source
    hidden: Image | None = None  # (height, width): 255 where a known rail or post hides her
