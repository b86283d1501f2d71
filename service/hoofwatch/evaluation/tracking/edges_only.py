"""A finder and a mapper with no network: a cow is whatever moves (Magee 2000, section 7.1.2)."""

from collections.abc import Iterable
from dataclasses import replace

import cv2
import numpy as np

from hoofwatch.arrays import Floats
from hoofwatch.capture.frame import Frame
from hoofwatch.evaluation.tracking.moving_edges import MovingEdges
from hoofwatch.evidence.maps import COW, MAP_SIZE, Crop
from hoofwatch.evidence.network import Detection, overlap
from hoofwatch.evidence.picture import Box, Picture
from hoofwatch.pipeline.finished import FinishedPass
from hoofwatch.pipeline.models import Models
from hoofwatch.pipeline.tracker import Pipeline

_BORDER = 8  # pixels; a box nearer the picture's side than this holds only part of a cow
_SAME_COW = 0.3  # overlap of boxes from one look to the next
_GAP = np.ones((5, 5), np.uint8)  # map pixels; edges this close belong to one outline


class EdgesOnly:
    def __init__(self, first: Picture) -> None:
        self.edges = MovingEdges(first)
        self.boxes: list[Box] = []

    def find(self, picture: Picture) -> list[Detection]:
        """Each cow is taken to face the way that she has moved since the last look."""
        before, self.boxes = self.boxes, self.edges.boxes()
        return [
            Detection(box, 1.0, 0.5 + 0.1 * np.sign(box[0] + box[2] - was[0] - was[2]))
            for box in self.boxes
            for was in before
            if _BORDER < box[0] < box[2] < picture.size[0] - _BORDER
            and overlap(box, was) > _SAME_COW
        ]

    def map(self, crop: Crop) -> Floats:
        """The cow is what the moving edges enclose. Nothing marks her hooves or near legs."""
        edges = self.edges.within(crop.box, MAP_SIZE)[:, :: crop.way] > 0
        cow = cv2.morphologyEx(edges.astype(np.uint8), cv2.MORPH_CLOSE, _GAP)
        outlines, _ = cv2.findContours(cow, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        logits = np.zeros((3, *cow.shape), np.float32)
        logits[COW] = 6.0 * cv2.drawContours(cow, outlines, -1, 1, cv2.FILLED) - 3
        return logits


def passes_by_edges(models: Models, frames: Iterable[Frame], seed: int = 0) -> list[FinishedPass]:
    frames = iter(frames)
    eyes = EdgesOnly(next(frames).picture)
    pipeline, passes = Pipeline(replace(models, finder=eyes.find, mapper=eyes.map), seed=seed), []
    for frame in frames:
        eyes.edges.update(frame.picture, eyes.edges.boxes())
        passes += pipeline.feed(frame)
    return passes + pipeline.finish()
