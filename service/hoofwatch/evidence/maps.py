"""All the evidence about one cow in one frame, in a crop in which she faces right."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from hoofwatch.arrays import Bools, Floats, Image
from hoofwatch.evidence.picture import Box, Picture, resample

CROP_SIZE = (256, 160)
MAP_STRIDE = 2  # crop pixels for each pixel of a map
MAP_SIZE = (CROP_SIZE[0] // MAP_STRIDE, CROP_SIZE[1] // MAP_STRIDE)
COW, NEAR, HOOF = range(3)
_MARGIN = 1.25  # a crop is this many times her length
# Prototypes miss a real leg by about a pixel of the map, and the blur forgives that (thesis 7.1.1).
_BLUR = 1.1


def crop_around(cow: Box) -> Box:
    """The box of a crop's proportions that holds a cow with a margin."""
    left, top, right, bottom = cow
    proportions = CROP_SIZE[0] / CROP_SIZE[1]
    width = _MARGIN * max(right - left, (bottom - top) * proportions)
    x, y, height = (left + right) / 2, (top + bottom) / 2, width / proportions
    return x - width / 2, y - height / 2, x + width / 2, y + height / 2


@dataclass(frozen=True)
class Crop:
    """The part of a picture around one cow, mirrored if need be so that she faces right."""

    picture: Picture
    box: Box
    way: int  # 1 if she faces right in the picture, and -1 if left
    lean: float = 0.0  # each row is moved forwards by this much of its distance below the middle

    @cached_property
    def bgr(self) -> Image:
        return self.upright(self.picture.bgr(CROP_SIZE, self.box))

    def upright(self, cut: Image) -> Image:
        """Mirror and shear any image of this crop's box."""
        cut, (height, width) = cut if self.way == 1 else cv2.flip(cut, 1), cut.shape[:2]
        if not self.lean:
            return cut
        shear = np.array([[1, self.lean, -self.lean * (height - 1) / 2], [0, 1, 0]])
        return cv2.warpAffine(cut, shear, (width, height), borderMode=cv2.BORDER_REPLICATE)

    def over_picture(self, logits: Floats) -> Floats:
        """Maps of this crop, spread over the whole picture. Beyond the crop they say no."""
        zoom = MAP_SIZE[0] / (self.box[2] - self.box[0])
        whole = tuple(((np.array([(0, 0), self.picture.size]) - self.box[:2]) * zoom).ravel())
        planes = np.ascontiguousarray(logits[:, :, :: self.way])
        return np.array([resample(plane, whole, self.picture.size, -9) for plane in planes])


@dataclass(frozen=True)
class Maps:
    bgr: Image  # (160, 256, 3)
    # The network's log-odds (3, 80, 128) of: this cow, even behind a rail; near leg and not far
    # leg; hoof. Zero, which says nothing, outside the picture.
    logits: Floats
    hidden: Image | None = None  # (80, 128): over 127 where a rail or post hides her

    @cached_property
    def chances(self) -> Floats:
        chances: Floats = 0.5 + 0.5 * np.tanh(0.5 * self.logits)
        chances[HOOF] *= self.logits[HOOF] != 0
        return chances

    @cached_property
    def blurred(self) -> Image:
        """(80, 128, 3), by COW, NEAR and HOOF. The first two run from -1 to 1."""
        cow, near, hoof = self.chances
        merged = cv2.merge([2 * cow - 1, (2 * near - 1) * cow, hoof])
        blurred: Image = cv2.GaussianBlur(merged, (5, 5), _BLUR)
        return blurred

    def hides(self, points: Floats) -> Bools:
        """Whether a rail or post covers each of some points of the crop."""
        if self.hidden is None:
            return np.zeros(len(points), np.bool_)
        x, y = np.clip(points / MAP_STRIDE, 0, np.subtract(MAP_SIZE, 1)).astype(int).T
        covered: Bools = self.hidden[y, x] > 127
        return covered
