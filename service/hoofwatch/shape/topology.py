"""The one outline that every cow is drawn with: a body and four legs that hide each other.

The cow faces right in the body frame: the origin is midway between sacrum and withers, the unit is
the distance between them, and y points down. Every polygon runs clockwise on the screen. A *shape*
is (119, 2): the 102 landmarks, then the 17 keypoints.
"""

import numpy as np

from hoofwatch.arrays import Bools, Floats, Ints, kernel
from hoofwatch.shape.skeleton import KEYPOINTS

# The seed from which training learns the mean cow (thesis 3.2), from the tail head forwards.
SEED_BODY = np.array(
    [
        *[(x, -0.02 - 0.008 * (1 - 4 * x**2)) for x in np.linspace(-0.6, 0.5, 12)],
        *[(0.6, -0.005), (0.72, 0.04), (0.84, 0.085), (0.96, 0.10), (1.03, 0.07)],
        *[(1.08, 0.04), (1.14, 0.11), (1.19, 0.22), (1.24, 0.34), (1.285, 0.43)],
        *[(1.26, 0.49), (1.18, 0.49), (1.09, 0.44), (1.0, 0.41)],
        *[(0.91, 0.41), (0.82, 0.48), (0.74, 0.57)],
        *[(0.66, 0.65), (0.55, 0.68), (0.42, 0.67), (0.28, 0.66)],
        *[(0.14, 0.68), (0.0, 0.68), (-0.14, 0.67), (-0.27, 0.67)],
        *[(-0.34, 0.74), (-0.44, 0.78), (-0.54, 0.75), (-0.61, 0.64)],
        *[(-0.67, 0.50), (-0.71, 0.37), (-0.73, 0.24), (-0.735, 0.12), (-0.69, 0.025)],
    ]
)
BODY = slice(0, 46)
BACK, HEAD = slice(0, 13), slice(17, 26)  # her crest lies between them, and her throat after
BELLY, UDDER, RUMP = slice(29, 37), slice(37, 41), slice(41, 46)
BACK_LINE = slice(1, 12)  # sacrum to withers

# A leg has a landmark on each side of its root, forearm or gaskin, knee, cannon, ankle, pastern
# and hoof: down the front edge and up the rear one.
STATIONS = 7
LEG_LANDMARKS = 2 * STATIONS
LEG_PARTS = tuple(slice(start, start + LEG_LANDMARKS) for start in range(46, 102, LEG_LANDMARKS))
PARTS = (BODY, *LEG_PARTS)  # then the legs in the order of `skeleton.LEGS`
NEAR_LEGS, FAR_LEGS = (1, 3), (0, 2)
LANDMARKS = slice(0, 102)
JOINTS = slice(102, 102 + len(KEYPOINTS))
PART_STARTS = np.array([*(part.start for part in PARTS), LANDMARKS.stop])

DENSITY = 3  # outline points for each landmark
_TENSION = 0.35  # below a Catmull-Rom spline's 0.5, which would overshoot at hooves and muzzle


def _closed_spline(landmarks: int) -> Floats:
    t = np.arange(DENSITY)[:, None] / DENSITY
    here = np.eye(landmarks)[:, None, :]
    before, after, beyond = (np.roll(here, shift, axis=2) for shift in (-1, 1, 2))
    rows: Floats = (
        (2 * t**3 - 3 * t**2 + 1) * here
        + (3 * t**2 - 2 * t**3) * after
        + _TENSION * (t**3 - 2 * t**2 + t) * (after - before)
        + _TENSION * (t**3 - t**2) * (beyond - here)
    )
    return rows.reshape(-1, landmarks)


_SPLINES = np.zeros((DENSITY * LANDMARKS.stop, LANDMARKS.stop))
for _part in PARTS:
    _SPLINES[DENSITY * _part.start : DENSITY * _part.stop, _part] = _closed_spline(
        _part.stop - _part.start
    )


def outline_of(shape: Floats) -> Floats:
    """A smooth outline (306, 2) through a shape's landmarks: every third point is one of them."""
    return _SPLINES @ shape[..., LANDMARKS, :]


def along_outline(landmarks: slice) -> slice:
    """The outline points from the first of these landmarks to the last."""
    return slice(DENSITY * landmarks.start, DENSITY * (landmarks.stop - 1) + 1)


def polygons_of(outline: Floats) -> list[Floats]:
    """Body and legs, whose union is the cow."""
    return np.split(outline, DENSITY * PART_STARTS[1:-1])


def normals_of(points: Floats) -> Floats:
    """Outward unit normals, for the landmarks or the outline of a cow that faces right."""
    return _normals(points, PART_STARTS * (len(points) // LANDMARKS.stop))


def hidden_landmarks(landmarks: Floats, margin: float) -> Bools:
    """Those within `margin` of being inside another part, where no silhouette edge can be."""
    return _inside_another_part(landmarks + margin * normals_of(landmarks), landmarks, PART_STARTS)


@kernel
def _normals(points: Floats, starts: Ints) -> Floats:
    normals = np.empty_like(points)
    for first, stop in zip(starts[:-1], starts[1:]):  # noqa: B905, RUF007
        for point in range(first, stop):
            before = point - 1 if point > first else stop - 1
            after = point + 1 if point + 1 < stop else first
            across, down = (
                points[after, 0] - points[before, 0],
                points[after, 1] - points[before, 1],
            )
            length = np.hypot(across, down) + 1e-9
            normals[point, 0], normals[point, 1] = down / length, -across / length
    return normals


@kernel
def _inside_another_part(probes: Floats, landmarks: Floats, starts: Ints) -> Bools:
    hidden = np.zeros(len(probes), np.bool_)
    for first, stop in zip(starts[:-1], starts[1:]):  # noqa: B905, RUF007
        for probe in range(len(probes)):
            if first <= probe < stop:
                continue
            x, y, inside = probes[probe, 0], probes[probe, 1], False
            x0, y0 = landmarks[stop - 1, 0], landmarks[stop - 1, 1]
            for corner in range(first, stop):
                x1, y1 = landmarks[corner, 0], landmarks[corner, 1]
                if (y0 <= y) != (y1 <= y) and x < x0 + (y - y0) / (y1 - y0) * (x1 - x0):
                    inside = not inside
                x0, y0 = x1, y1
            hidden[probe] |= inside
    return hidden
