"""Masks from the networks that training starts from, mended where a data set marks the legs.

They cost milliseconds where `labelling` costs seconds. Everything made here is model-labelled.
"""

import cv2
import numpy as np

from hoofwatch.arrays import Bools, Floats, Image
from hoofwatch.evidence.maps import COW, HOOF, Crop, crop_around
from hoofwatch.evidence.network import overlap
from hoofwatch.evidence.picture import Box, Picture
from hoofwatch.pipeline.models import Models
from hoofwatch.training.marked import MarkedCow

_SURE = 0.5  # the finder's confidence
_MARKED_COW = 0.4  # a detection that overlaps the marked cow by more is her
_ZOOMS = (0.93, 1.0, 1.08)  # the mean of three looks has fewer faults than any one
# In lengths of the cow.
_LEG_WIDTH, _WIDEST_LEG, _HOOF_DOUBT = 0.025, 0.1, 0.015
_HEIGHTS = np.linspace(0.2, 1.8, 7)[:, None, None]  # times the usual way from a mark to the hoof
_LEAST_HOOF_CHANCE = 0.02  # where the mapper sees no hoof, the marks alone place it


def self_labels(models: Models, bgr: Image, marked: MarkedCow | None = None) -> Image:
    """0 for background, and 1, 2, ... for the cows. A marked cow is 1."""
    picture, labels = Picture.from_bgr(bgr), np.zeros(bgr.shape[:2], np.uint8)
    if marked:
        cow = _chances(models, picture, marked.box, marked.way)[COW] > 0.5
        labels[with_marked_legs(cow, marked)] = 1
    for seen in models.finder(picture):
        if seen.confidence > _SURE and not (marked and overlap(seen.box, marked.box) > _MARKED_COW):
            cow = _chances(models, picture, seen.box, 1 if seen.rightwards > 0.5 else -1)[COW] > 0.5
            labels[cow & (labels == 0)] = labels.max() + 1
    return labels


def hooves_of(models: Models, marked: MarkedCow) -> Floats:
    """The sets mark the foot at different heights, so the hoof map picks a point near each mark."""
    heat = _chances(models, Picture.from_bgr(marked.bgr), marked.box, marked.way)[HOOF]
    near = _HOOF_DOUBT * marked.length * np.mgrid[-2:2:9j, -2:2:9j].reshape(2, -1).T
    beyond = marked.rough_hooves - marked.feet
    places = marked.feet[:, None, None] + _HEIGHTS * beyond[:, None, None] + near
    places, near = places.reshape(4, -1, 2), np.tile(near, (len(_HEIGHTS), 1))
    x, y = np.clip(places, 0, np.array(heat.shape[::-1]) - 1).astype(int).transpose(2, 0, 1)
    weights = np.exp(-0.5 * (near**2).sum(axis=1) / (_HOOF_DOUBT * marked.length) ** 2)
    weights = weights * (heat[y, x] + _LEAST_HOOF_CHANCE) ** 2
    hooves: Floats = (weights[..., None] * places).sum(axis=1) / weights.sum(axis=1, keepdims=True)
    return hooves


def with_marked_legs(cow: Bools, marked: MarkedCow) -> Bools:
    """Draw in the legs that a mask missed, and rub out bars and shadows that it took for legs."""

    def legs(width: float) -> Bools:
        lines = np.stack([marked.knees, marked.rough_hooves], axis=1).round().astype(np.int32)
        thickness = max(1, round(width * marked.length))
        return cv2.polylines(np.zeros(cow.shape, np.uint8), list(lines), False, 1, thickness) > 0

    rows, columns = np.ogrid[: cow.shape[0], : cow.shape[1]]
    # A lowered head may reach below her knees, but only in front of them.
    behind_head = marked.way * columns < (marked.way * marked.knees[:, 0]).max()
    stray = (rows > marked.knees[:, 1].max()) & behind_head & ~legs(_WIDEST_LEG)
    left, top, right, _ = marked.box
    in_box = (rows >= top) & (columns >= left) & (columns <= right)
    mended: Bools = (cow & in_box & ~(stray & marked.side_on)) | legs(_LEG_WIDTH)
    return mended


def _chances(models: Models, picture: Picture, cow: Box, way: int) -> Floats:
    """The mapper's maps, over the whole picture."""
    corners = np.reshape(crop_around(cow), (2, 2))
    boxes = (corners.mean(axis=0) + zoom * (corners - corners.mean(axis=0)) for zoom in _ZOOMS)
    crops = [Crop(picture, tuple(box.ravel().tolist()), way) for box in boxes]
    logits = np.mean([crop.over_picture(models.mapper(crop)) for crop in crops], axis=0)
    chances: Floats = 1 / (1 + np.exp(-logits))
    return chances
