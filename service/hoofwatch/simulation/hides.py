"""Made-up hides, unlit, in the layout of a stored flank."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from hoofwatch.arrays import Image
from hoofwatch.coat.layout import BODY_SIZE, LEG_SIZE, ORIGIN, OUTLINE, PIXELS_PER_BACK, SIZE
from hoofwatch.simulation.coats import noise

BREED_WEIGHT = 2.0  # at which the most alike pairs of cows are as alike as in the real stills
BLACK, RED, FAWN = (35, 33, 34), (48, 72, 140), (90, 130, 185)
SOLID = 0.04  # a cow with no more white than this on her flank has none on her face or legs

BODY_ROWS = BODY_SIZE[1]
COLUMN, ROW = np.indices(SIZE[::-1], np.float32)[::-1]
IN_LEGS = ROW >= BODY_ROWS
ALONG_LEG, LEG = COLUMN % LEG_SIZE[0] / LEG_SIZE[0], (COLUMN // LEG_SIZE[0]).astype(int)
# In back lengths. A leg's pixels get the height at which they would hang.
X = COLUMN / PIXELS_PER_BACK + np.float32(ORIGIN[0])
Y = np.where(IN_LEGS, 0.7 + 0.5 * ALONG_LEG, ROW / PIXELS_PER_BACK + np.float32(ORIGIN[1]))

_TRUNK = cv2.fillPoly(np.zeros(SIZE[::-1], np.uint8), [np.array(OUTLINE)], (1,)) > 0
_LEG_HALF_WIDTH = np.interp(ALONG_LEG, [0, 0.3, 1], [6.0, 3.6, 3.0])
OUTLINED = _TRUNK | (np.abs(ROW + 0.5 - BODY_ROWS - LEG_SIZE[1] / 2) < _LEG_HALF_WIDTH)
DEPTH = cv2.distanceTransform(OUTLINED.astype(np.uint8), cv2.DIST_L2, 3)


@cache
def _cloth(wavelengths: tuple[float, ...]) -> Image:
    return noise(np.random.default_rng(list(map(int, wavelengths))), (900, 600), *wavelengths)


def field(rng: np.random.Generator, *wavelengths: float) -> Image:
    """Like `noise`, but quicker: cut from one large sheet. Cuts overlap, so no coat uses it."""
    top, left = (rng.random(2) * (600 - SIZE[1], 900 - SIZE[0])).astype(int)
    return _cloth(wavelengths)[top : top + SIZE[1], left : left + SIZE[0]]


# What cows have in common, and so what makes two of them alike.
_BONES = np.sqrt(DEPTH * (40 - np.minimum(DEPTH, 20))) + noise(
    np.random.default_rng(0), SIZE, 12, 5
)
_FOLDS = noise(np.random.default_rng(2), SIZE, 7, 4)
_BREED = noise(np.random.default_rng(3), SIZE, 20, 8)
_COLLAR = np.clip(2 - np.abs(X - 0.9) / 0.012, 0, 0.8) * ~IN_LEGS
_UDDER = np.clip(3 - 3 * np.hypot((X + 0.42) / 0.17, (Y - 0.7) / 0.17), 0, 0.9) * ~IN_LEGS
_FACE = np.clip((X - 1.0 + 0.3 * (Y - 0.25)) / 0.08, 0, 1.5) * ~IN_LEGS


@dataclass(frozen=True)
class Hide:
    """One side of one cow."""

    bgr: Image  # (3, rows, columns), in bytes
    white: Image  # 0 to 1
    relief: Image


def draw_hide(
    rng: np.random.Generator,
    white_share: float,
    breed: float = BREED_WEIGHT,
    colour: tuple[int, ...] = BLACK,
    own: Image | None = None,
) -> Hide:
    """Her markings are partly her breed's, so that cows resemble each other as real ones do.

    The rest is `own`, a field that is high where she tends to be white.
    """
    own = noise(rng, SIZE, rng.uniform(14, 30), 8, 3) if own is None else own
    paleness = own + breed * _BREED + rng.uniform(1, 6) * np.maximum(Y - 0.45, 0)
    paleness -= np.quantile(paleness[_TRUNK], 1 - white_share)
    if white_share > SOLID:
        socks = 6 * (ALONG_LEG - rng.uniform(-0.5, 0.9) - rng.normal(0, 0.3, 4)[LEG]) + 0.5 * own
        paleness = np.where(IN_LEGS, socks, paleness + rng.uniform(-2, 7) * _FACE)
    else:
        paleness[IN_LEGS] = -1
    white = np.clip(0.5 + 5 * paleness, 0, 1).astype(np.float32)
    dark = np.multiply(colour, rng.uniform(0.7, 1.3) * rng.normal(1, 0.04, 3))
    pale = rng.uniform(170, 230) * np.array([rng.uniform(0.85, 1), 0.98, 1])
    dark, pale = (tone.astype(np.float32)[:, None, None] for tone in (dark, pale))
    bgr = (dark + white * (pale - dark)) * np.exp(rng.uniform(0.03, 0.09) * _FOLDS)
    bgr += _COLLAR * (rng.uniform(60, 140) - bgr)
    udder, udder_white = _UDDER * (rng.random() < 0.8), rng.random()  # a heifer's hardly shows
    bgr += udder * (pale * (0.3 + 0.6 * udder_white) - bgr)
    white += (udder * (udder_white - white)).astype(np.float32)
    relief = _BONES + 0.7 * noise(rng, SIZE, 10, 4)
    return Hide(np.clip(bgr, 0, 255).astype(np.uint8), white, relief)
