"""Draws what the tracker saw onto a picture."""

from collections.abc import Sequence

import cv2
import numpy as np

from hoofwatch.arrays import Floats, Image
from hoofwatch.shape import topology
from hoofwatch.tracking.track import TrackedFrame

_OUTLINE, _BACK_LINE, _KEYPOINT = (120, 235, 110), (40, 200, 255), (255, 255, 255)
_FRACTION_BITS = 3


def draw_outline(bgr: Image, polygons: Sequence[Floats], scale: float = 1.0) -> None:
    """Only the silhouette: the stretches of each part that no other part covers."""
    landmarks = np.concatenate(polygons)[:: topology.DENSITY]
    hidden = topology.hidden_landmarks(np.ascontiguousarray(landmarks, np.float64), 0.0)
    for polygon, part in zip(polygons, topology.PARTS, strict=True):
        seen = ~np.repeat(hidden[part], topology.DENSITY)
        edges = np.stack([polygon, np.roll(polygon, -1, axis=0)], axis=1)
        _draw_lines(bgr, edges[seen & np.roll(seen, -1)], scale, _OUTLINE, 1)


def draw_cow(bgr: Image, frame: TrackedFrame, scale: float = 1.0) -> None:
    """`scale` is this picture's size over the source's."""
    draw_outline(bgr, frame.outline, scale)
    _draw_lines(bgr, frame.back_line[None], scale, _BACK_LINE, 2)
    _draw_lines(bgr, np.stack([frame.keypoints] * 2, axis=1), scale, _KEYPOINT, 3)


def _draw_lines(
    bgr: Image, lines: Floats, scale: float, colour: Sequence[int], weight: int
) -> None:
    fixed = np.round((lines * scale - 0.5) * 2**_FRACTION_BITS).astype(np.int32)
    thickness = max(weight, round(weight * bgr.shape[1] / 900))
    cv2.polylines(bgr, list(fixed), False, colour, thickness, cv2.LINE_AA, _FRACTION_BITS)
