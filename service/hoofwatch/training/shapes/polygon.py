"""A silhouette's contour, and its approximation by straight lines (Magee 2000, section 3.1.2).

A *contour* is (n, 2) evenly spaced points that run clockwise on the screen. A polygon on it is
given by its *corners*: indices into the contour, in the same order.
"""

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d

from hoofwatch.arrays import Bools, Floats, Ints
from hoofwatch.errors import InputError

CONTOUR_POINTS = 512
_ROUGHNESS = 2.0  # contour points over which curvature is smoothed
_FEWEST_CORNERS = 3


def contour_of(mask: Bools, points: int = CONTOUR_POINTS) -> Floats:
    """The outer edge of the mask's largest piece, through the centres of its last pixels."""
    pieces, _ = cv2.findContours(mask.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    if not any(map(cv2.contourArea, pieces)):
        raise InputError("the mask has no silhouette: it is empty, or only one pixel wide")
    return evenly_spaced(max(pieces, key=cv2.contourArea)[::-1, 0] + 0.5, points)


def evenly_spaced(polygon: Floats, points: int) -> Floats:
    """Points at equal steps around a polygon, from its first corner."""
    along = np.cumsum([0, *side_lengths(polygon)])
    steps = np.linspace(0, along[-1], points, endpoint=False)
    return np.column_stack(
        [np.interp(steps, along[:-1], axis, period=along[-1]) for axis in polygon.T]
    )


def sides_of(polygon: Floats) -> Floats:
    """The vector from each corner to the next."""
    return np.roll(polygon, -1, axis=-2) - polygon


def side_lengths(polygon: Floats) -> Floats:
    lengths: Floats = np.linalg.norm(sides_of(polygon), axis=-1)
    return lengths


def area_of(polygon: Floats) -> float:
    """Positive if the polygon runs clockwise on the screen."""
    return float(_cross(polygon, sides_of(polygon)).sum() / 2)


def approximate(contour: Floats, tolerance: float) -> Ints:
    """The corners of a polygon that stays within about `tolerance` of the contour."""
    corners = _with_extra_corners(contour, _curvature_peaks(contour), tolerance)
    while (flattest := _flattest_corner(contour[corners], tolerance)) is not None:
        corners = np.delete(corners, flattest)
        _adjust(contour, corners, (flattest - 1, flattest % len(corners)))
    return np.sort(corners)


def simplified(polygon: Floats, tolerance: float) -> Floats:
    """Without the corners that lie within `tolerance` of the line between their neighbours."""
    while (flattest := _flattest_corner(polygon, tolerance)) is not None:
        polygon = np.delete(polygon, flattest, axis=0)
    return polygon


def _curvature_peaks(contour: Floats) -> Ints:
    ahead = sides_of(gaussian_filter1d(contour, _ROUGHNESS, axis=0, mode="wrap"))
    behind = np.roll(ahead, 1, axis=0)
    turn = np.abs(np.arctan2(_cross(behind, ahead), (behind * ahead).sum(axis=1)))
    peaks = np.flatnonzero((turn > np.roll(turn, 1)) & (turn >= np.roll(turn, -1)))
    if len(peaks) >= _FEWEST_CORNERS:
        return peaks
    return np.arange(_FEWEST_CORNERS) * len(contour) // _FEWEST_CORNERS


def _with_extra_corners(contour: Floats, corners: Ints, tolerance: float) -> Ints:
    sides, done = list(zip(corners, np.roll(corners, -1), strict=True)), []
    while sides:
        first, last = sides.pop()
        deviations = _deviations(contour, first, last)
        if deviations.max() <= tolerance:
            done.append(first)
        else:
            farthest = (first + deviations.argmax()) % len(contour)
            sides += [(first, farthest), (farthest, last)]
    return np.sort(done)


def _flattest_corner(polygon: Floats, tolerance: float) -> int | None:
    gaps = _gaps(polygon, np.roll(polygon, 1, axis=0), np.roll(polygon, -1, axis=0))
    removable = len(polygon) > _FEWEST_CORNERS and gaps.min() < tolerance
    return int(gaps.argmin()) if removable else None


def _adjust(contour: Floats, corners: Ints, movable: tuple[int, int]) -> None:
    """Slide corners along the contour for as long as that brings their sides closer to it."""
    for corner in movable:
        before, after = corners[corner - 1], corners[(corner + 1) % len(corners)]
        while True:
            steps = (corners[corner] + np.array([0, -1, 1])) % len(contour)
            places = [place for place in steps if place not in (before, after)]
            errors = [
                _deviations(contour, before, place).sum() + _deviations(contour, place, after).sum()
                for place in places
            ]
            if np.argmin(errors) == 0:
                break
            corners[corner] = places[np.argmin(errors)]


def _deviations(contour: Floats, first: int, last: int) -> Floats:
    section = contour[(first + np.arange((last - first) % len(contour))) % len(contour)]
    return _gaps(section, contour[first], contour[last])


def _gaps(points: Floats, starts: Floats, ends: Floats) -> Floats:
    """Distances to line segments. To whole lines, the tip of a thin leg could seem to be flat."""
    chords, offsets = ends - starts, points - starts
    shares = (offsets * chords).sum(axis=-1) / ((chords**2).sum(axis=-1) + 1e-12)
    gaps: Floats = np.linalg.norm(offsets - shares.clip(0, 1)[:, None] * chords, axis=-1)
    return gaps


def _cross(first: Floats, second: Floats) -> Floats:
    return first[:, 0] * second[:, 1] - first[:, 1] * second[:, 0]
