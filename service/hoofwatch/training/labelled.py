"""A real picture and its model-labelled masks."""

from dataclasses import dataclass

import cv2
import numpy as np

from hoofwatch.arrays import Bools, Floats, Image
from hoofwatch.shape.raster import box_of

_MIN_SHARE = 0.004  # of the picture; smaller masks are distant cows and scraps
_BEHIND_RAILS = ("rails", "race")
_RAIL_WIDTH = 0.05  # of a cow's length


@dataclass(frozen=True)
class Labelled:
    scene: str
    bgr: Image
    labels: Image  # 0 for background, and 1, 2, ... for the cows
    hooves: Floats | None = None  # (n, 2), where the data has them

    def cows(self) -> list[Bools]:
        """Each cow's mask, with what rails hide of her filled in."""
        masks = [self.labels == number for number in range(1, int(self.labels.max()) + 1)]
        large = [mask for mask in masks if mask.mean() > _MIN_SHARE]
        return [
            closed(mask) if self.scene in _BEHIND_RAILS else _without_holes(mask) for mask in large
        ]


def closed(mask: Bools, length: float | None = None) -> Bools:
    """Close a mask with a disc 5% of the cow's length wide."""
    left, _, right, _ = box_of(mask)
    width = 2 * round(_RAIL_WIDTH * (length or right - left) / 2) + 1
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (width, width))
    return cv2.morphologyEx(mask.astype(np.uint8), cv2.MORPH_CLOSE, disc).astype(bool)


def _without_holes(mask: Bools) -> Bools:
    """Fill holes in the upper part of a cow. Lower ones are gaps between her legs."""
    _, top, _, bottom = box_of(mask)
    filled = mask.astype(np.uint8)
    contours, _ = cv2.findContours(filled, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    cv2.drawContours(filled, contours, -1, 1, cv2.FILLED)
    belly = round(top + 0.5 * (bottom - top))
    return np.vstack([filled[:belly].astype(bool), mask[belly:]])
