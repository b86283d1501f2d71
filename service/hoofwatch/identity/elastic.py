"""Compares two coats while letting them slide, as landmarks and viewpoints do.

A pattern is cut into an upper and a lower band, and each band into narrow strips. Every strip may
shift, by at most one pixel more than its neighbour, and the Viterbi algorithm finds the shifts that
give the highest correlation, less a small charge for each step.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from hoofwatch.arrays import Floats, Image, kernel
from hoofwatch.identity.coat import PATTERN_SIZE, Coat, pattern_of
from hoofwatch.identity.flank import SIZE

# In pattern pixels, of which a back has 32.
REACH_ACROSS, REACH_DOWN = 5, 3
STRIP = 4
BANDS = 2
STEP_CHARGE = 0.004
SAME_WALK = 0.4  # a frame less like the others shows another cow, or little of her

_WIDTH, _BAND_HEIGHT = PATTERN_SIZE[0], PATTERN_SIZE[1] // BANDS
_STRIPS, _DOWNS, _ACROSSES = _WIDTH // STRIP, 2 * REACH_DOWN + 1, 2 * REACH_ACROSS + 1
_CHARGES = STEP_CHARGE * np.array([[2, 1, 2], [1, 0, 1], [2, 1, 2]], np.float32)
_OUT_OF_REACH = np.float32(-1e9)


def likeness(one: Coat, other: Coat) -> float:
    """About 0.25 for two cows and 1 for the same picture."""
    return _align(one.pattern, other.pattern)[0]


def pool_flanks(flanks: Sequence[Image]) -> tuple[Image, int]:
    """One picture from the frames of a pass, and the number of frames that agree on it.

    The frames are aligned with the most typical one. Posts and glare move across a walking cow, so
    leaving out each pixel's darkest and brightest value removes them.
    """
    patterns = [pattern_of(flank) for flank in flanks]
    blurred = np.array([cv2.blur(pattern, (3, 3)).ravel() for pattern in patterns])
    typical = int(np.argmax(blurred @ blurred.sum(axis=0)))
    agreeing = [flanks[typical]]
    for index, (flank, pattern) in enumerate(zip(flanks, patterns, strict=True)):
        if index != typical:
            score, shifts = _align(patterns[typical], pattern)
            if score >= SAME_WALK:
                agreeing.append(_shifted(flank, shifts))
    stack = np.array(agreeing)
    total, count = stack.sum(axis=0, dtype=np.float32), len(stack)
    if count > 2:
        total, count = total - stack.min(axis=0) - stack.max(axis=0), count - 2
    return (total / count + 0.5).astype(np.uint8), len(stack)


_PIXELS = np.indices(SIZE[::-1], np.float32)[::-1].transpose(1, 2, 0)


def _shifted(flank: Image, shifts: Floats) -> Image:
    smooth = cv2.resize(cv2.blur(shifts, (3, 1)), SIZE, interpolation=cv2.INTER_LINEAR)
    places = _PIXELS + smooth * (SIZE[0] / _WIDTH)
    return cv2.remap(flank, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def _align(one: Floats, other: Floats) -> tuple[float, Floats]:
    """The likeness, and where in `other` each strip of `one` lies: (bands, strips, x and y)."""
    shifts = np.empty((BANDS, _STRIPS, 2), np.float32)
    return _align_bands(one, other, shifts), shifts


@kernel
def _align_bands(one: Floats, other: Floats, shifts: Floats) -> float:
    height, width = other.shape
    padded = np.zeros((height + 2 * REACH_DOWN, width + 2 * REACH_ACROSS), np.float32)
    padded[REACH_DOWN:-REACH_DOWN, REACH_ACROSS:-REACH_ACROSS] = other
    total = 0.0
    for band in range(BANDS):
        top, bottom = band * _BAND_HEIGHT, (band + 1) * _BAND_HEIGHT
        products = strip_products(one[top:bottom], padded[top : bottom + 2 * REACH_DOWN])
        total += best_path(products, shifts[band])
    return total


@kernel
def strip_products(band: Floats, padded: Floats) -> Floats:
    """Each strip's dot product with `padded` at each shift: (strips, down, across)."""
    products = np.zeros((_STRIPS, _DOWNS, _ACROSSES), np.float32)
    columns = np.empty(_WIDTH, np.float32)
    for down in range(_DOWNS):
        for across in range(_ACROSSES):
            columns[:] = 0
            for y in range(_BAND_HEIGHT):
                for x in range(_WIDTH):
                    columns[x] += band[y, x] * padded[y + down, x + across]
            for strip in range(_STRIPS):
                for x in range(STRIP):
                    products[strip, down, across] += columns[strip * STRIP + x]
    return products


@kernel
def best_path(products: Floats, shifts: Floats) -> float:
    """The highest total of one shift for each strip. Writes those shifts, about the centre."""
    totals = np.full((len(products), _DOWNS + 2, _ACROSSES + 2), _OUT_OF_REACH, np.float32)
    totals[0, 1:-1, 1:-1] = products[0]
    for strip in range(1, len(products)):
        for down in range(_DOWNS):
            for across in range(_ACROSSES):
                best = _OUT_OF_REACH
                for y in range(3):
                    for x in range(3):
                        best = max(best, totals[strip - 1, down + y, across + x] - _CHARGES[y, x])
                totals[strip, down + 1, across + 1] = best + products[strip, down, across]
    down, across = divmod(int(np.argmax(totals[-1, 1:-1, 1:-1])), _ACROSSES)
    for strip in range(len(products) - 1, -1, -1):
        shifts[strip, 0], shifts[strip, 1] = across - REACH_ACROSS, down - REACH_DOWN
        before = totals[strip - 1, down : down + 3, across : across + 3]
        y, x = divmod(int(np.argmax(before - _CHARGES)), 3)
        down, across = down + y - 1, across + x - 1
    return float(totals[-1].max())
