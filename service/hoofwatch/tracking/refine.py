"""The local search (Magee 2000, section 7.1.4): an Active Shape Model, then a cost path.

The particles can only choose among prototypes. This moves their best guess continuously until its
edges meet the evidence, held by a prior around that guess wherever the evidence is silent.
Everything is in a crop's pixels.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from hoofwatch.arrays import Bools, Floats, kernel
from hoofwatch.evidence.maps import COW, HOOF, MAP_STRIDE, Maps
from hoofwatch.shape import topology
from hoofwatch.shape.model import ShapeModel
from hoofwatch.shape.skeleton import HOOVES
from hoofwatch.tracking import measurement
from hoofwatch.tracking.cues import Cues

# Lengths are in back lengths.
_EDGE_ERROR = np.full(topology.LANDMARKS.stop, 0.014)
_EDGE_ERROR[topology.BACK] = 0.005
_EDGE_ERROR[topology.HEAD] = _EDGE_ERROR[topology.UDDER] = 0.022
_HOOF_ERROR, _HOOF_REACH = 0.02, 0.11
_HIDING_MARGIN = 0.012
_HOOF_POINTS = topology.JOINTS.start + HOOVES
_NEAREST_LANDMARK = np.roll(np.repeat(np.arange(topology.LANDMARKS.stop), topology.DENSITY), -1)
_MAP_WEIGHT, _COAT_WEIGHT, _GRADIENT_WEIGHT, _STRAY_WEIGHT = 1.0, 0.1, 1.0, 0.004


@dataclass(frozen=True)
class Fit:
    """A shape from the model, placed in a picture."""

    model: ShapeModel
    coefficients: Floats
    origin: Floats  # (2,)
    scale: float  # pixels in a back length
    tilt: float  # radians, clockwise

    @cached_property
    def rotation(self) -> Floats:
        cos, sin = np.cos(self.tilt), np.sin(self.tilt)
        return np.array([[cos, sin], [-sin, cos]])

    @cached_property
    def unplaced(self) -> Floats:
        return self.model.shape(self.coefficients)

    @cached_property
    def shape(self) -> Floats:
        shape: Floats = self.unplaced @ (self.scale * self.rotation) + self.origin
        return shape

    def zoomed(self, zoom: float, shift: Floats) -> "Fit":
        return replace(self, origin=self.origin * zoom + shift, scale=self.scale * zoom)


@dataclass(frozen=True)
class Prior:
    """A Gaussian over the coefficients, then the tilt, then the logarithm of the scale."""

    mean: Floats
    spread: Floats


def refine(
    fit: Fit, prior: Prior, maps: Maps, reaches: tuple[float, ...], cues: Cues
) -> tuple[Fit, Floats]:
    """Search once for each of `reaches`. Returns the fit, and an outline that hugs the edge."""
    for reach in reaches if cues.cow_map else ():
        landmarks = fit.shape[topology.LANDMARKS]
        normals = topology.normals_of(landmarks)
        exits = measurement.nearest_exits(maps.logits[COW], landmarks, normals, reach * fit.scale)
        exits[topology.hidden_landmarks(landmarks, _HIDING_MARGIN * fit.scale)] = 1e9
        fit = _moved(fit, prior, maps, normals, exits, reach)
    outline = topology.outline_of(fit.shape)
    if not cues.cost_paths:
        return fit, outline
    normals = topology.normals_of(outline)
    offsets = (cues.edge_finder or path_offsets)(fit, outline, normals, maps, cues)
    outline = outline + normals * np.where(offsets < 1e9, offsets, 0)[:, None]
    every = slice(None, None, topology.DENSITY)
    normals = np.ascontiguousarray(normals[every])
    return _moved(fit, prior, maps, normals, offsets[every].copy(), 0.05), outline


def seen_points(fit: Fit) -> Bools:
    """Self-occlusion: the outline's points that no other part of her hides."""
    hidden = topology.hidden_landmarks(fit.shape[topology.LANDMARKS], _HIDING_MARGIN * fit.scale)
    return ~hidden[_NEAREST_LANDMARK]


