"""The local search (Magee 2000, section 7.1.4): an Active Shape Model, then a cost path.

The particles can only choose among prototypes. This moves their best guess continuously until its
edges meet the evidence, held by a prior around that guess wherever the evidence is silent.
Everything is in a crop's pixels.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from hoofwatch.arrays import Bools, Floats, kernel
from hoofwatch.evidence.maps import COW, HOOF, MAP_STRIDE, Maps
from hoofwatch.shape import topology
from hoofwatch.shape.model import MODES, ShapeModel
from hoofwatch.shape.skeleton import HOOVES, KNEES
from hoofwatch.tracking import measurement

TILT, LOG_SCALE, ORIGIN = MODES, MODES + 1, slice(MODES + 2, MODES + 4)

# In back lengths. An error is how far a found edge or hoof may be off: a smaller one pulls harder.
_EDGE_ERROR = np.full(topology.LANDMARKS.stop, 0.014)
_EDGE_ERROR[topology.BACK] = 0.005
_EDGE_ERROR[topology.HEAD] = _EDGE_ERROR[topology.UDDER] = 0.022
_HOOF_ERROR, _HOOF_REACH = 0.02, 0.11  # a longer reach would take another leg's hoof
_LEG_REACH = 0.3  # the most that a leg may be drawn too short and still be mended
_HIDING_MARGIN = 0.012  # this near to another part, an edge cannot be told from that part's
_HOOF_POINTS, _KNEE_POINTS = topology.JOINTS.start + HOOVES, topology.JOINTS.start + KNEES
_NEAREST_LANDMARK = np.roll(np.repeat(np.arange(topology.LANDMARKS.stop), topology.DENSITY), -1)
_COAT_WEIGHT = 0.1  # against the cow map's 0.9
_STRAY_COSTS = 0.004 * measurement.OFFSETS**2  # keeps a path near the fit where edges are weak


class Fit:
    """A shape from the model, placed in a picture."""

    def __init__(self, model: ShapeModel, state: Floats) -> None:
        self.model = model
        self.state = state  # the coefficients, then TILT (radians, clockwise), LOG_SCALE, x and y
        self.coefficients, self.origin = state[:MODES], state[ORIGIN]
        self.scale = math.exp(state[LOG_SCALE])  # pixels in a back length
        self.unplaced, self.shape = _shapes(model.mean, model.flat_modes, state)

    def zoomed(self, zoom: float, shift: Floats) -> "Fit":
        state = self.state.copy()
        state[ORIGIN] = self.origin * zoom + shift
        state[LOG_SCALE] += math.log(zoom)
        return Fit(self.model, state)

    def in_body_frame(self, points: Floats) -> Floats:
        cos, sin = math.cos(self.state[TILT]), math.sin(self.state[TILT])
        upright: Floats = (points - self.origin) @ np.array([[cos, -sin], [sin, cos]])
        return upright / self.scale


@dataclass(frozen=True)
class Prior:
    """A Gaussian over a fit's state."""

    mean: Floats
    spread: Floats


# From a fit, its outline, the outline's normals and the maps, to an offset along each normal.
EdgeFinder = Callable[[Fit, Floats, Floats, Maps], Floats]


def refine(
    fit: Fit, prior: Prior, maps: Maps, reaches: tuple[float, ...], edge_finder: EdgeFinder
) -> tuple[Fit, Floats]:
    """Search once for each of `reaches`. Returns the fit, and an outline that hugs the edge."""
    for reach in reaches:
        landmarks = fit.shape[topology.LANDMARKS]
        normals = topology.normals_of(landmarks)
        exits = measurement.nearest_exits(maps.logits[COW], landmarks, normals, reach * fit.scale)
        exits[topology.hidden_landmarks(landmarks, _HIDING_MARGIN * fit.scale)] = 1e9
        fit = _moved(fit, prior, maps, normals, exits, reach)
    outline = topology.outline_of(fit.shape)
    normals = topology.normals_of(outline)
    offsets = edge_finder(fit, outline, normals, maps)
    outline = outline + normals * np.where(offsets < 1e9, offsets, 0)[:, None]
    every = slice(None, None, topology.DENSITY)
    normals = np.ascontiguousarray(normals[every])
    return _moved(fit, prior, maps, normals, offsets[every].copy(), 0.05), outline


