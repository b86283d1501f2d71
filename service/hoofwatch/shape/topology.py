"""The one outline that every cow is drawn with: a body and four legs that hide each other.

The cow faces right in the body frame: the origin is midway between sacrum and withers, the unit is
the distance between them, and y points down. Every polygon runs clockwise on the screen. A *shape*
is (119, 2): the 102 landmarks, then the 17 keypoints.
"""

import numpy as np
from scipy.linalg import block_diag

from hoofwatch.arrays import Floats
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
BACK, CREST, HEAD, THROAT = slice(0, 13), slice(13, 17), slice(17, 26), slice(26, 29)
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


_SPLINES: Floats = block_diag(*(_closed_spline(part.stop - part.start) for part in PARTS))


def outline_of(shape: Floats) -> Floats:
    """A smooth outline (306, 2) through a shape's landmarks: every third point is one of them."""
    return _SPLINES @ shape[..., LANDMARKS, :]


def along_outline(landmarks: slice) -> slice:
    """The outline points from the first of these landmarks to the last."""
    return slice(DENSITY * landmarks.start, DENSITY * (landmarks.stop - 1) + 1)


def polygons_of(outline: Floats) -> list[Floats]:
    """Body and legs, whose union is the cow."""
    return np.split(outline, DENSITY * PART_STARTS[1:-1])
