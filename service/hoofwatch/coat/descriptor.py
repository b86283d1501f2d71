"""The coat descriptor: her pattern, and a few traits such as her colour and her socks.

The pattern has two layers. One is the edges of log brightness, which no change of exposure alters,
and which shows even a plain coat's folds and blemishes. The other is her white patches. Both are
taken only where `coat.markings` sees her, so bars and their shadows leave no trace in them.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from hoofwatch.arrays import Floats, Image
from hoofwatch.coat.layout import BODY_SIZE, OUTLINE, SIZE, with_legs
from hoofwatch.coat.markings import MAP_SIZE, read_markings
from hoofwatch.coat.traits import TRAIT_VALUES, traits_of

VERSION = 3  # raise it with any change here or to the network: stored descriptors are made again
LAYERS, PATTERN_SIZE = 2, (MAP_SIZE[0], 28)  # the top of the flank at half size

_BLACK_LEVEL = 10.0  # keeps the logarithm from magnifying sensor noise
_FAINT_EDGE, _FAINT_PATCH = 0.06, 0.1  # anything fainter is not raised to full strength
_STEP = np.float32(1 / 512)  # of a pattern's values, so that each is stored in one byte
_ROWS, _FLANK_ROWS = PATTERN_SIZE[1], 2 * PATTERN_SIZE[1]
_BODY = cv2.fillPoly(np.zeros(BODY_SIZE[::-1], np.uint8), [np.array(OUTLINE)], (1,))
# The last rows count for less: mud, her swinging legs and her udder change them every day.
_LASTING = np.interp(range(_ROWS), (16, 26), (1, 0.3)).astype(np.float32)[:, None]
_INSIDE = np.clip((cv2.distanceTransform(_BODY, cv2.DIST_L2, 3)[:_FLANK_ROWS] - 1) / 2, 0, 1)


@dataclass(frozen=True, eq=False)
class Coat:
    pattern: Floats  # (2, 28, 68), of unit length
    traits: Floats  # see `coat.traits`
    markings: float  # how much of her is the border of a white patch; 0 if she is solid

    def to_bytes(self) -> bytes:
        pattern = np.rint(self.pattern / _STEP).astype(np.int8)
        return np.array([self.markings, *self.traits], "<f4").tobytes() + bytes(pattern.data)

    @classmethod
    def from_bytes(cls, stored: bytes) -> "Coat":
        values = np.frombuffer(stored, "<f4", 1 + TRAIT_VALUES)
        pattern = np.frombuffer(stored, np.int8, offset=values.nbytes) * _STEP
        return cls(pattern.reshape(LAYERS, *PATTERN_SIZE[::-1]), values[1:], float(values[0]))


def describe(flank: Image) -> Coat:
    flank = with_legs(flank)
    maps = read_markings(flank)
    pattern, markings = pattern_of(flank, maps)
    return Coat(pattern, traits_of(flank, maps), markings)


def pattern_of(flank: Image, maps: Floats) -> tuple[Floats, float]:
    """The pattern, and the amount of markings in it. `maps` is from `read_markings`."""
    white, shaded, seen = maps[:, :_ROWS]
    grey = cv2.cvtColor(flank[:_FLANK_ROWS], cv2.COLOR_BGR2GRAY)
    brightness = np.log(grey + np.float32(_BLACK_LEVEL), dtype=np.float32)
    lit = _INSIDE * cv2.resize(seen * (1 - shaded), (SIZE[0], _FLANK_ROWS)) ** 2
    edges = (_mean_nearby(brightness, lit, 0.8) - _mean_nearby(brightness, lit, 3.0)) * lit
    edges = cv2.resize(edges, PATTERN_SIZE, interpolation=cv2.INTER_AREA)
    patches = (white - _mean_nearby(white, seen, 2.0)) * seen
    layers = np.array([_evened(edges, _FAINT_EDGE), _evened(patches, _FAINT_PATCH)])
    pattern: Floats = np.clip(np.rint(layers / (LAYERS**0.5 * _STEP)), -127, 127) * _STEP
    return pattern, float(np.sum(patches**2) / np.sum(_INSIDE) * 4)


def _mean_nearby(values: Image, weights: Image, reach: float) -> Image:
    def blurred(image: Image) -> Image:
        size = 2 * round(2.5 * reach) + 1
        return cv2.GaussianBlur(image, (size, size), reach)

    mean: Image = blurred(values * weights) / (blurred(weights) + np.float32(1e-4))
    return mean


def _evened(layer: Image, faint: float) -> Image:
    """Of unit length, with each part of her as strong as any other unless it is faint."""
    evened = _LASTING * layer / np.sqrt(cv2.GaussianBlur(layer**2, (17, 17), 3.0) + faint**2)
    # The constant leaves a blank picture, which has only noise, like nothing.
    unit: Image = evened / (np.linalg.norm(evened) + np.float32(0.1))
    return unit
