"""A very cheap test of whether a picture differs from an earlier one."""

from collections.abc import Sequence

import cv2
import numpy as np

from hoofwatch.arrays import Image
from hoofwatch.evidence.picture import Box, Picture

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


def without(seen: Image, boxes: Sequence[Box], picture: Picture) -> Image:
    """A glance at a picture, with some boxes blacked out."""
    rest, zoom = seen.copy(), np.divide(seen.shape[::-1], picture.size)
    for box in boxes:
        (left, top), (right, bottom) = np.maximum(np.reshape(box, (2, 2)) * zoom, 0).astype(int)
        rest[top : bottom + 2, left : right + 2] = 0
    return rest