def seen_points(fit: Fit) -> Bools:
    """Self-occlusion: the outline's points that no other part of her hides."""
    hidden = topology.hidden_landmarks(fit.shape[topology.LANDMARKS], _HIDING_MARGIN * fit.scale)
    return ~hidden[_NEAREST_LANDMARK]


def path_offsets(
    fit: Fit, outline: Floats, normals: Floats, maps: Maps, coat_weight: float = _COAT_WEIGHT
) -> Floats:
    """How far along each normal the edge lies, by the cheapest path; huge where none is seen."""
    seen = seen_points(fit)
    seen[0] = True  # a collapsed fit can hide all of itself
    points, normals = outline[seen], normals[seen]

    def along(image: Floats) -> Floats:
        return measurement.profiles(image, MAP_STRIDE, points, normals, measurement.OFFSETS)

    colours = measurement.colour_profiles(maps.bgr, points, normals)
    region = along(maps.chances[COW])
    coat = measurement.coat_groups(colours[:, :, 0].copy())
    region += coat_weight * (measurement.coat_chances(colours, coat) - region)
    trellis = np.empty((len(seen), len(measurement.OFFSETS)))
    edges = measurement.edge_costs(colours, along(maps.moving_edges))
    trellis[seen] = measurement.region_costs(region) + edges + _STRAY_COSTS
    # With no edge in reach the path would run to the trellis's side, and thin legs would fold.
    seen[seen.copy()] = measurement.crosses(region)
    offsets = measurement.path_offsets(trellis, seen, topology.DENSITY * topology.PART_STARTS)
    return np.where(seen, offsets, 1e9)


def _moved(
    fit: Fit, prior: Prior, maps: Maps, normals: Floats, offsets: Floats, reach: float
) -> Fit:
    """One Gauss-Newton step towards edges at `offsets` along the normals, and towards hooves."""
    hooves = _hoof_offsets(maps.chances, fit.shape, fit.scale)
    rows = _constraints(fit.model.modes, fit.state, fit.shape, normals, offsets, hooves, reach)
    return Fit(fit.model, _most_likely(rows, fit.state, prior.mean, prior.spread))


@kernel
def _shapes(mean: Floats, flat_modes: Floats, state: Floats) -> tuple[Floats, Floats]:
    unplaced = mean.copy()
    flat = unplaced.ravel()
    for mode in range(MODES):
        for value in range(len(flat)):
            flat[value] += state[mode] * flat_modes[mode, value]
    scale, placed = np.exp(state[LOG_SCALE]), np.empty_like(unplaced)
    cos, sin = scale * np.cos(state[TILT]), scale * np.sin(state[TILT])
    for point in range(len(mean)):
        placed[point, 0] = state[-2] + cos * unplaced[point, 0] - sin * unplaced[point, 1]
        placed[point, 1] = state[-1] + sin * unplaced[point, 0] + cos * unplaced[point, 1]
    return unplaced, placed


@kernel
def _constraints(
    modes: Floats,
    state: Floats,
    shape: Floats,
    normals: Floats,
    offsets: Floats,
    hooves: Floats,
    reach: float,
) -> Floats:
    """A column for each edge and hoof axis: how each part of the state moves it, and last how far
    it should move, all in units of its expected error."""
    scale = np.exp(state[LOG_SCALE])
    cos, sin = scale * np.cos(state[TILT]), scale * np.sin(state[TILT])
    columns = np.empty((len(state) + 1, len(offsets) + 8))
    for column in range(columns.shape[1]):
        if column < len(offsets):
            point, offset, x, y = column, offsets[column], normals[column, 0], normals[column, 1]
            # An edge far from where it was expected may be some other edge, so it counts for less.
            discount = np.sqrt(1 + (offset / (0.4 * reach * scale)) ** 2)
            weight = (abs(offset) < scale) / (_EDGE_ERROR[point] * scale * discount)
        else:
            hoof, y = divmod(column - len(offsets), 2)
            point, offset, x = _HOOF_POINTS[hoof], hooves[hoof, int(y)], 1 - y
            weight = hooves[hoof, 2] / (_HOOF_ERROR * scale)
        x, y = x * weight, y * weight
        along, down = cos * x + sin * y, cos * y - sin * x
        for mode in range(MODES):
            columns[mode, column] = along * modes[mode, point, 0] + down * modes[mode, point, 1]
        arm_x, arm_y = shape[point, 0] - state[-2], shape[point, 1] - state[-1]
        columns[TILT, column], columns[LOG_SCALE, column] = (
            y * arm_x - x * arm_y,
            x * arm_x + y * arm_y,
        )
        columns[-3, column], columns[-2, column], columns[-1, column] = x, y, offset * weight
    return columns


