"""Compares coats while letting them slide, as landmarks and viewpoints do.

A pattern is cut into an upper and a lower band, and each band into narrow strips. Every strip may
shift, by at most one pixel more than its neighbour, and the Viterbi algorithm finds the shifts that
give the highest correlation, less a small charge for each step. It is NumPy and not a kernel so
that the service's own process need not load numba, which takes a fifth of its memory.
"""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from hoofwatch.arrays import Floats, Image
from hoofwatch.coat.descriptor import PATTERN_SIZE, Coat, pattern_of
from hoofwatch.coat.layout import PIXELS_PER_BACK, SIZE

# In pattern pixels, of which a back has 32.
REACH_ACROSS, REACH_DOWN = 5, 3
STRIP = 4
BANDS = 2
STEP_CHARGE = np.float32(0.004)
# A frame is left out of its pass if its likeness to the typical frame is below SAME_WALK, or below
# this share of the median: it shows another cow, or too little of her.
SAME_WALK, SAME_WALK_SHARE = 0.4, 0.65

_HEIGHT, _STRIPS = PATTERN_SIZE[1] // BANDS, PATTERN_SIZE[0] // STRIP
_DOWNS, _ACROSSES = 2 * REACH_DOWN + 1, 2 * REACH_ACROSS + 1
_TO_FLANK = SIZE[0] / PATTERN_SIZE[0]
_STEPS = np.indices((3, 3)).reshape(2, 9, 1) - 1
_PIXELS = np.indices(SIZE[::-1], np.float32)[::-1].transpose(1, 2, 0)


def likenesses(coat: Coat, others: Sequence[Coat]) -> list[float]:
    """About 0.3 for two cows, and 1 for the same picture."""
    if not others:
        return []
    totals = path_totals(strip_products(coat.pattern, [other.pattern for other in others]))
    return [float(score) for score in _best(totals)]


def likeness(one: Coat, other: Coat) -> float:
    return likenesses(one, [other])[0]


def slip(one: Coat, other: Coat) -> Floats:
    """How far apart the same markings lie, along and across her: root mean square, in backs."""
    shifts = best_shifts(path_totals(strip_products(one.pattern, [other.pattern])))
    distances: Floats = np.sqrt((shifts**2).mean(axis=(0, 1, 2))) * _TO_FLANK / PIXELS_PER_BACK
    return distances


def pool_flanks(flanks: Sequence[Image]) -> tuple[Image, int]:
    """One picture from the frames of a pass, and the number of frames that agree on it.

    The frames are aligned with the most typical one. Posts and glare move across a walking cow, so
    leaving out each pixel's darkest and brightest value removes them.
    """
    patterns = [pattern_of(flank) for flank in flanks]
    blurred = np.array([cv2.blur(pattern, (3, 3)).ravel() for pattern in patterns])
    typical = int(np.argmax(blurred @ blurred.sum(axis=0)))
    totals = path_totals(strip_products(patterns[typical], patterns))
    scores, shifts = _best(totals), best_shifts(totals)
    least = max(SAME_WALK, SAME_WALK_SHARE * float(np.median(scores)))
    others = [at for at, score in enumerate(scores) if at != typical and score >= least]
    stack = np.array([flanks[typical], *(_shifted(flanks[at], shifts[at]) for at in others)])
    total, count = stack.sum(axis=0, dtype=np.float32), len(stack)
    if count > 2:
        total, count = total - stack.min(axis=0) - stack.max(axis=0), count - 2
    return (total / count + 0.5).astype(np.uint8), len(stack)


def strip_products(pattern: Floats, others: Sequence[Floats]) -> Floats:
    """Each strip of the others times `pattern` at each shift: (strips, down, across, paths).

    There is a path for the upper band of each of the others, then one for the lower band of each.
    """
    padded = np.zeros(np.add(pattern.shape, (2 * REACH_DOWN, 2 * REACH_ACROSS)), np.float32)
    padded[REACH_DOWN:-REACH_DOWN, REACH_ACROSS:-REACH_ACROSS] = pattern
    # Column by column, so that a strip at any shift is one run of memory.
    rows = np.arange(BANDS)[:, None] * _HEIGHT + np.arange(_DOWNS)
    runs = sliding_window_view(padded, _HEIGHT, axis=0)[rows].reshape(BANDS, _DOWNS, -1)
    columns = np.arange(_STRIPS)[:, None] * STRIP + np.arange(_ACROSSES)
    shifted = sliding_window_view(runs, STRIP * _HEIGHT, axis=-1)[:, :, columns * _HEIGHT]
    shifted = shifted.transpose(2, 0, 1, 3, 4).reshape(_STRIPS, BANDS, _DOWNS * _ACROSSES, -1)
    strips = np.array(others).reshape(-1, BANDS, _HEIGHT, _STRIPS, STRIP).transpose(3, 1, 4, 2, 0)
    products: Floats = shifted @ strips.reshape(_STRIPS, BANDS, STRIP * _HEIGHT, -1)
    return products.transpose(0, 2, 1, 3).reshape(_STRIPS, _DOWNS, _ACROSSES, -1)


def path_totals(products: Floats) -> Floats:
    """The best total up to each strip and shift, with a border of shifts that are out of reach."""
    strips, downs, acrosses, paths = products.shape
    totals = np.full((strips, downs + 2, acrosses + 2, paths), -np.inf, np.float32)
    totals[0, 1:-1, 1:-1] = products[0]
    for strip in range(1, strips):
        last = totals[strip - 1]
        last = np.maximum(last[1:-1], np.maximum(last[:-2], last[2:]) - STEP_CHARGE)
        last = np.maximum(last[:, 1:-1], np.maximum(last[:, :-2], last[:, 2:]) - STEP_CHARGE)
        np.add(last, products[strip], out=totals[strip, 1:-1, 1:-1])
    return totals


def best_shifts(totals: Floats) -> Floats:
    """Where in the pattern each strip of the others lies: (others, bands, strips, x and y)."""
    paths, charges = np.arange(totals.shape[-1]), STEP_CHARGE * np.abs(_STEPS).sum(axis=0)
    ends = totals[-1].reshape(-1, len(paths)).argmax(axis=0)
    places = [np.array(np.unravel_index(ends, totals.shape[1:3]))]
    for before in totals[-2::-1]:
        down, across = places[-1][:, None] + _STEPS
        step = (before[down, across, paths] - charges).argmax(axis=0)
        places.append(places[-1] + _STEPS[:, step, 0])
    shifts = np.array(places[::-1]).transpose(2, 0, 1)[..., ::-1] - (
        REACH_ACROSS + 1,
        REACH_DOWN + 1,
    )
    by_band: Floats = shifts.reshape(BANDS, -1, len(totals), 2).astype(np.float32)
    return by_band.swapaxes(0, 1)


def _best(totals: Floats) -> Floats:
    best: Floats = totals[-1].max(axis=(0, 1)).reshape(BANDS, -1).sum(axis=0)
    return best


def _shifted(flank: Image, shifts: Floats) -> Image:
    smooth = cv2.resize(cv2.blur(shifts, (3, 1)), SIZE, interpolation=cv2.INTER_LINEAR)
    places = _PIXELS - smooth * np.float32(_TO_FLANK)
    return cv2.remap(flank, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
