"""A cow's side, warped by her outline's landmarks onto the side of the mean cow."""

import cv2
import numpy as np

from hoofwatch.arrays import Floats, Image
from hoofwatch.coat.layout import BODY_SIZE, LEG_SIZE, ORIGIN, PIXELS_PER_BACK
from hoofwatch.shape import topology
from hoofwatch.shape.view import View

STIFFNESS = 0.3  # landmarks slide along the outline, so the warp follows them only loosely

_PAINT_FROM = (11, 11)  # pixels of a view
_ALONG_LEG = np.linspace(0.8, 4.5, LEG_SIZE[0])  # in stations: from her forearm to her pastern
_ACROSS_LEG = (np.arange(LEG_SIZE[1]) + 0.5 - LEG_SIZE[1] / 2)[:, None, None]


def _spline_weights() -> Floats:
    """Each pixel's place in a view is a fixed blend of the body's landmarks: (pixels, 46)."""
    places = (np.indices(BODY_SIZE[::-1])[::-1].reshape(2, -1).T + 0.5) / PIXELS_PER_BACK + ORIGIN
    count = len(topology.SEED_BODY)
    system = np.zeros((count + 3, count + 3))
    system[:count] = _thin_plate_terms(topology.SEED_BODY) + STIFFNESS * np.eye(count, count + 3)
    system[count:, :count] = system[:count, count:].T
    weights: Floats = _thin_plate_terms(places) @ np.linalg.inv(system)[:, :count]
    return weights.astype(np.float32)


def _thin_plate_terms(points: Floats) -> Floats:
    reach = np.linalg.norm(points[:, None] - topology.SEED_BODY, axis=-1)
    return np.column_stack([reach**2 * np.log(reach + 1e-12), np.ones(len(points)), points])


BODY_WEIGHTS = _spline_weights()


def warp_flank(view: View) -> Image:
    """A BGR picture of `SIZE`, in which the same patch of coat is always in about one place."""
    picture = view.bgr if view.hidden is None else _painted_over(view.bgr, view.hidden)
    landmarks = view.landmarks
    shrink = PIXELS_PER_BACK / np.linalg.norm(np.subtract(*landmarks[topology.BACK_LINE][[0, -1]]))
    if shrink < 0.75:
        picture = cv2.resize(picture, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
        landmarks, shrink = landmarks * shrink, 1.0
    body = BODY_WEIGHTS @ landmarks[topology.BODY].astype(np.float32)
    legs = [_leg_places(landmarks[part], float(1 / shrink)) for part in topology.LEG_PARTS]
    places = np.vstack([body.reshape(*BODY_SIZE[::-1], 2), np.hstack(legs)], dtype=np.float32)
    return cv2.remap(picture, places - 0.5, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def _painted_over(picture: Image, hidden: Image) -> Image:
    """With the mean of their visible surroundings in place of the hidden pixels."""
    visible = (hidden == 0).astype(np.uint8)
    share = cv2.blur(visible.astype(np.float32), _PAINT_FROM)[..., None]
    nearby = cv2.blur(cv2.copyTo(picture, visible).astype(np.float32), _PAINT_FROM)
    paint = cv2.convertScaleAbs(nearby / np.maximum(share, 1e-3))
    # The middle of a wide post has no surroundings, and is left for `coat.markings` to see.
    return cv2.copyTo(paint, (1 - visible) * (share[..., 0] > 0.05), picture.copy())


def _leg_places(leg: Floats, pixel: float) -> Floats:
    """Where each pixel of a straightened leg lies in the view: (rows, columns, 2)."""
    middles = (leg[: topology.STATIONS] + leg[: topology.STATIONS - 1 : -1]) / 2
    centre = np.column_stack([np.interp(_ALONG_LEG, range(len(middles)), xy) for xy in middles.T])
    along = np.gradient(centre, axis=0)
    across = along[:, ::-1] * (1, -1) / (np.linalg.norm(along, axis=1, keepdims=True) + 1e-9)
    places: Floats = centre + _ACROSS_LEG * across * pixel
    return places
