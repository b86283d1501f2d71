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
from hoofwatch.evidence.maps import COW, MAP_STRIDE, Maps
from hoofwatch.shape import topology
from hoofwatch.shape.model import MODES, ShapeModel
from hoofwatch.shape.skeleton import REAR_LEGS
from hoofwatch.tracking import measurement

TILT, LOG_SCALE, ORIGIN = MODES, MODES + 1, slice(MODES + 2, MODES + 4)

# In back lengths. An error is how far a found edge or joint may be off: a smaller one pulls harder.
_EDGE_ERROR = np.full(topology.LANDMARKS.stop, 0.014)
_EDGE_ERROR[topology.BACK] = 0.005
_EDGE_ERROR[topology.HEAD] = _EDGE_ERROR[topology.UDDER] = 0.022
_JOINT_ERROR = np.tile([0.02, 0.03, 0.04], 4)  # of hoof, ankle and knee
_HIDING_MARGIN = 0.012  # this near to another part, an edge cannot be told from that part's
LEG_JOINTS = slice(topology.JOINTS.start, topology.JOINTS.start + REAR_LEGS.stop)
_FIRST_JOINT = LEG_JOINTS.start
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

    @property
    def placing(self) -> Floats:
        """(2, 3): the affine map from the body frame to the picture."""
        cos, sin = self.scale * math.cos(self.state[TILT]), self.scale * math.sin(self.state[TILT])
        return np.array([[cos, -sin, self.origin[0]], [sin, cos, self.origin[1]]])

    def in_body_frame(self, points: Floats) -> Floats:
        cos, sin = math.cos(self.state[TILT]), math.sin(self.state[TILT])
        upright: Floats = (points - self.origin) @ np.array([[cos, -sin], [sin, cos]])
        return upright / self.scale


@dataclass(frozen=True)
class Prior:
    """A Gaussian over a fit's state, and where her legs were found."""

    mean: Floats
    spread: Floats
    joints: Floats  # (12, 3): x, y, and how clear it is from 0 to 1


# From a fit, its outline, the outline's normals and the maps, to an offset along each normal.
EdgeFinder = Callable[[Fit, Floats, Floats, Maps], Floats]


def refine(fit: Fit, prior: Prior, maps: Maps, reaches: tuple[float, ...]) -> Fit:
    """Search once for each of `reaches`."""
    for reach in reaches:
        landmarks = fit.shape[topology.LANDMARKS]
        normals = topology.normals_of(landmarks)
        exits = measurement.nearest_exits(maps.logits[COW], landmarks, normals, reach * fit.scale)
        exits[topology.hidden_landmarks(landmarks, _HIDING_MARGIN * fit.scale)] = 1e9
        exits[maps.hides(landmarks + exits[:, None] * normals)] = 1e9
        fit = _moved(fit, prior, normals, exits, reach)
    return fit


def outline_on_edges(fit: Fit, maps: Maps, edge_finder: EdgeFinder | None) -> Floats:
    """The fit's outline, moved onto the edges that the finder sees. No keypoint depends on it."""
    outline = topology.outline_of(fit.shape)
    if edge_finder:
        normals = topology.normals_of(outline)
        offsets = edge_finder(fit, outline, normals, maps)
        outline += normals * np.where(offsets < 1e9, offsets, 0)[:, None]
    return outline


def seen_points(fit: Fit) -> Bools:
    """Self-occlusion: the outline's points that no other part of her hides."""
    hidden = topology.hidden_landmarks(fit.shape[topology.LANDMARKS], _HIDING_MARGIN * fit.scale)
    return ~hidden[_NEAREST_LANDMARK]


def path_offsets(
    fit: Fit, outline: Floats, normals: Floats, maps: Maps, coat_weight: float = _COAT_WEIGHT
) -> Floats:
    """How far along each normal the edge lies, by the cheapest path; huge where none is seen."""
    seen = seen_points(fit) & ~maps.hides(outline)
    seen[0] = True  # a collapsed fit can hide all of itself
    points, normals = outline[seen], normals[seen]
    colours = measurement.colour_profiles(maps.bgr, points, normals)
    region = measurement.profiles(
        maps.chances[COW], MAP_STRIDE, points, normals, measurement.OFFSETS
    )
    coat = measurement.coat_groups(colours[:, :, 0].copy())
    region += coat_weight * (measurement.coat_chances(colours, coat) - region)
    trellis = np.empty((len(seen), len(measurement.OFFSETS)))
    edges = measurement.edge_costs(colours)
    trellis[seen] = measurement.region_costs(region) + edges + _STRAY_COSTS
    # With no edge in reach the path would run to the trellis's side, and thin legs would fold.
    seen[seen.copy()] = measurement.crosses(region)
    offsets = measurement.path_offsets(trellis, seen, topology.DENSITY * topology.PART_STARTS)
    return np.where(seen, offsets, 1e9)


def _moved(fit: Fit, prior: Prior, normals: Floats, offsets: Floats, reach: float) -> Fit:
    """One Gauss-Newton step towards edges at `offsets` along the normals, and towards her legs."""
    rows = _constraints(
        fit.model.modes, fit.state, fit.shape, normals, offsets, prior.joints, reach
    )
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
    joints: Floats,
    reach: float,
) -> Floats:
    """A column for each edge and joint axis: how each part of the state moves it, and last how far
    it should move, all in units of its expected error."""
    scale = np.exp(state[LOG_SCALE])
    cos, sin = scale * np.cos(state[TILT]), scale * np.sin(state[TILT])
    columns = np.empty((len(state) + 1, len(offsets) + 2 * len(joints)))
    for column in range(columns.shape[1]):
        if column < len(offsets):
            point, offset, x, y = column, offsets[column], normals[column, 0], normals[column, 1]
            # An edge far from where it was expected may be some other edge, so it counts for less.
            discount = np.sqrt(1 + (offset / (0.4 * reach * scale)) ** 2)
            weight = (abs(offset) < scale) / (_EDGE_ERROR[point] * scale * discount)
        else:
            joint, y = divmod(column - len(offsets), 2)
            point, x = _FIRST_JOINT + joint, 1 - y
            offset = joints[joint, int(y)] - shape[point, int(y)]
            weight = joints[joint, 2] / (_JOINT_ERROR[joint] * scale)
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
