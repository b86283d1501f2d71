"""Learns where a fixed camera's rails and posts pass in front of the cows.

As cows walk by, each pixel of their bodies shows one part of a coat after another, and the mean of
those is a blur. A rail stays put: it stands out of that blur as a thin, sharp and steady line. No
picture of the empty lane is needed, and a camera that pans learns nothing.
"""

import cv2
import numpy as np

from hoofwatch.arrays import Floats, Image, kernel
from hoofwatch.evidence.maps import Crop
from hoofwatch.evidence.picture import Picture, Size, resample
from hoofwatch.shape.raster import bounds_of, mask_of

_WIDTH = 640  # pixels; a rail is then about three wide
_LEAST_LOOKS = 8  # at one pixel; with fewer, a patch of one coat can pass for a rail
_MEMORY_LOOKS = 40  # about four cows, so that a change of light or a moved gate is soon learned
_WIDEST = 0.12  # back lengths; a wider thing is left to the mapper
# A rail differs from the blur around it by these grey levels, and these deviations of its own.
_CONTRAST, _DEVIATIONS = 10, 1.5
_STEADIER = 0.5  # or it varies by less than this share of what the coats around it do
_LEAST_LENGTH = 0.2  # back lengths; a shorter mark is a speck


class Rails:
    def __init__(self, picture: Picture) -> None:
        self._size = picture.size_within(_WIDTH)
        self._zoom = np.divide(self._size, picture.size)
        self._seen = np.zeros((3, *self._size[::-1]), np.float32)  # looks, mean and variance
        self.hidden: Image | None = None  # 255 where something hides a cow

    def look(self, picture: Picture, body: Floats) -> None:
        """Take in the pixels inside a cow's body. She must have moved since the last look."""
        corners = np.reshape(bounds_of(body * self._zoom), (2, 2))
        (left, top), (right, bottom) = corners = np.clip(corners, 0, self._size).astype(int)
        if right > left and bottom > top:
            size = int(right - left), int(bottom - top)
            grey = resample(picture.y, tuple((corners / self._zoom).ravel().tolist()), size, 0)
            inside = mask_of([body * self._zoom - corners[0]], size)
            _add_look(self._seen[:, top:bottom, left:right], grey, inside)

    def learn(self, back: float) -> None:
        """Work out `hidden` from the looks so far. `back` is a cow's, in the picture's pixels."""
        known = self._seen[0] >= _LEAST_LOOKS
        if not known.any():
            return
        left, top, width, height = cv2.boundingRect(known.astype(np.uint8))
        part = np.s_[top : top + height, left : left + width]
        known, back = known[part], back * self._zoom[0]
        mean, deviation = self._seen[1][part], np.sqrt(self._seen[2][part])
        usual_mean, usual_deviation = (
            cv2.medianBlur(
                np.where(known, plane, plane[known].mean()).astype(np.uint8),
                2 * round(_WIDEST * back) + 1,
            )
            for plane in (mean, deviation)
        )
        stands_out = np.abs(mean - usual_mean) > _CONTRAST + _DEVIATIONS * deviation
        steady = deviation + _CONTRAST / 2 < _STEADIER * usual_deviation
        marks = ((stands_out | steady) & known).astype(np.uint8)
        _, labels, boxes, _ = cv2.connectedComponentsWithStats(marks)
        is_long = boxes[:, 2:4].max(axis=1) >= _LEAST_LENGTH * back
        hidden = np.zeros(self._size[::-1], np.uint8)
        hidden[part] = cv2.dilate(255 * marks * is_long[labels], np.ones((3, 3), np.uint8))
        self.hidden = hidden if hidden.any() else None

    def within(self, crop: Crop, size: Size) -> Image | None:
        """`hidden` for a crop of the picture."""
        if self.hidden is None:
            return None
        scaled = tuple((np.reshape(crop.box, (2, 2)) * self._zoom).ravel().tolist())
        return crop.upright(resample(self.hidden, scaled, size, 0))


@kernel
def _add_look(seen: Floats, grey: Image, inside: Image) -> None:
    for row, column in np.ndindex(grey.shape):
        if inside[row, column]:
            looks = seen[0, row, column] = min(seen[0, row, column] + 1, _MEMORY_LOOKS)
            change = grey[row, column] - seen[1, row, column]
            seen[1, row, column] += change / looks
            seen[2, row, column] += ((1 - 1 / looks) * change**2 - seen[2, row, column]) / looks
