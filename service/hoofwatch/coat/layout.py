"""The stored form of a flank: a small picture of the mean cow's side, wearing this cow's coat.

Her four legs lie in a band beneath it, each straightened and on its side, with the hoof to the
right. Layout 1 had no such band.
"""

import cv2
import numpy as np

from hoofwatch.arrays import Floats, Image

LAYOUT = 2  # stored with each picture; `with_legs` converts the older one
PIXELS_PER_BACK = 64
ORIGIN = np.array([-0.8, -0.09])  # the body-frame position of the top left corner
BODY_SIZE, LEG_SIZE = (136, 64), (34, 16)
SIZE = (BODY_SIZE[0], BODY_SIZE[1] + LEG_SIZE[1])
OUTLINE = (
    (4, 13), (7, 7), (12, 4), (38, 4), (44, 3), (83, 4), (89, 5), (104, 11), (112, 12),
    (120, 8), (124, 12), (133, 33), (131, 37), (126, 37), (120, 33), (109, 32), (103, 36), (93, 47),
    (86, 49), (78, 48), (60, 49), (33, 48), (29, 53), (23, 55), (16, 53), (12, 46), (5, 29),
)  # fmt: skip

_JPEG_QUALITY = 90


def to_flank_pixels(points: Floats) -> Floats:
    pixels: Floats = (points - ORIGIN) * PIXELS_PER_BACK
    return pixels


def with_legs(flank: Image) -> Image:
    """A flank of `SIZE`. One of layout 1 gets a black band, in which no leg can be seen."""
    return cv2.copyMakeBorder(flank, 0, SIZE[1] - len(flank), 0, 0, cv2.BORDER_CONSTANT)


def to_jpeg(flank: Image) -> bytes:
    return cv2.imencode(".jpg", flank, [cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY])[1].tobytes()


def from_jpeg(picture: bytes) -> Image:
    flank = cv2.imdecode(np.frombuffer(picture, np.uint8), cv2.IMREAD_COLOR)
    if flank is None:
        raise ValueError("a stored flank is not a JPEG")
    return flank
