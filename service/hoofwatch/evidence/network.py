"""The two small networks: one finds the cows in a whole picture, and one maps a cow in a crop."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import onnxruntime

from hoofwatch.arrays import Floats, Image
from hoofwatch.errors import InputError
from hoofwatch.evidence.maps import Crop
from hoofwatch.evidence.picture import Box, Picture, Size

FINDER_FILE, MAPPER_FILE = "finder.onnx", "mapper.onnx"
FINDER_SIZE = (288, 160)  # for a 16:9 picture; others get the same area
FINDER_STRIDE = 16
FINDER_UNIT = 64  # pixels, for the offsets and sizes of boxes
_SIDE_STEP = 32  # the finder takes only pictures whose sides are multiples of this
_MIN_CONFIDENCE = 0.3  # too little to start a track, but enough to find a lost cow again
_SAME_COW = 0.55  # overlap of two boxes; lower would merge cows who walk abreast


@dataclass(frozen=True)
class Detection:
    box: Box  # the whole cow, which may reach beyond the picture
    confidence: float
    rightwards: float  # the chance that she faces right


Finder = Callable[[Picture], list[Detection]]
Mapper = Callable[[Crop], Floats]  # gives `Maps.logits`


def open_session(path: Path) -> onnxruntime.InferenceSession:
    """On one thread."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    try:
        return onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
    except Exception as error:  # ONNX Runtime's errors share no other base
        raise InputError(f"{path}: missing, or not an ONNX model") from error


class Network:
    """From a BGR picture to maps (channels, height, width)."""

    def __init__(self, path: Path) -> None:
        self._session = open_session(path)

    def __call__(self, bgr: Image) -> Floats:
        maps: Floats = self._session.run(None, as_input(bgr))[0][0]
        return maps


def as_input(bgr: Image) -> dict[str, Image]:
    return {"bgra": cv2.cvtColor(bgr, cv2.COLOR_BGR2BGRA)[None]}


def map_cow(mapper: Network, crop: Crop) -> Floats:
    return mapper(crop.bgr)[:3]


def find_cows(finder: Network, picture: Picture) -> list[Detection]:
    """The cows in a picture, surest first."""
    shrink = np.sqrt(np.prod(FINDER_SIZE) / np.prod(picture.size))
    steps = np.clip(np.round(np.multiply(picture.size, shrink / _SIDE_STEP)), 2, 24).astype(int)
    width, height = (_SIDE_STEP * steps).tolist()
    maps = finder(picture.bgr((width, height)))
    confidence, rightwards = 0.5 + 0.5 * np.tanh(0.5 * maps[[0, 5]])
    peaks = (confidence > _MIN_CONFIDENCE) & (confidence == cv2.dilate(confidence, np.ones((3, 3))))
    zoom = np.divide(picture.size, (width, height))
    detections: list[Detection] = []
    for row, column in sorted(np.argwhere(peaks).tolist(), key=lambda at: -confidence[*at]):
        centre = np.add((column, row), 0.5) * FINDER_STRIDE + maps[1:3, row, column] * FINDER_UNIT
        half = np.exp(maps[3:5, row, column]) * FINDER_UNIT / 2
        box = tuple(((centre + np.array([-half, half])) * zoom).ravel().tolist())
        if all(overlap(box, other.box) < _SAME_COW for other in detections):
            chances = float(confidence[row, column]), float(rightwards[row, column])
            detections.append(Detection(box, *chances))
    return detections


def area(box: Box) -> float:
    return max(0.0, box[2] - box[0]) * max(0.0, box[3] - box[1])


def shared_area(a: Box, b: Box) -> float:
    return area((max(a[0], b[0]), max(a[1], b[1]), min(a[2], b[2]), min(a[3], b[3])))


def share_in_view(box: Box, size: Size) -> float:
    return shared_area(box, (0, 0, *size)) / area(box)


def overlap(a: Box, b: Box) -> float:
    """Intersection over union."""
    return shared_area(a, b) / (area(a) + area(b) - shared_area(a, b) + 1e-9)
