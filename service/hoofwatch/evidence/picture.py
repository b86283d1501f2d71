"""A frame as decoders give it, converted to colour only where and at the size it is needed."""

from dataclasses import dataclass

import cv2
import numpy as np

from hoofwatch.arrays import Image

Box = tuple[float, float, float, float]  # left, top, right, bottom; pixel (0, 0) spans 0 to 1
Size = tuple[int, int]  # width, height

_NO_COLOUR = 128
_MID_GREY = 118
# BT.601, from studio-range Y, U, V and a constant to B, G, R.
_STUDIO_TO_BGR = np.array(
    [[1.164, 2.017, 0.0, -276.8], [1.164, -0.392, -0.813, 135.6], [1.164, 0.0, 1.596, -222.9]]
)
_FULL_TO_BGR = np.array(
    [[1.0, 1.772, 0.0, -226.8], [1.0, -0.344, -0.714, 135.4], [1.0, 0.0, 1.402, -179.5]]
)


@dataclass(frozen=True)
class Picture:
    """Upright 8-bit Y, U and V planes. U and V cover the same view as Y, at any resolution."""

    y: Image
    u: Image
    v: Image
    full_range: bool = False

    @classmethod
    def from_bgr(cls, bgr: Image) -> "Picture":
        y, v, u = cv2.split(cv2.cvtColor(bgr, cv2.COLOR_BGR2YCrCb))
        return cls(y, u, v, full_range=True)

    @property
    def size(self) -> Size:
        return self.y.shape[1], self.y.shape[0]

    def size_within(self, width: int) -> Size:
        """This picture's proportions in even numbers, no wider than `width`."""
        shrink = min(1.0, width / self.size[0])
        return max(2, int(self.size[0] * shrink / 2) * 2), max(
            2, int(self.size[1] * shrink / 2) * 2
        )

    def grey(self, size: Size) -> Image:
        return resample(self.y, (0, 0, *self.size), size, _MID_GREY)

    def bgr(self, size: Size | None = None, box: Box | None = None) -> Image:
        """The part inside `box`, resampled to `size`. What lies outside the picture is grey."""
        size, box = size or self.size, box or (0, 0, *self.size)
        across, down = self.u.shape[1] / self.size[0], self.u.shape[0] / self.size[1]
        colour_box = (box[0] * across, box[1] * down, box[2] * across, box[3] * down)
        grey = resample(self.y, box, size, _MID_GREY)
        if self.full_range or size[0] % 2 or size[1] % 2:
            colour = [resample(plane, colour_box, size, _NO_COLOUR) for plane in (self.u, self.v)]
            to_bgr = _FULL_TO_BGR if self.full_range else _STUDIO_TO_BGR
            return cv2.transform(cv2.merge([grey, *colour]), to_bgr)
        # With colour at half the size, as video has it, OpenCV converts several times as fast.
        half = size[0] // 2, size[1] // 2
        colour = [resample(plane, colour_box, half, _NO_COLOUR) for plane in (self.u, self.v)]
        stacked = np.concatenate([grey, *colour], axis=None).reshape(-1, size[0])
        return cv2.cvtColor(stacked, cv2.COLOR_YUV2BGR_I420)


def resample(image: Image, box: Box, size: Size, fill: float) -> Image:
    """Cut `box` out of an image and bring it to `size`, without aliasing."""
    height, width = image.shape[:2]
    left, top = min(max(0, int(box[0]) - 2), width - 1), min(max(0, int(box[1]) - 2), height - 1)
    part = image[top : max(top + 1, int(box[3]) + 4), left : max(left + 1, int(box[2]) + 4)]
    across, down = (box[2] - box[0]) / size[0], (box[3] - box[1]) / size[1]
    x, y = box[0] - left, box[1] - top
    # Halving has a fast path in OpenCV, which area averaging by other factors lacks.
    while min(across, down) >= 2 and min(part.shape[:2]) >= 2:
        rows, columns = part.shape[0] // 2, part.shape[1] // 2
        even = part[: 2 * rows, : 2 * columns]
        part = cv2.resize(even, (columns, rows), interpolation=cv2.INTER_AREA)
        across, down, x, y = across / 2, down / 2, x / 2, y / 2
    if (across, down, x, y) == (1, 1, 0, 0) and part.shape[1::-1] == size:
        return part.copy()
    to_source = np.array([[across, 0, x + across / 2 - 0.5], [0, down, y + down / 2 - 0.5]])
    inside = box[0] >= 0 and box[1] >= 0 and box[2] <= width and box[3] <= height
    return cv2.warpAffine(
        part,
        to_source,
        size,
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE if inside else cv2.BORDER_CONSTANT,
        borderValue=(fill,) * 4,
    )
