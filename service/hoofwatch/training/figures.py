"""Cows, real and simulated, ready to be placed in a training picture."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from hoofwatch.arrays import Bools, Floats, Image
from hoofwatch.gait.strides import rotated
from hoofwatch.shape import topology
from hoofwatch.shape.model import ShapeModel
from hoofwatch.shape.raster import bounds_of, box_of, mask_of
from hoofwatch.shape.rig import pose_shapes, with_stature
from hoofwatch.shape.skeleton import HOOVES, NOSE, POLL, WITHERS
from hoofwatch.simulation import coats
from hoofwatch.simulation.cow import CowPainter
from hoofwatch.training.labelled import Labelled

_SIMULATED_SIZE, _SIMULATED_BACK = (320, 240), 110


@dataclass(frozen=True)
class Figure:
    """One cow in a picture of her own."""

    bgr: Image
    cover: Image  # 0 to 255
    box: tuple[float, float, float, float]
    facing: int  # 1 right, -1 left, 0 not side-on
    whole: bool  # false if the picture's edge cuts her off
    hooves: Floats | None = None
    sides: Image | None = None  # 255 on near legs and 1 on far ones, where they do not overlap


@dataclass(frozen=True)
class Photo:
    scene: str
    bgr: Image
    figures: list[Figure]


def photo_of(picture: Labelled, cows: Sequence[Bools], facings: Sequence[int]) -> Photo:
    """Shrink a picture to the most that training can use."""
    boxes = np.array([box_of(mask) for mask in cows]).reshape(-1, 4)
    largest = (boxes[:, 2:] - boxes[:, :2]).max(initial=1)
    shrink = min(1, 640 / picture.bgr.shape[1], 300 / largest)
    size = round(picture.bgr.shape[1] * shrink), round(picture.bgr.shape[0] * shrink)
    bgr, figures = cv2.resize(picture.bgr, size, interpolation=cv2.INTER_AREA), []
    for mask, box, facing in zip(cows, boxes, facings, strict=True):
        cover = cv2.resize(mask.astype(np.uint8) * 255, size, interpolation=cv2.INTER_AREA)
        whole = min(*box[:2], *(mask.shape[::-1] - box[2:])) > 4
        hooves = picture.hooves
        if hooves is not None:
            hooves = (
                hooves[((hooves > box[:2] - 10) & (hooves < box[2:] + 10)).all(axis=1)] * shrink
            )
        marked = hooves if hooves is not None and len(hooves) == 4 else None
        figures.append(Figure(bgr, cover, tuple(box * shrink), facing, whole, marked))
    return Photo(picture.scene, bgr, figures)


def without_cows(photo: Photo) -> Image:
    """The photo with each cow replaced by the scenery beside her, mirrored inwards."""
    empty = photo.bgr.copy()
    hole = np.zeros(empty.shape[:2], np.uint8)
    for figure in photo.figures:
        np.maximum(hole, cv2.dilate(figure.cover, np.ones((15, 15), np.uint8)), out=hole)
    for row, covered in zip(empty, hole > 0, strict=True):
        clear = np.flatnonzero(~covered)
        there_and_back = np.concatenate([clear, clear[::-1]])
        row[covered] = (
            row[there_and_back[np.flatnonzero(covered) % (2 * len(clear))]] if len(clear) else 110
        )
    return empty


def simulated_figure(
    model: ShapeModel, pose: Floats, coat: Image, rng: np.random.Generator
) -> Figure:
    stature = float(np.clip(rng.normal(0.99, 0.06), 0.85, 1.15))
    pose = with_stature(pose, stature)
    if rng.random() < 0.4:
        pose = _with_head_raised(pose, rng.uniform(-0.25, 0.55))
    pose = _with_livelier_legs(pose, rng)
    shape = pose_shapes(pose[None], model.draw_build(rng), stature)[0]
    shape = (shape + np.array([1.25, 0.6])) * _SIMULATED_BACK
    canvas = np.zeros((*_SIMULATED_SIZE[::-1], 3), np.uint8)
    cover = np.zeros(_SIMULATED_SIZE[::-1], np.uint8)
    sprite = CowPainter(coat, rng).paint(shape, _SIMULATED_SIZE, rng.exponential(0.15))
    sprite.onto(canvas)
    sprite.onto(cover)
    bgr = cv2.divide(canvas, cv2.merge([cover] * 3), scale=255)
    body, *legs = topology.polygons_of(topology.outline_of(shape))
    near, far = (
        mask_of([legs[leg] for leg in side], _SIMULATED_SIZE) & ~mask_of([body], _SIMULATED_SIZE)
        for side in (topology.NEAR_LEGS, topology.FAR_LEGS)
    )
    sides = (255 * (near & ~far) + (far & ~near)).astype(np.uint8)
    hooves = shape[topology.JOINTS][HOOVES]
    return Figure(bgr, cover, bounds_of(shape), 1, True, hooves, sides)


def any_coat(photos: Sequence[Photo], rng: np.random.Generator) -> Image:
    """A made-up coat of any breed, or the flank of a real cow spread over the whole body."""
    cows = [figure for figure in photos[int(rng.integers(len(photos)))].figures if figure.facing]
    if cows and rng.random() < 0.5:
        left, top, right, bottom = cows[0].box
        rows = slice(int(0.9 * top + 0.1 * bottom), int(0.55 * top + 0.45 * bottom) + 1)
        flank = cows[0].bgr[rows, int(left) : int(right) + 1][:, :: cows[0].facing]
        flank = flank[:, flank.shape[1] // 8 : 2 * flank.shape[1] // 3 + 1]
        middle = cv2.resize(flank, (coats.COAT_SIZE[0] - 150, coats.COAT_SIZE[1] - 120))
        return np.asarray(cv2.copyMakeBorder(middle, 25, 95, 35, 115, cv2.BORDER_REFLECT))
    colour = [coats.BLACK, coats.RED, coats.FAWN, (14, 13, 14)][
        rng.choice(4, p=[0.6, 0.12, 0.1, 0.18])
    ]
    return coats.draw_coat(rng, float(np.clip(rng.uniform(-0.2, 1), 0, 1)), colour)


def _with_livelier_legs(pose: Floats, rng: np.random.Generator) -> Floats:
    """A close camera shows far hooves well above near ones, and young cattle step high."""
    lively = pose.copy()
    legs = lively[:NOSE].reshape(4, 3, 2)
    legs[..., 1] += rng.exponential(0.045) * np.outer([-1, 0.5, -1, 0.5], [1, 0.85, 0.55])
    for leg in np.flatnonzero(rng.random(4) < 0.12):
        # A foreleg folds back from the knee, and a hind leg swings forward from the hock.
        angle = rng.uniform(0.2, 1.5) * (1 if leg < 2 else -0.5)
        legs[leg] = legs[leg, 2] + rotated(legs[leg] - legs[leg, 2], angle) + (0.05, -0.07)
    return lively


def _with_head_raised(pose: Floats, angle: float) -> Floats:
    raised = pose.copy()
    from_withers = pose[[POLL, NOSE]] - pose[WITHERS]
    raised[[POLL, NOSE]] = pose[WITHERS] + rotated(from_withers, -angle)
    return raised
