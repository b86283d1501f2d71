"""Finding the outline's edge along its normals (Smith and Lovell, section 2).

Points and distances are in a crop's pixels. A *trellis* has a column for each point of the outline
and a row for each offset along its normal.
"""

import numpy as np

from hoofwatch.arrays import Bools, Floats, Image, Ints, kernel
from hoofwatch.evidence.maps import MAP_STRIDE

OFFSETS = np.arange(-5, 5.01, 0.5)
_GRADIENT_UNIT = 12.0  # the change of grey level over a pixel that halves an edge's cost
_COLOUR_GAIN = 1.5
_COAT_SPREAD = 20.0  # the least spread of a colour group, in grey levels
_BEND_COST = 0.06  # for each squared row that the path moves between columns
_MAX_BEND = 3


@kernel
def _neighbours(x: float, y: float, width: int, height: int) -> tuple[int, float, float]:
    """The number of the pixel above and left of a point, and the way from it to the next ones."""
    x, y = min(max(x - 0.5, 0.0), width - 1.001), min(max(y - 0.5, 0.0), height - 1.001)
    return int(y) * width + int(x), x - int(x), y - int(y)


@kernel
def _blend(flat: Image, at: int, step: int, row_step: int, right: float, down: float) -> float:
    upper = flat[np.uint32(at)] * (1 - right) + flat[np.uint32(at + step)] * right
    at += row_step
    lower = flat[np.uint32(at)] * (1 - right) + flat[np.uint32(at + step)] * right
    return float(upper * (1 - down) + lower * down)


@kernel
def profiles(image: Floats, stride: float, points: Floats, normals: Floats, at: Floats) -> Floats:
    """A map's values (points, offsets) along each normal."""
    values, flat, width = np.empty((len(points), len(at))), image.ravel(), image.shape[1]
    for point in range(len(points)):
        for row in range(len(at)):
            x = points[point, 0] + at[row] * normals[point, 0]
            y = points[point, 1] + at[row] * normals[point, 1]
            cell, right, down = _neighbours(x / stride, y / stride, width, image.shape[0])
            values[point, row] = _blend(flat, cell, 1, width, right, down)
    return values


@kernel
def nearest_exits(logits: Floats, points: Floats, normals: Floats, reach: float) -> Floats:
    """The offset of the nearest place where each normal leaves the cow map; infinite if none does.

    An edge that a normal enters belongs to the far side of a leg, or to another leg.
    """
    at = np.arange(-reach, reach + 0.1, 1.5)
    values = profiles(logits, MAP_STRIDE, points, normals, at)
    exits = np.full(len(points), 1e9)
    for point in range(len(points)):
        for row in range(len(at) - 1):
            inner, outer = values[point, row], values[point, row + 1]
            if inner > 0 > outer:
                offset = at[row] + 1.5 * inner / (inner - outer)
                if abs(offset) < abs(exits[point]):
                    exits[point] = offset
    return exits


@kernel
def colour_profiles(bgr: Image, points: Floats, normals: Floats) -> Floats:
    """(3, points, offsets)"""
    colours, values, width = np.empty((3, len(points), len(OFFSETS))), bgr.ravel(), bgr.shape[1]
    for point in range(len(points)):
        for row in range(len(OFFSETS)):
            x = points[point, 0] + OFFSETS[row] * normals[point, 0]
            y = points[point, 1] + OFFSETS[row] * normals[point, 1]
            at = _neighbours(x, y, bgr.shape[1], bgr.shape[0])
            for channel in range(3):
                colours[channel, point, row] = _blend(
                    values, 3 * at[0] + channel, 3, 3 * width, at[1], at[2]
                )
    return colours


@kernel
def edge_costs(colours: Floats) -> Floats:
    """Equation 2: low on a gradient.

    Colour is the direction of the RGB vector. Its change is weighted by brightness, because in the
    dark that direction is noise.
    """
    _, points, rows = colours.shape
    costs = np.empty((points, rows))
    for point in range(points):
        for row in range(rows):
            before, after = max(row - 1, 0), min(row + 1, rows - 1)
            inner = 3 + colours[0, point, before] + colours[1, point, before]
            outer = 3 + colours[0, point, after] + colours[1, point, after]
            inner, outer = inner + colours[2, point, before], outer + colours[2, point, after]
            turn = 0.0
            for channel in range(3):
                first, second = colours[channel, point, before], colours[channel, point, after]
                turn += abs((first + 1) / inner - (second + 1) / outer)
            gradient = (abs(outer - inner) + _COLOUR_GAIN * turn * min(inner, outer)) / 3
            costs[point, row] = 1 / (1 + gradient / _GRADIENT_UNIT)
    return costs


