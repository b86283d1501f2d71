"""Real cows whose legs were marked by their data set's authors."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from hoofwatch.arrays import Bools, Floats, Image
from hoofwatch.capture.still import read_still
from hoofwatch.errors import InputError
from hoofwatch.evidence.picture import Box

MARKED_SCENES = ("holstein", "race", "yard")
_SEEN = 2  # COCO's flag; 1 marks a hidden point
_HOLSTEIN_SIZE = (960, 540)  # the set was squeezed from 16:9 into squares
_HOLSTEIN_KNEES, _HOLSTEIN_FEET = [11, 14, 5, 8], [16, 17, 18, 19]
_COCO_KNEES, _COCO_FEET = [9, 11, 14, 16], [10, 12, 15, 17]
# How far the hoof lies beyond a set's mark for the foot, in lengths from the knee to that mark.
_BEYOND_THE_MARK = {"holstein": 0.0, "race": 0.3, "yard": 0.15}
_SIDE_ON_PROPORTIONS = 1.3  # of her box; a cow turned by 45 degrees is shorter than this


@dataclass(frozen=True)
class MarkedCow:
    """Legs are in the order front, front, hind, hind."""

    path: Path
    bgr: Image
    box: Box
    knees: Floats  # (4, 2)
    feet: Floats  # (4, 2), somewhere from fetlock to hoof
    seen: Bools  # (4,): the feet that nothing hides

    @property
    def length(self) -> float:
        return self.box[2] - self.box[0]

    @property
    def side_on(self) -> bool:
        return self.length > _SIDE_ON_PROPORTIONS * (self.box[3] - self.box[1])

    @property
    def way(self) -> int:
        """1 if she faces right, and -1 if left."""
        return 1 if self.knees[:2, 0].mean() > self.knees[2:, 0].mean() else -1

    @property
    def rough_hooves(self) -> Floats:
        return self.feet + _BEYOND_THE_MARK[self.path.parent.name] * (self.feet - self.knees)


def marked_cows(datasets: Path, scene: str) -> Iterator[MarkedCow]:
    folder = datasets / "stills" / scene
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder")
    return _yolo_cows(folder) if scene == "holstein" else _coco_cows(folder)


def _coco_cows(folder: Path) -> Iterator[MarkedCow]:
    marks = json.loads((folder / "keypoints.json").read_bytes())
    paths = {image["id"]: folder / image["file_name"] for image in marks["images"]}
    for cow in marks["annotations"]:
        path, (x, y, width, height) = paths[cow["image_id"]], cow["bbox"]
        points = np.reshape(cow["keypoints"], (-1, 3))
        knees, feet, box = points[_COCO_KNEES], points[_COCO_FEET], (x, y, x + width, y + height)
        yield MarkedCow(path, read_still(path), box, knees[:, :2], feet[:, :2], feet[:, 2] == _SEEN)


def _yolo_cows(folder: Path) -> Iterator[MarkedCow]:
    for path in sorted(folder.glob("*.jpg")):
        row = np.loadtxt(path.with_suffix(".txt"), ndmin=2)[0]
        centre, size = row[1:5].reshape(2, 2) * _HOLSTEIN_SIZE
        points = row[5:].reshape(-1, 3) * (*_HOLSTEIN_SIZE, 1)
        knees, feet = points[_HOLSTEIN_KNEES], points[_HOLSTEIN_FEET]
        bgr = cv2.resize(read_still(path), _HOLSTEIN_SIZE)
        box = tuple(np.ravel([centre - size / 2, centre + size / 2]).tolist())
        yield MarkedCow(path, bgr, box, knees[:, :2], feet[:, :2], feet[:, 2] == _SEEN)
