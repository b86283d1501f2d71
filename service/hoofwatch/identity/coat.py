"""The coat descriptor: the fine edges of a flank's markings, whatever the light.

The logarithm of brightness turns a change of exposure into a constant, and a narrow band-pass
filter removes that constant along with shadows and mud. Colour is not used, so infrared pictures
describe alike. Whatever runs level for a long way is removed too: rails, the sheen on her back and
the line of her belly are the same for every cow.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from hoofwatch.arrays import Floats, Image
from hoofwatch.identity.flank import SIZE, to_flank_pixels
from hoofwatch.shape import topology

VERSION = 1  # raise it with any change here, and stored descriptors are made again
PATTERN_SIZE = (SIZE[0] // 2, 28)  # the top of the flank at half size; below it are only legs

# Lengths are in flank pixels, of which a back has 64.
_BLACK_LEVEL = 15.0  # keeps the logarithm from magnifying sensor noise
_FINE, _COARSE = 0.8, 2.0
_LEVEL_RUN = 8.0
_NEIGHBOURHOOD = 6.0
_FAINT = 0.08  # edges fainter than this are not raised to full strength
_MARKING_EDGE = (0.08, 0.2)  # from a fold of skin to the border of a white patch


@dataclass(frozen=True)
class Coat:
    pattern: Floats  # (28, 68), of unit length
    markings: float  # the share of her trunk that is the border of a marking; 0 if solid

    def to_bytes(self) -> bytes:
        return np.append(self.pattern, self.markings).astype("<f2").tobytes()

    @classmethod
    def from_bytes(cls, stored: bytes) -> "Coat":
        values = np.frombuffer(stored, "<f2").astype(np.float32)
        return cls(values[:-1].reshape(PATTERN_SIZE[::-1]), float(values[-1]))


def _inside_body(inset: float) -> Image:
    body = np.zeros(SIZE[::-1], np.uint8)
    cv2.fillPoly(body, [to_flank_pixels(topology.SEED_BODY).astype(np.int32)], (1,))
    depth = cv2.distanceTransform(body, cv2.DIST_L2, 3)[: 2 * PATTERN_SIZE[1]]
    inside: Image = np.clip((depth - inset) / 2, 0, 1)
    return inside


def _blur(image: Image, across: float, down: float | None = None) -> Image:
    rows = 0 if down is None else 1
    return cv2.GaussianBlur(image, (0, rows), across)


BODY = _inside_body(1)
_TRUNK = _inside_body(3) * (np.arange(SIZE[0]) < to_flank_pixels(np.array([0.7, 0]))[0])
_BODY_NEARBY = {reach: _blur(BODY, reach) + 1e-4 for reach in (_FINE, _COARSE)}
_BODY_ALONG = _blur(BODY, _LEVEL_RUN, 0) + 1e-4


def describe(flank: Image) -> Coat:
    grey = cv2.cvtColor(flank[: len(BODY)], cv2.COLOR_BGR2GRAY).astype(np.float32)
    # Blurring within the body keeps the background from drawing her outline into the pattern.
    brightness = np.log(grey + _BLACK_LEVEL) * BODY
    fine, coarse = (_blur(brightness, reach) / body for reach, body in _BODY_NEARBY.items())
    edges = fine - coarse
    edges -= _blur(edges * BODY, _LEVEL_RUN, 0) / _BODY_ALONG
    low, high = _MARKING_EDGE
    markings = np.average(np.clip((np.abs(edges) - low) / (high - low), 0, 1), weights=_TRUNK)
    pattern = cv2.resize(edges * BODY, PATTERN_SIZE, interpolation=cv2.INTER_AREA)
    pattern = pattern / np.sqrt(_blur(pattern**2, _NEIGHBOURHOOD / 2) + _FAINT**2)
    # The small constant leaves a blank picture, which has only rounding noise, like nothing.
    return Coat(pattern / (np.linalg.norm(pattern) + np.float32(0.01)), float(markings))
