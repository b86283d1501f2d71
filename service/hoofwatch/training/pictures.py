"""The real pictures that models learn from and are measured on, with their masks."""

from collections.abc import Callable, Collection, Iterator
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from hoofwatch.arrays import Image
from hoofwatch.capture.still import read_still
from hoofwatch.capture.video import probe, read_frames
from hoofwatch.errors import InputError
from hoofwatch.pipeline.models import Models
from hoofwatch.training.labelled import Labelled
from hoofwatch.training.marked import MARKED_SCENES, MarkedCow, marked_cows
from hoofwatch.training.self_labelling import hooves_of, self_labels

_MASKED_SCENES = ("darmstadt", "rails", "assorted")
SCENES = (*_MASKED_SCENES, *MARKED_SCENES, "clips")
_CLIP_INTERVAL_S, _EMPTY_INTERVAL_S = 0.5, 2.0
_MAX_WIDTH = 1280
_LEAST_FEET = 3  # in view; where more are hidden, the marks are often guesses


def read_mask(path: Path) -> Image:
    mask = cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)
    if mask is None:
        raise InputError(f"{path}: not a mask")
    return mask


def real_pictures(
    datasets: Path, scenes: Collection[str], labels: Path, teacher: Models | None
) -> Iterator[Labelled]:
    """Every still, and a few frames a second of each clip.

    A `teacher` makes the missing masks. With none, the labelling models make them in `labels`.
    """
    if not (datasets / "stills").is_dir():
        raise InputError(f"{datasets}: no folder of stills")
    for scene in scenes:
        if scene in MARKED_SCENES:
            for cow in marked_cows(datasets, scene):
                if cow.seen.sum() >= _LEAST_FEET:
                    yield _marked_picture(cow, labels / "stills" / scene, teacher)
        for given in sorted((datasets / "stills" / scene).glob("*.mask.png")):
            if scene in _MASKED_SCENES:
                bgr = read_still(given.with_suffix("").with_suffix(".jpg"))
                yield Labelled(scene, bgr, read_mask(given))
    for path in sorted((datasets / "clips").rglob("*.mp4")):
        if "clips" in scenes and not path.stem.endswith("-small"):
            kept = labels / path.relative_to(datasets).with_suffix("")
            has_cows = path.parent.name != "no-cow"
            yield from video_pictures(path, "clips", kept, has_cows, teacher=teacher)


def _marked_picture(cow: MarkedCow, labels: Path, teacher: Models | None) -> Labelled:
    scene = cow.path.parent.name
    if teacher:
        return Labelled(scene, cow.bgr, self_labels(teacher, cow.bgr, cow), hooves_of(teacher, cow))
    masks = _labels_for(cow.bgr, labels / f"{cow.path.stem}.png")
    return Labelled(scene, cow.bgr, masks, cow.rough_hooves)


def video_pictures(
    path: Path,
    scene: str,
    labels: Path,
    has_cows: bool = True,
    most: int = 100,
    teacher: Models | None = None,
) -> Iterator[Labelled]:
    """Frames spread evenly over a video, and no more than `most`."""
    interval_s = _CLIP_INTERVAL_S if has_cows else _EMPTY_INTERVAL_S
    interval_s, due_s = max(interval_s, (probe(path).duration_s or 0) / most), 0.0
    for frame in read_frames(path):
        if frame.time_s >= due_s:
            due_s = frame.time_s + interval_s
            bgr = frame.picture.bgr(frame.picture.size_within(_MAX_WIDTH))
            kept = labels / f"{frame.index:04d}.png"
            masks: Image = np.zeros(bgr.shape[:2], np.uint8)
            if has_cows:
                masks = self_labels(teacher, bgr) if teacher else _labels_for(bgr, kept)
            yield Labelled(scene, bgr, masks)


def _labels_for(bgr: Image, kept: Path) -> Image:
    if not kept.exists():
        kept.parent.mkdir(parents=True, exist_ok=True)
        cv2.imwrite(str(kept), _labeller()(bgr))
    return cv2.resize(read_mask(kept), bgr.shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT)


@cache
def _labeller() -> Callable[[Image], Image]:
    from hoofwatch.training.labelling import Labeller

    label: Callable[[Image], Image] = Labeller().label
    return label
