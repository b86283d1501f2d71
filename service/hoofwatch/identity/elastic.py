"""Compares two coats while letting them slide, as landmarks and viewpoints do.

A pattern is cut into an upper and a lower band, and each band into narrow strips. Every strip may
shift, by at most one pixel more than its neighbour, and the Viterbi algorithm finds the shifts that
give the highest correlation, less a small charge for each step.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from hoofwatch.arrays import Floats, Image, kernel
from hoofwatch.identity.coat import PATTERN_SIZE, Coat, describe
from hoofwatch.identity.flank import SIZE

# In pattern pixels, of which a back has 32.
REACH_ACROSS, REACH_DOWN = 5, 3
STRIP = 4
BANDS = 2
STEP_CHARGE = 0.004
SAME_WALK = 0.4  # a frame less like the others shows another cow, or little of her

_BAND_HEIGHT = PATTERN_SIZE[1] // BANDS


def likeness(one: Coat, other: Coat) -> float:
    """About 0.25 for two cows and 1 for the same picture."""
    return _align(one, other)[0]


def pool_flanks(flanks: Sequence[Image]) -> tuple[Image, int]:
    """One picture from the frames of a pass, and the number of frames that agree on it.

    The frames are aligned with the most typical one. Posts and glare move across a walking cow, so
    leaving out each pixel's darkest and brightest value removes them.
    """
    coats = [describe(flank) for flank in flanks]
    patterns = np.array([cv2.blur(coat.pattern, (3, 3)).ravel() for coat in coats])
    typical = int(np.argmax(patterns @ patterns.sum(axis=0)))
    agreeing = [flanks[typical]]
    for index, (flank, coat) in enumerate(zip(flanks, coats, strict=True)):
        if index != typical:
            score, shifts = _align(coats[typical], coat)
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
    places = _PIXELS + smooth * (SIZE[0] / PATTERN_SIZE[0])
    return cv2.remap(flank, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def _align(one: Coat, other: Coat) -> tuple[float, Floats]:
    """The likeness, and where in `other` each strip of `one` lies: (bands, strips, x and y)."""
    shifts = np.empty((BANDS, PATTERN_SIZE[0] // STRIP, 2), np.float32)
    return _align_bands(one.pattern, other.pattern, shifts), shifts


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
    height, width = band.shape
    products = np.zeros((width // STRIP, 2 * REACH_DOWN + 1, 2 * REACH_ACROSS + 1), np.float32)
    columns = np.empty(width, np.float32)
    for down in range(products.shape[1]):
        for across in range(products.shape[2]):
            columns[:] = 0
            for y in range(height):
                ours, theirs = band[y], padded[y + down, across:]
                for x in range(width):
                    columns[x] += ours[x] * theirs[x]
            for x in range(width):
                products[x // STRIP, down, across] += columns[x]
    return products


@kernel
def best_path(products: Floats, shifts: Floats) -> float:
    """The highest total of one shift for each strip. Writes those shifts, about the centre."""
    strips, downs, acrosses = products.shape
    totals = products.copy()
    for strip in range(1, strips):
        for down in range(downs):
            for across in range(acrosses):
                totals[strip, down, across] += _best_step(totals[strip - 1], down, across)[0]
    down, across = divmod(int(np.argmax(totals[-1])), acrosses)
    best = totals[-1, down, across]
    for strip in range(strips - 1, -1, -1):
        shifts[strip, 0], shifts[strip, 1] = across - acrosses // 2, down - downs // 2
        if strip:
            _, down, across = _best_step(totals[strip - 1], down, across)
    return float(best)


@kernel
def _best_step(totals: Floats, down: int, across: int) -> tuple[float, int, int]:
    best, from_down, from_across = totals[down, across], down, across
    for y in range(max(down - 1, 0), min(down + 2, totals.shape[0])):
        for x in range(max(across - 1, 0), min(across + 2, totals.shape[1])):
            total = totals[y, x] - np.float32(STEP_CHARGE * (abs(y - down) + abs(x - across)))
            if total > best:
                best, from_down, from_across = total, y, x
    return best, from_down, from_across
