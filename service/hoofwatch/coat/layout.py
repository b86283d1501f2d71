"""The stored form of a flank: a small picture of the mean cow's side, wearing this cow's coat."""

import cv2
import numpy as np

from hoofwatch.arrays import Floats, Image

LAYOUT = 1  # stored with each picture; a release that changes the layout must convert the old one
PIXELS_PER_BACK = 64
ORIGIN = np.array([-0.8, -0.09])  # the body-frame position of the top left corner
SIZE = (136, 64)
OUTLINE = (
    (4, 13), (7, 7), (12, 4), (38, 4), (44, 3), (83, 4), (89, 5), (104, 11), (112, 12),
    (120, 8), (124, 12), (133, 33), (131, 37), (126, 37), (120, 33), (109, 32), (103, 36), (93, 47),
    (86, 49), (78, 48), (60, 49), (33, 48), (29, 53), (23, 55), (16, 53), (12, 46), (5, 29),
)  # fmt: skip

_JPEG_QUALITY = 90


def to_flank_pixels(points: Floats) -> Floats:
    pixels: Floats = (points - ORIGIN) * PIXELS_PER_BACK
    return pixels


def to_jpeg(flank: Image) -> bytes:
    return cv2.imencode(".jpg", flank, [cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY])[1].tobytes()


def from_jpeg(picture: bytes) -> Image:
    flank = cv2.imdecode(np.frombuffer(picture, np.uint8), cv2.IMREAD_COLOR)
    if flank is None:
        raise ValueError("a stored flank is not a JPEG")
    return flank
