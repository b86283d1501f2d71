"""Compares coats while letting them slide, as landmarks and viewpoints do.

A pattern is cut into an upper and a lower band, and each band into narrow strips. Every strip may
shift, by at most one pixel more than its neighbour, and the Viterbi algorithm finds the shifts that
give the highest correlation, less a small charge for each step. It is NumPy and not a kernel so
that the service's own process need not load numba, which takes a fifth of its memory.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from hoofwatch.arrays import Floats
from hoofwatch.coat.descriptor import LAYERS, PATTERN_SIZE, Coat
from hoofwatch.coat.layout import PIXELS_PER_BACK, SIZE
from hoofwatch.coat.odds import odds_model
from hoofwatch.coat.traits import mismatches

# In pattern pixels, of which a back has 32.
REACH_ACROSS, REACH_DOWN = 5, 3
STRIP = 4
BANDS = 2
STEP_CHARGE = np.float32(0.006)
TO_FLANK = SIZE[0] / PATTERN_SIZE[0]

_HEIGHT, _STRIPS = PATTERN_SIZE[1] // BANDS, PATTERN_SIZE[0] // STRIP
_DOWNS, _ACROSSES = 2 * REACH_DOWN + 1, 2 * REACH_ACROSS + 1
_STEPS = np.indices((3, 3)).reshape(2, 9, 1) - 1


def likenesses(coat: Coat, others: Sequence[Coat]) -> list[float]:
    """How well the patterns agree, less what differing traits cost: 1 for the same picture."""
    if not others:
        return []
    correlations, differences = compare(coat, others)
    return np.clip(correlations - differences @ odds_model().trait_costs, 0, 1).tolist()  # type: ignore[no-any-return]


def likeness(one: Coat, other: Coat) -> float:
    return likenesses(one, [other])[0]


def compare(coat: Coat, others: Sequence[Coat]) -> tuple[Floats, Floats]:
    """The correlation of each other's pattern with this one, and how far their traits differ."""
    totals = path_totals(strip_products(coat.pattern, [other.pattern for other in others]))
    traits = np.array([other.traits for other in others])
    return best_totals(totals), mismatches(coat.traits, traits)


def slip(one: Coat, other: Coat) -> Floats:
    """How far apart the same markings lie, along and across her: root mean square, in backs."""
    shifts = best_shifts(path_totals(strip_products(one.pattern, [other.pattern])))
    distances: Floats = np.sqrt((shifts**2).mean(axis=(0, 1, 2))) * TO_FLANK / PIXELS_PER_BACK
    return distances


def strip_products(pattern: Floats, others: Sequence[Floats]) -> Floats:
    """Each strip of the others times `pattern` at each shift: (strips, down, across, paths).

    There is a path for the upper band of each of the others, then one for the lower band of each.
    """
    shifted, column = _at_every_shift(pattern.tobytes()), LAYERS * _HEIGHT
    strips = np.array(others).reshape(-1, LAYERS, BANDS, _HEIGHT, _STRIPS, STRIP)
    # Moving each pattern's values within itself is several times quicker than a full transpose.
    strips = strips.transpose(0, 4, 2, 5, 1, 3).reshape(-1, _STRIPS, BANDS, STRIP * column)
    products: Floats = shifted @ strips.transpose(1, 2, 3, 0)
    return products.transpose(0, 2, 1, 3).reshape(_STRIPS, _DOWNS, _ACROSSES, -1)


@lru_cache(maxsize=2)  # one coat is compared with several sets of others in turn
def _at_every_shift(values: bytes) -> Floats:
    """(strips, bands, shifts, values). It takes a pattern's bytes, which can be a cache's key."""
    pattern = np.frombuffer(values, np.float32).reshape(LAYERS, *PATTERN_SIZE[::-1])
    reach = [(0, 0), (REACH_DOWN, REACH_DOWN), (REACH_ACROSS, REACH_ACROSS)]
    windows = sliding_window_view(np.pad(pattern, reach), _HEIGHT, axis=1)
    # Column by column, so that a strip at any shift is one run of memory.
    rows = np.arange(BANDS)[:, None] * _HEIGHT + np.arange(_DOWNS)
    runs = windows.transpose(1, 2, 0, 3)[rows].reshape(BANDS, _DOWNS, -1)
    strips = sliding_window_view(runs, STRIP * LAYERS * _HEIGHT, axis=-1)[:, :, :: LAYERS * _HEIGHT]
    shifted = sliding_window_view(strips, _ACROSSES, axis=2)[:, :, ::STRIP]
    return shifted.transpose(2, 0, 1, 4, 3).reshape(_STRIPS, BANDS, _DOWNS * _ACROSSES, -1)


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


def best_totals(totals: Floats) -> Floats:
    best: Floats = totals[-1].max(axis=(0, 1)).reshape(BANDS, -1).sum(axis=0)
    return best