@kernel
def coat_groups(colours: Floats) -> Floats:
    """The mean B, G, R and spread (2, 4) of the dark and the light among colours (3, n).

    Equation 4 takes a covariance's determinant over the mean to the sixth power. The first is zero
    on grey video and the second nearly so on a black coat, so the spread here is one number with a
    floor, and is not divided by the mean.
    """
    grey = colours.sum(axis=0)
    dark = grey <= (grey.min() + grey.max()) / 2
    groups = np.empty((2, 4))
    for group, members in enumerate((dark, ~dark if not dark.all() else dark)):
        variance = _COAT_SPREAD**2
        for channel in range(3):
            groups[group, channel] = colours[channel][members].mean()
            variance += colours[channel][members].var() / 3
        groups[group, 3] = np.sqrt(variance)
    return groups


@kernel
def coat_chances(colours: Floats, groups: Floats) -> Floats:
    """Region consistency: how well each sample fits either colour group, from 0 to 1."""
    chances = np.zeros(colours.shape[1:])
    for point, row in np.ndindex(chances.shape):
        for group in range(2):
            distance = 0.0
            for channel in range(3):
                distance += (colours[channel, point, row] - groups[group, channel]) ** 2
            likeness = 1 / (1 + distance / (6 * groups[group, 3] ** 2))
            chances[point, row] = max(chances[point, row], likeness)
    return chances


@kernel
def crosses(chances: Floats) -> Bools:
    """Whether each normal is clearly on the cow somewhere, and clearly off her somewhere else."""
    on, off = np.zeros(len(chances), np.bool_), np.zeros(len(chances), np.bool_)
    for point, row in np.ndindex(chances.shape):
        on[point] |= chances[point, row] > 0.6
        off[point] |= chances[point, row] < 0.4
    return on & off


@kernel
def region_costs(chances: Floats) -> Floats:
    """The length of normal on the wrong side of each possible edge, given the chances of cow."""
    costs = np.zeros_like(chances)
    step = OFFSETS[1] - OFFSETS[0]
    for point in range(len(chances)):
        for row in range(1, len(OFFSETS)):
            wrong = 1 - chances[point, row - 1] - chances[point, row]
            costs[point, row] = costs[point, row - 1] + wrong * step
    return costs


@kernel
def cheapest_path(trellis: Floats) -> tuple[Ints, float]:
    """The rows of the cheapest path across a trellis, and its cost for each column (eq. 1)."""
    columns, rows = trellis.shape
    totals = trellis.copy()
    came_from = np.empty((columns, rows), np.int64)
    for column in range(1, columns):
        for row in range(rows):
            least = 1e30
            for before in range(max(0, row - _MAX_BEND), min(rows, row + _MAX_BEND + 1)):
                total = totals[column - 1, before] + _BEND_COST * (row - before) ** 2
                if total < least:
                    least, came_from[column, row] = total, before
            totals[column, row] += least
    path = np.empty(columns, np.int64)
    path[-1] = np.argmin(totals[-1])
    for column in range(columns - 1, 0, -1):
        path[column - 1] = came_from[column, path[column]]
    return path, totals[-1].min() / columns


@kernel
def path_offsets(trellis: Floats, seen: Bools, starts: Ints) -> Floats:
    """Each part's cheapest path, as smoothed offsets. An unseen point is drawn to offset 0."""
    for point in np.flatnonzero(~seen):
        trellis[point] = 0.01 * OFFSETS**2
    offsets = np.empty(len(trellis))
    for first, stop in zip(starts[:-1], starts[1:]):  # noqa: B905, RUF007
        path = OFFSETS[cheapest_path(trellis[first:stop])[0]]
        offsets[first:stop] = (np.roll(path, 1) + 2 * path + np.roll(path, -1)) / 4
    return offsets
