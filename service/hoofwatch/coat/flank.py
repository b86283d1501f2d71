"""A cow's side, warped by her outline's landmarks onto the side of the mean cow."""

import cv2
import numpy as np

from hoofwatch.arrays import Floats, Image
from hoofwatch.coat.layout import ORIGIN, PIXELS_PER_BACK, SIZE
from hoofwatch.shape import topology
from hoofwatch.shape.view import View

STIFFNESS = 0.3  # landmarks slide along the outline, so the warp follows them only loosely


def _spline_weights() -> Floats:
    """Each pixel's place in a view is a fixed blend of the body's landmarks: (pixels, 46)."""
    places = (np.indices(SIZE[::-1])[::-1].reshape(2, -1).T + 0.5) / PIXELS_PER_BACK + ORIGIN
    count = len(topology.SEED_BODY)
    system = np.zeros((count + 3, count + 3))
    system[:count] = _thin_plate_terms(topology.SEED_BODY) + STIFFNESS * np.eye(count, count + 3)
    system[count:, :count] = system[:count, count:].T
    weights: Floats = _thin_plate_terms(places) @ np.linalg.inv(system)[:, :count]
    return weights.astype(np.float32)


def _thin_plate_terms(points: Floats) -> Floats:
    reach = np.linalg.norm(points[:, None] - topology.SEED_BODY, axis=-1)
    return np.column_stack([reach**2 * np.log(reach + 1e-12), np.ones(len(points)), points])


_WEIGHTS = _spline_weights()


def warp_flank(view: View) -> Image:
    """A BGR picture of `SIZE`, in which the same patch of coat is always in about one place."""
    return warp_body(view.bgr, view.landmarks[topology.BODY])


def warp_body(picture: Image, body: Floats) -> Image:
    back = np.linalg.norm(np.subtract(*body[topology.BACK_LINE][[0, -1]]))
    if (shrink := PIXELS_PER_BACK / back) < 0.75:
        picture = cv2.resize(picture, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
        body = body * shrink
    places = (_WEIGHTS @ (body - 0.5).astype(np.float32)).reshape(*SIZE[::-1], 2)
    return cv2.remap(picture, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
