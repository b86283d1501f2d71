"""Likelihood surfaces over where an outline lies, and their modes (Smith and Lovell, fig. 3)."""

from collections.abc import Callable, Sequence

import cv2
import numpy as np
from scipy import ndimage

from hoofwatch.arrays import Bools, Floats, Image
from hoofwatch.evaluation.studies.edge_measures import Edges, Hypothesis
from hoofwatch.evidence.maps import CROP_SIZE, crop_around
from hoofwatch.evidence.picture import resample
from hoofwatch.shape.raster import box_of
from hoofwatch.training.shapes.polygon import contour_of, sides_of

Measure = Callable[[Hypothesis], float]

SHIFTS = np.arange(-10, 10.1, 0.5)  # crop pixels, across and down
NEAR = 2.0  # crop pixels: about 1% of a cow's length
_POINTS = 300
_INTERIOR_STEP = 4
_NEIGHBOURS = np.ones((3, 3))


def true_hypothesis(bgr: Image, mask: Bools) -> Hypothesis:
    """The mask's own outline, in the crop that the tracker would take."""
    crop = crop_around(box_of(mask))
    inside = resample(mask.astype(np.uint8) * 255, crop, CROP_SIZE, 0) > 127
    smooth = ndimage.gaussian_filter1d(contour_of(inside, _POINTS), 1.0, axis=0, mode="wrap")
    along = sides_of(smooth) + np.roll(sides_of(smooth), 1, axis=0)
    normals = along[:, ::-1] * (1, -1) / (np.linalg.norm(along, axis=1, keepdims=True) + 1e-9)
    grid = np.argwhere(inside[::_INTERIOR_STEP, ::_INTERIOR_STEP])[:, ::-1]
    edges = Edges(cv2.GaussianBlur(resample(bgr, crop, CROP_SIZE, 128), (0, 0), 0.7))
    return Hypothesis(edges, smooth + 0.5 * normals, normals, grid * _INTERIOR_STEP + 0.5)


def surfaces(truth: Hypothesis, measures: Sequence[Measure]) -> Floats:
    """(measures, shifts down, shifts across)"""
    values = np.empty((len(measures), len(SHIFTS), len(SHIFTS)))
    for row, column in np.ndindex(values.shape[1:]):
        shift = SHIFTS[[column, row]]
        moved = Hypothesis(truth.edges, truth.points + shift, truth.normals, truth.interior + shift)
        values[:, row, column] = [measure(moved) for measure in measures]
    return values


def peaks(surface: Floats) -> Bools:
    """Places that no neighbour is above."""
    highest: Bools = surface == ndimage.maximum_filter(surface, footprint=_NEIGHBOURS)
    return highest


def count_modes(surface: Floats) -> int:
    """A level run of peaks is one mode."""
    return int(ndimage.label(peaks(surface), _NEIGHBOURS)[1])


def peak_error(surface: Floats) -> float:
    return float(_distances().flat[surface.argmax()])


def basin_share(surface: Floats) -> float:
    """The share of starting places from which steepest ascent ends near the truth."""
    places = np.arange(surface.size).reshape(surface.shape)
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(places, 1, "edge"), (3, 3))
    around = windows.reshape(surface.size, -1)
    uphill = around[places.ravel(), surface.flat[around].argmax(axis=1)]
    for _ in range(surface.size.bit_length()):
        uphill = uphill[uphill]
    return float(np.mean(_distances().flat[uphill] <= NEAR))


def _distances() -> Floats:
    distances: Floats = np.hypot(SHIFTS, SHIFTS[:, None])
    return distances
