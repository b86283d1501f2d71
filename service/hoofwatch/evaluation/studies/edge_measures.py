"""Three ways to score an outline against a picture's edges, and two to score its inside (Smith and
Lovell, section 2). Each gives a log-likelihood for one point of the outline, in a crop's pixels.
"""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from scipy.ndimage import distance_transform_edt

from hoofwatch.arrays import Bools, Floats, Image
from hoofwatch.evidence.maps import Maps
from hoofwatch.tracking import measurement
from hoofwatch.tracking.measurement import OFFSETS
from hoofwatch.tracking.refine import Fit, seen_points

EDGE_SHARE = 0.12  # of a crop's pixels count as edges; the paper picks its threshold by hand
NOT_FOUND = 1e9
_MISSED = 0.25  # the paper's non-detection rate
_SPREAD = 3.0  # pixels; the paper's 7 is for a larger picture
_STRAY_COST = 0.004  # for each squared pixel between the path and the outline
_STRIDE = OFFSETS[1] - OFFSETS[0]
_HERE = np.zeros(1)


@dataclass(frozen=True)
class Edges:
    """A crop's edge pixels, at the trellis's resolution, from the cost that paths use (eq. 2)."""

    bgr: Image

    @cached_property
    def marked(self) -> Bools:
        fine = cv2.resize(self.bgr.astype(float), None, fx=1 / _STRIDE, fy=1 / _STRIDE)
        across, down = (_gradient(fine.transpose(axes)) for axes in ((2, 0, 1), (2, 1, 0)))
        gradient = np.hypot(across, down.T)
        marked: Bools = gradient > np.quantile(gradient, 1 - EDGE_SHARE)
        return marked

    @cached_property
    def _to_nearest(self) -> Floats:
        """(2, rows, columns): the x and y from each place to the nearest edge pixel."""
        nearest = distance_transform_edt(~self.marked, return_distances=False, return_indices=True)
        steps: Floats = _STRIDE * (nearest - np.indices(self.marked.shape))[::-1]
        return steps

    def along_normals(self, points: Floats, normals: Floats) -> Floats:
        """Line search: the offset of the nearest edge pixel on each normal, or NOT_FOUND."""
        crossed = self._at(points[:, None] + OFFSETS[:, None] * normals[:, None], self.marked)
        nearest = np.where(crossed, np.abs(OFFSETS), NOT_FOUND).argmin(axis=1)
        return np.where(crossed.any(axis=1), OFFSETS[nearest], NOT_FOUND)

    def to_nearest(self, points: Floats) -> Floats:
        """Nearest edge: the vector from each point to an edge pixel, in any direction."""
        return self._at(points, self._to_nearest).T

    def _at(self, points: Floats, image: Image) -> Image:
        x, y = np.moveaxis((points / _STRIDE).astype(int), -1, 0)
        return image[..., y.clip(0, image.shape[-2] - 1), x.clip(0, image.shape[-1] - 1)]


@dataclass(frozen=True)
class Hypothesis:
    edges: Edges
    points: Floats  # (n, 2), in order round the outline
    normals: Floats  # outwards
    interior: Floats  # (m, 2): places all over the inside

    @cached_property
    def colours(self) -> Floats:
        return measurement.colour_profiles(self.edges.bgr, self.points, self.normals)


def line_search(guess: Hypothesis) -> float:
    return _robust(guess.edges.along_normals(guess.points, guess.normals))


def nearest_edge(guess: Hypothesis) -> float:
    return _robust(np.linalg.norm(guess.edges.to_nearest(guess.points), axis=1))


def cost_path(guess: Hypothesis) -> float:
    """Equation 1, with costs that rise away from the outline."""
    costs = measurement.edge_costs(guess.colours)
    return -measurement.cheapest_path(costs + _STRAY_COST * OFFSETS**2)[1]


def printed_region(guess: Hypothesis) -> float:
    """Equation 4 as it stands, for the dark and the light halves of the range of grey."""
    planes = np.moveaxis(guess.edges.bgr, -1, 0)
    inside = guess.interior
    colours = np.hstack([measurement.profiles(each, 1.0, inside, inside, _HERE) for each in planes])
    grey = colours.sum(axis=1)
    dark = grey <= (grey.min() + grey.max()) / 2
    groups = [colours[members] for members in (dark, ~dark) if members.sum() > 1]
    volumes = np.sqrt(np.abs([np.linalg.det(np.cov(group.T)) for group in groups]))
    brightness = np.linalg.norm([group.mean(axis=0) for group in groups], axis=1)
    return -float((volumes / np.maximum(brightness, 1) ** 3).sum())


def coat_region(guess: Hypothesis) -> float:
    """Hoofwatch's form: how much of each normal is unlike the coat inside, or like it outside."""
    groups = measurement.coat_groups(guess.colours[:, :, 0].copy())
    chances = measurement.coat_chances(guess.colours, groups)
    return -float(np.where(OFFSETS < 0, 1 - chances, chances)[:, OFFSETS != 0].mean())


def by_line_search(fit: Fit, outline: Floats, normals: Floats, maps: Maps) -> Floats:
    """In the place of `refine.path_offsets`."""
    return np.where(seen_points(fit), Edges(maps.bgr).along_normals(outline, normals), NOT_FOUND)


def by_nearest_edge(fit: Fit, outline: Floats, normals: Floats, maps: Maps) -> Floats:
    """In the place of `refine.path_offsets`."""
    steps = Edges(maps.bgr).to_nearest(outline)
    found = seen_points(fit) & (np.linalg.norm(steps, axis=1) <= OFFSETS[-1])
    return np.where(found, (steps * normals).sum(axis=1), NOT_FOUND)


def _robust(distances: Floats) -> float:
    """A Gaussian on a floor. Leclerc's function and the Poisson clutter model both come to this."""
    return float(np.log(_MISSED + (1 - _MISSED) * np.exp(-0.5 * (distances / _SPREAD) ** 2)).mean())


def _gradient(planes: Image) -> Floats:
    return 1 / measurement.edge_costs(np.ascontiguousarray(planes)) - 1
