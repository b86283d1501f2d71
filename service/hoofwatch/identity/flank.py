"""A cow's side, warped by her outline's landmarks onto the side of the mean cow."""

import cv2
import numpy as np
from scipy.interpolate import RBFInterpolator

from hoofwatch.arrays import Floats, Image
from hoofwatch.shape import topology
from hoofwatch.shape.view import View

LAYOUT = 1  # stored with each picture; a release that changes the layout must convert the old one
PIXELS_PER_BACK = 64
ORIGIN = np.array([-0.8, -0.09])  # the body-frame position of the top left corner
SIZE = (136, 64)

_STIFFNESS = 0.3  # landmarks slide along the outline, so the warp follows them only loosely
_JPEG_QUALITY = 90


def to_flank_pixels(points: Floats) -> Floats:
    pixels: Floats = (points - ORIGIN) * PIXELS_PER_BACK
    return pixels


def _spline_weights() -> Floats:
    """Each pixel's place in a view is a fixed blend of the body's landmarks: (pixels, 46)."""
    places = (np.indices(SIZE[::-1])[::-1].reshape(2, -1).T + 0.5) / PIXELS_PER_BACK + ORIGIN
    blend = np.eye(len(topology.SEED_BODY))
    weights: Floats = RBFInterpolator(topology.SEED_BODY, blend, smoothing=_STIFFNESS)(places)
    return weights.astype(np.float32)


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


def to_jpeg(flank: Image) -> bytes:
    return cv2.imencode(".jpg", flank, [cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY])[1].tobytes()


def from_jpeg(picture: bytes) -> Image:
    flank = cv2.imdecode(np.frombuffer(picture, np.uint8), cv2.IMREAD_COLOR)
    if flank is None:
        raise ValueError("a stored flank is not a JPEG")
    return flank
