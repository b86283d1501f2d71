"""The coat descriptor: the fine edges of a flank's markings, whatever the light.

The logarithm of brightness turns a change of exposure into a constant, and a narrow band-pass
filter removes that constant along with shadows and mud. Colour is not used, so infrared pictures
describe alike. Whatever runs level for a long way is removed too: rails, the sheen on her back and
the line of her belly are the same for every cow.
"""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from hoofwatch.arrays import Floats, Image
from hoofwatch.coat.layout import OUTLINE, SIZE, to_flank_pixels

VERSION = 1  # raise it with any change here, and stored descriptors are made again
PATTERN_SIZE = (SIZE[0] // 2, 28)  # the top of the flank at half size; below it are only legs

# Lengths are in flank pixels, of which a back has 64.
_BLACK_LEVEL = 10.0  # keeps the logarithm from magnifying sensor noise
_NEIGHBOURHOOD = 6.0
_FAINT = 0.06  # edges fainter than this are not raised to full strength
_THINNEST_MARKING = 5
_MARKING_EDGE = (0.1, 0.15)  # from a fold of skin to the border of a white patch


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


class _EdgeFilter:
    """A difference of Gaussians, taken only inside her, so that her outline is not an edge."""

    def __init__(self, inset: float, fine: float, coarse: float, level_run: float) -> None:
        body = np.zeros(SIZE[::-1], np.uint8)
        cv2.fillPoly(body, [np.array(OUTLINE)], (1,))
        depth = cv2.distanceTransform(body, cv2.DIST_L2, 3)[: 2 * PATTERN_SIZE[1]]
        self.inside: Image = np.clip((depth - inset) / 2, 0, 1)
        self._fine, self._coarse = self._mean_over(fine), self._mean_over(coarse)
        self._along = self._mean_over(level_run, rows=1)

    def __call__(self, grey: Image) -> Image:
        brightness = np.log(grey[: len(self.inside)].astype(np.float32) + _BLACK_LEVEL)
        edges = self._fine(brightness) - self._coarse(brightness)
        not_level: Image = edges - self._along(edges)
        return not_level

    def _mean_over(self, reach: float, rows: int = 0) -> Callable[[Image], Image]:
        cover = cv2.GaussianBlur(self.inside, (0, rows), reach) + 1e-9
        return lambda image: cv2.GaussianBlur(image * self.inside, (0, rows), reach) / cover


_PATTERN_EDGES = _EdgeFilter(inset=1, fine=0.8, coarse=2.0, level_run=4.0)
_MARKING_EDGES = _EdgeFilter(inset=4, fine=1.0, coarse=4.0, level_run=6.0)
_TRUNK = _MARKING_EDGES.inside * (np.arange(SIZE[0]) < to_flank_pixels(np.array([0.7, 0]))[0])


def describe(flank: Image) -> Coat:
    return Coat(pattern_of(flank), _markings(flank))


def pattern_of(flank: Image) -> Floats:
    edges = _PATTERN_EDGES(cv2.cvtColor(flank, cv2.COLOR_BGR2GRAY)) * _PATTERN_EDGES.inside
    small = cv2.resize(edges, PATTERN_SIZE, interpolation=cv2.INTER_AREA)
    evened = small / np.sqrt(cv2.GaussianBlur(small**2, (0, 0), _NEIGHBOURHOOD / 2) + _FAINT**2)
    # The small constant leaves a blank picture, which has only rounding noise, like nothing.
    pattern: Floats = evened / (np.linalg.norm(evened) + np.float32(0.1))
    return pattern


def _markings(flank: Image) -> float:
    grey = cv2.medianBlur(cv2.cvtColor(flank, cv2.COLOR_BGR2GRAY), _THINNEST_MARKING)
    low, high = _MARKING_EDGE
    borders = np.clip((np.abs(_MARKING_EDGES(grey)) - low) / (high - low), 0, 1)
    return float(np.average(borders, weights=_TRUNK))