@kernel
def _most_likely(constraints: Floats, state: Floats, mean: Floats, spread: Floats) -> Floats:
    """Least squares with a prior, by Cholesky factors. The right-hand side is the last row."""
    size = len(state)
    lower = np.zeros((size + 1, size))
    for row in range(size + 1):
        for column in range(min(row + 1, size)):
            total = spread[column] ** -2 * (row == column)
            if row == size:
                total = (mean[column] - state[column]) / spread[column] ** 2
            for each in range(constraints.shape[1]):
                total += constraints[row, each] * constraints[column, each]
            for each in range(column):
                total -= lower[row, each] * lower[column, each]
            lower[row, column] = np.sqrt(total) if row == column else total / lower[column, column]
    change = lower[size]
    for row in range(size - 1, -1, -1):
        change[row] /= lower[row, row]
        for each in range(row):
            change[each] -= change[row] * lower[row, each]
    moved: Floats = state + change
    return moved


@kernel
def _hoof_offsets(chances: Floats, shape: Floats, scale: float) -> Floats:
    """For each hoof: x and y to the nearest centre of the hoof map, and how clear that is (0-1)."""
    _, height, width = chances.shape
    places, reach = _leg_ends(chances[COW], shape, scale), _HOOF_REACH * scale / MAP_STRIDE
    hooves = np.empty((4, 3))
    for hoof in range(4):
        x, y, mass, to_x, to_y = places[hoof, 0], places[hoof, 1], 1e-6, 0.0, 0.0
        for row in range(max(0, int(y - reach)), min(height, int(y + reach) + 1)):
            for column in range(max(0, int(x - reach)), min(width, int(x + reach) + 1)):
                across, down = column + 0.5 - x, row + 0.5 - y
                nearest = True
                for other in range(4):
                    rival = (column + 0.5 - places[other, 0]) ** 2
                    rival += (row + 0.5 - places[other, 1]) ** 2
                    nearest &= across**2 + down**2 <= rival + 2
                share = nearest * max(0.0, chances[HOOF, row, column] - 0.1)
                mass, to_x, to_y = mass + share, to_x + share * across, to_y + share * down
        hooves[hoof, 0] = (x + to_x / mass) * MAP_STRIDE - shape[_HOOF_POINTS[hoof], 0]
        hooves[hoof, 1] = (y + to_y / mass) * MAP_STRIDE - shape[_HOOF_POINTS[hoof], 1]
        too_short = y * MAP_STRIDE - shape[_HOOF_POINTS[hoof], 1] > 0.06 * scale
        hooves[hoof, 2] = max(min(mass / 5, 1.0), 0.5 * too_short)
    return hooves


@kernel
def _leg_ends(cow: Floats, shape: Floats, scale: float) -> Floats:
    """The hooves on the map, each slid down its leg for as long as the cow map goes on.

    A leg's edges say nothing about its length, so a fit could otherwise stay too short for ever.
    """
    ends = shape[_HOOF_POINTS] / MAP_STRIDE
    for leg in range(4):
        hoof, knee = shape[_HOOF_POINTS[leg]], shape[_KNEE_POINTS[leg]]
        slant = (hoof[0] - knee[0]) / max(hoof[1] - knee[1], 1.0)
        for _ in range(int(_LEG_REACH * scale / MAP_STRIDE) if abs(slant) < 1 else 0):
            column, row = int(ends[leg, 0] + slant), int(ends[leg, 1] + 1)
            if not (0 < column < cow.shape[1] - 1 and 0 <= row < cow.shape[0]):
                break
            left, middle, right = cow[row, column - 1], cow[row, column], cow[row, column + 1]
            if max(left, middle, right) <= 0.5:
                break
            ends[leg, 0] += slant + (right - left) / (left + middle + right)
            ends[leg, 1] += 1
    return ends
