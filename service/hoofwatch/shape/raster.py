"""Between polygons and masks. Pixel (0, 0) spans 0 to 1, here as everywhere."""

from collections.abc import Sequence

import numpy as np

from hoofwatch.arrays import Bools, Floats, kernel


def mask_of(polygons: Sequence[Floats], size: tuple[int, int]) -> Bools:
    """The pixels whose centres lie in any polygon. OpenCV's fill would add half a pixel all round."""
    mask = np.zeros(size[::-1], np.bool_)
    for polygon in polygons:
        _fill(mask, np.ascontiguousarray(polygon, np.float64))
    return mask


def box_of(mask: Bools) -> tuple[float, float, float, float]:
    """Left, top, right and bottom of a mask that is not empty."""
    columns, rows = np.flatnonzero(mask.any(axis=0)), np.flatnonzero(mask.any(axis=1))
    return float(columns[0]), float(rows[0]), columns[-1] + 1.0, rows[-1] + 1.0


def bounds_of(points: Floats) -> tuple[float, float, float, float]:
    (left, top), (right, bottom) = points.min(axis=0).tolist(), points.max(axis=0).tolist()
    return left, top, right, bottom


@kernel
def _fill(mask: Bools, polygon: Floats) -> None:
    crossings = np.empty(len(polygon))
    top, bottom = int(polygon[:, 1].min()), int(polygon[:, 1].max()) + 1
    for row in range(max(0, top), min(mask.shape[0], bottom)):
        y, count = row + 0.5, 0
        for end in range(len(polygon)):
            (x0, y0), (x1, y1) = polygon[end - 1], polygon[end]
            if (y0 <= y) != (y1 <= y):
                crossings[count] = x0 + (y - y0) / (y1 - y0) * (x1 - x0)
                count += 1
        edges = np.maximum(np.ceil(np.sort(crossings[:count]) - 0.5), 0)
        for pair in range(0, count, 2):
            mask[row, int(edges[pair]) : int(edges[pair + 1])] = True