def path_offsets(fit: Fit, outline: Floats, normals: Floats, maps: Maps, cues: Cues) -> Floats:
    """How far along each normal the edge lies, by the cheapest path; huge where none can be seen."""

    def along(image: Floats) -> Floats:
        return measurement.profiles(image, MAP_STRIDE, outline, normals, measurement.OFFSETS)

    seen = seen_points(fit)
    colours = measurement.colour_profiles(maps.bgr, outline, normals)
    coat = measurement.coat_groups(colours[:, : topology.DENSITY * topology.BODY.stop, 0].copy())
    region = along(maps.chances[COW])
    if cues.coat_groups:
        region += _COAT_WEIGHT * (measurement.coat_chances(colours, coat) - region)
    if cues.cow_map:
        # With no edge in reach the path would run to the trellis's side, and thin legs would fold.
        seen &= (region.max(axis=1) > 0.6) & (region.min(axis=1) < 0.4)
    trellis = _MAP_WEIGHT * measurement.region_costs(region)
    trellis += _GRADIENT_WEIGHT * measurement.edge_costs(colours, along(maps.moving_edges))
    trellis += _STRAY_WEIGHT * measurement.OFFSETS**2
    offsets = measurement.path_offsets(trellis, seen, topology.DENSITY * topology.PART_STARTS)
    return np.where(seen, offsets, 1e9)


def _moved(
    fit: Fit, prior: Prior, maps: Maps, normals: Floats, offsets: Floats, reach: float
) -> Fit:
    """One Gauss-Newton step towards edges at `offsets` along the normals, and towards hooves."""
    to_hooves, found = _hoof_offsets(maps.chances[HOOF], fit.shape[_HOOF_POINTS], fit.scale)
    offsets = offsets / fit.scale
    # An edge far from where it was expected may be some other edge, so it counts for less.
    edge_weights = (np.abs(offsets) < 1) / (_EDGE_ERROR * np.hypot(1, offsets / (0.4 * reach)))
    weights = np.concatenate([edge_weights, np.repeat(found / _HOOF_ERROR, 2)])
    rows = _jacobian(
        fit.model.modes,
        fit.unplaced,
        np.concatenate([np.arange(len(offsets)), np.repeat(_HOOF_POINTS, 2)]),
        np.concatenate([normals, np.tile(np.eye(2), (4, 1))]) @ fit.rotation.T * weights[:, None],
    )
    wanted = np.concatenate([offsets, to_hooves.ravel() / fit.scale]) * weights
    now = np.concatenate([fit.coefficients, [fit.tilt, np.log(fit.scale)]])
    stiffness = np.concatenate([prior.spread**-2, [100.0, 100.0]])
    pull = stiffness * np.concatenate([prior.mean - now, [0, 0]])
    change = np.linalg.solve(rows.T @ rows + np.diag(stiffness), rows.T @ wanted + pull)
    return Fit(
        fit.model,
        fit.coefficients + change[:-4],
        fit.origin + fit.scale * change[-2:] @ fit.rotation,
        fit.scale * float(np.exp(change[-3])),
        fit.tilt + float(change[-4]),
    )


@kernel
def _jacobian(modes: Floats, shape: Floats, points: Floats, directions: Floats) -> Floats:
    """How far each point moves in its direction for each mode, tilt, scale, x and y."""
    rows = np.empty((len(points), len(modes) + 4))
    for row, point in enumerate(points):
        across, down = directions[row, 0], directions[row, 1]
        for mode in range(len(modes)):
            rows[row, mode] = across * modes[mode, point, 0] + down * modes[mode, point, 1]
        rows[row, -4] = down * shape[point, 0] - across * shape[point, 1]
        rows[row, -3] = across * shape[point, 0] + down * shape[point, 1]
        rows[row, -2], rows[row, -1] = across, down
    return rows


@kernel
def _hoof_offsets(chances: Floats, hooves: Floats, scale: float) -> tuple[Floats, Floats]:
    """From each hoof to the centre of the hoof map nearest to it, and how clear that is (0 to 1)."""
    offsets, masses = np.zeros((4, 2)), np.zeros(4)
    places, reach = hooves / MAP_STRIDE, _HOOF_REACH * scale / MAP_STRIDE
    for hoof in range(4):
        x, y = places[hoof]
        for row in range(max(0, int(y - reach)), min(chances.shape[0], int(y + reach) + 1)):
            for column in range(max(0, int(x - reach)), min(chances.shape[1], int(x + reach) + 1)):
                across, down = column + 0.5 - x, row + 0.5 - y
                nearest = True
                for other in range(4):
                    rival = (column + 0.5 - places[other, 0]) ** 2
                    rival += (row + 0.5 - places[other, 1]) ** 2
                    nearest &= across**2 + down**2 <= rival + 2
                mass = nearest * max(0.0, chances[row, column] - 0.1)
                masses[hoof] += mass
                offsets[hoof, 0] += mass * across * MAP_STRIDE
                offsets[hoof, 1] += mass * down * MAP_STRIDE
        offsets[hoof] /= masses[hoof] + 1e-6
    return offsets, np.minimum(masses / 5, 1.0)
