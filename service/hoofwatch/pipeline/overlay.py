"""Draws what the tracker saw onto a picture."""

from collections.abc import Sequence

import cv2
import numpy as np

from hoofwatch.arrays import Floats, Image
from hoofwatch.shape import skeleton, topology
from hoofwatch.tracking.track import TrackedFrame

_OUTLINE, _BACK_LINE, _KEYPOINT = (120, 235, 110), (40, 200, 255), (255, 255, 255)
_INFERRED = (150, 150, 150)
_SEEN = 0.3  # a keypoint's confidence, below which it is drawn grey
# In the order of `skeleton.LEGS`: warm for her left side and cool for her right.
HOOF_COLOURS = ((60, 60, 255), (255, 170, 40), (200, 90, 255), (255, 255, 80))
_SOLE = np.array([(-0.06, 0.05), (0.06, 0.05)])  # back lengths from a planted hoof to its mark
_FRACTION_BITS = 3
_POINTS = np.arange(topology.DENSITY * topology.LANDMARKS.stop)
_NEXT = np.concatenate(
    [np.roll(part, -1) for part in np.split(_POINTS, topology.DENSITY * topology.PART_STARTS[1:-1])]
)


def draw_outline(bgr: Image, polygons: Sequence[Floats], scale: float = 1.0) -> None:
    """Only the silhouette: the stretches of each part that no other part covers."""
    landmarks = np.concatenate(polygons)[:: topology.DENSITY]
    hidden = topology.hidden_landmarks(np.ascontiguousarray(landmarks, np.float64), 0.0)
    seen = ~np.repeat(hidden, topology.DENSITY)
    points = np.concatenate(polygons)
    _draw_lines(
        bgr, np.stack([points, points[_NEXT]], axis=1)[seen & seen[_NEXT]], scale, _OUTLINE, 1
    )


def draw_cow(bgr: Image, frame: TrackedFrame, scale: float = 1.0) -> None:
    """With a mark under each planted hoof. `scale` is this picture's size over the source's."""
    draw_outline(bgr, frame.outline, scale)
    _draw_lines(bgr, frame.back_line[None], scale, _BACK_LINE, 2)
    dots, seen = np.stack([frame.keypoints] * 2, axis=1), frame.confidence >= _SEEN
    _draw_lines(bgr, dots[seen], scale, _KEYPOINT, 3)
    _draw_lines(bgr, dots[~seen], scale, _INFERRED, 3)
    sole = _SOLE * skeleton.back_length(frame.keypoints)
    for leg in np.flatnonzero(frame.planted):
        _draw_lines(
            bgr,
            frame.keypoints[None, skeleton.HOOVES[leg]] + sole[None],
            scale,
            HOOF_COLOURS[leg],
            3,
        )


def _draw_lines(
    bgr: Image, lines: Floats, scale: float, colour: Sequence[int], weight: int
) -> None:
    fixed = np.round((lines * scale - 0.5) * 2**_FRACTION_BITS).astype(np.int32)
    thickness = max(weight, round(weight * bgr.shape[1] / 900))
    cv2.polylines(bgr, list(fixed), False, colour, thickness, cv2.LINE_AA, _FRACTION_BITS)
