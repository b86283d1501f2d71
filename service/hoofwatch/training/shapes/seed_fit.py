"""Puts a seed's landmarks on a silhouette's contour (Magee 2000, sections 3.2.1 and 3.2.2).

A *seed* is a clockwise polygon whose corners are the landmarks; its place and size do not matter.
The *fit score* (eq. 3.2) is the area between the fitted polygon and the contour, as a share of the
seed's area, plus the mean difference between the two polygons' sides, each in its own perimeters.
"""

from dataclasses import dataclass

import numpy as np

from hoofwatch.arrays import Floats, Ints, kernel
from hoofwatch.errors import InputError
from hoofwatch.training.shapes.polygon import area_of, side_lengths, sides_of

# The weight of the sides' difference. At eq. 3.2's 1, landmarks slide off their features.
STIFFNESS = 4.0
_STARTS = 128  # places round the contour at which the seed's first landmark is tried
_SEARCHES = 2  # a search holds the perimeter fixed, so that a move changes only two sides' costs


@dataclass(frozen=True)
class SeedFit:
    landmarks: Floats  # (corners, 2), on the contour
    score: float  # 0 is perfect


def fit_seed(seed: Floats, contour: Floats, stiffness: float = STIFFNESS) -> SeedFit:
    """`contour` is one of `polygon.contour_of`."""
    if area_of(seed) <= 0:
        raise InputError("a seed must enclose an area, and run clockwise on the screen")
    if len(contour) < 2 * len(seed):
        raise InputError(f"a contour of {len(contour)} points is too short for {len(seed)} corners")
    contour = np.ascontiguousarray(contour, np.float64)
    unit = unit_seed(seed)
    sides, area = sides_of(unit), area_of(unit) * stiffness
    shares = np.cumsum([0, *side_lengths(unit)[:-1]])
    # Every side gets at least one step of the contour.
    spread = np.round(shares * (len(contour) - len(seed))).astype(np.int64) + np.arange(len(seed))
    corners = _best_start(contour, spread, sides, area, max(1, len(contour) // _STARTS))
    for _ in range(_SEARCHES):
        _descend(contour, corners, sides, area)
    return SeedFit(contour[corners], stiffness * _score(contour, corners, sides, area))


def unit_seed(polygon: Floats) -> Floats:
    """Centred, and with a perimeter of 1."""
    unit: Floats = (polygon - polygon.mean(axis=0)) / side_lengths(polygon).sum()
    return unit.astype(np.float64)


@kernel
def _best_start(contour: Floats, spread: Ints, sides: Floats, area: float, step: int) -> Ints:
    best, lowest = spread.copy(), 1e30
    for start in range(0, len(contour), step):
        corners = (spread + start) % len(contour)
        score = _score(contour, corners, sides, area)
        if score < lowest:
            best, lowest = corners, score
    return best


@kernel
def _descend(contour: Floats, corners: Ints, sides: Floats, area: float) -> None:
    """Make the move that lowers the score most, until none does."""
    count, perimeter = len(corners), _perimeter(contour, corners)
    gains, places = np.zeros(count), corners.copy()
    stale = np.arange(count)
    while True:
        for corner in stale:
            gains[corner], places[corner] = _best_move(
                contour, corners, int(corner), sides, area, perimeter
            )
        moved = gains.argmax()
        if gains[moved] < 1e-12:
            return
        corners[moved] = places[moved]
        stale = (moved + np.arange(-1, 2)) % count


@kernel
def _best_move(
    contour: Floats, corners: Ints, corner: int, sides: Floats, area: float, perimeter: float
) -> tuple[float, int]:
    """The best of the five moves of fig. 3.11: what it gains, and where it leads."""
    before, here, after = corners[corner - 1], corners[corner], corners[(corner + 1) % len(corners)]
    places = (
        here,
        (here - 1) % len(contour),
        (here + 1) % len(contour),
        _compare(contour, before, here)[1],
        _compare(contour, here, after)[1],
        _compare(contour, before, after)[1],
    )
    costs = np.full(len(places), 1e30)
    for move, place in enumerate(places):
        if place != before and place != after:
            costs[move] = _side_cost(contour, before, place, corner - 1, sides, area, perimeter)
            costs[move] += _side_cost(contour, place, after, corner, sides, area, perimeter)
    return costs[0] - costs.min(), places[costs.argmin()]


@kernel
def _score(contour: Floats, corners: Ints, sides: Floats, area: float) -> float:
    score, perimeter = 0.0, _perimeter(contour, corners)
    for side in range(-1, len(corners) - 1):
        score += _side_cost(contour, corners[side], corners[side + 1], side, sides, area, perimeter)
    return score


@kernel
def _side_cost(
    contour: Floats, first: int, last: int, side: int, sides: Floats, area: float, perimeter: float
) -> float:
    across = (contour[last, 0] - contour[first, 0]) / perimeter - sides[side, 0]
    down = (contour[last, 1] - contour[first, 1]) / perimeter - sides[side, 1]
    between = _compare(contour, first, last)[0] / (area * perimeter**2)
    return float(between + np.sqrt(across**2 + down**2) / len(sides))


@kernel
def _compare(contour: Floats, first: int, last: int) -> tuple[float, int]:
    """The area between a section of the contour and its chord, and the point farthest from it."""
    x0, y0 = contour[first, 0], contour[first, 1]
    across, down = contour[last, 0] - x0, contour[last, 1] - y0
    length = np.sqrt(across**2 + down**2)
    across, down = (across / length, down / length) if length > 0 else (1.0, 0.0)
    area, along, aside, widest, farthest, point = 0.0, 0.0, 0.0, -1.0, first, first
    while point != last:
        point = point + 1 if point + 1 < len(contour) else 0
        x, y = contour[point, 0] - x0, contour[point, 1] - y0
        next_along, next_aside = x * across + y * down, abs(x * down - y * across)
        area += abs(next_along - along) * (aside + next_aside) / 2
        along, aside = next_along, next_aside
        if aside > widest:
            widest, farthest = aside, point
    return area, farthest


@kernel
def _perimeter(contour: Floats, corners: Ints) -> float:
    perimeter = 1e-9
    for side in range(len(corners)):
        first, last = corners[side - 1], corners[side]
        across, down = contour[last, 0] - contour[first, 0], contour[last, 1] - contour[first, 1]
        perimeter += np.sqrt(across**2 + down**2)
    return perimeter
