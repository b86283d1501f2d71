"""A very cheap test of whether a picture differs from an earlier one."""

import cv2
import numpy as np

from hoofwatch.arrays import Image
from hoofwatch.evidence.picture import Picture

_COLUMNS, _ROWS = 96, 40


def glance(picture: Picture) -> Image:
    """A few thousand of its pixels."""
    width, height = picture.size
    return np.ascontiguousarray(picture.y[:: max(1, height // _ROWS), :: max(1, width // _COLUMNS)])


def changed_share(before: Image, after: Image, levels: int) -> float:
    """The share of a glance's pixels that differ by more than this many grey levels."""
    if before.shape != after.shape:
        return 1.0
    return np.count_nonzero(cv2.absdiff(before, after) > levels) / after.size
