"""Between polygons and masks. Pixel (0, 0) spans 0 to 1, here as everywhere."""

from collections.abc import Sequence

import numpy as np

from hoofwatch.arrays import Bools, Floats, kernel


def mask_of(polygons: Sequence[Floats], size: tuple[int, int]) -> Bools:
    """The pixels whose centres lie in any polygon. OpenCV's fill adds half a pixel all round."""
    mask = np.zeros(size[::-1], np.bool_)
    for polygon in polygons:
        _fill(mask, np.ascontiguousarray(polygon, np.float64))
    return mask


def box_of(mask: Bools) -> tuple[float, float, float, float]:
    """Left, top, right and bottom of a mask that is not empty."""
    columns, rows = np.flatnonzero(mask.any(axis=0)), np.flatnonzero(mask.any(axis=1))
    return float(columns[0]), float(rows[0]), columns[-1] + 1.0, rows[-1] + 1.0


@kernel
def bounds_of(points: Floats) -> tuple[float, float, float, float]:
    return points[:, 0].min(), points[:, 1].min(), points[:, 0].max(), points[:, 1].max()


@kernel
def _fill(mask: Bools, polygon: Floats) -> None:
    """Each side flips the pixel where it crosses a row; a pixel is inside after an odd number."""
    height, width = mask.shape
    left, top, right, bottom = bounds_of(polygon)
    first, stop = max(0, int(top)), min(height, int(bottom) + 1)
    flips = np.zeros((max(0, stop - first), width + 1), np.bool_)
    for end in range(len(polygon)):
        x0, y0, x1, y1 = polygon[end - 1, 0], polygon[end - 1, 1], polygon[end, 0], polygon[end, 1]
        upper, lower = int(np.ceil(min(y0, y1) - 0.5)), int(np.ceil(max(y0, y1) - 0.5))
        for row in range(max(first, upper), min(stop, lower)):
            x = x0 + (row + 0.5 - y0) / (y1 - y0) * (x1 - x0)
            flips[row - first, int(min(max(np.ceil(x - 0.5), 0), width))] ^= True
    for row in range(first, stop):
        inside = False
        for column in range(max(0, int(left) - 1), min(width, int(right) + 1)):
            inside ^= flips[row - first, column]
            mask[row, column] |= inside
