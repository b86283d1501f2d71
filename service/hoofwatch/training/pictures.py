"""The real pictures that models learn from and are measured on, with their masks."""

from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from hoofwatch.arrays import Floats, Image
from hoofwatch.capture.still import read_still
from hoofwatch.capture.video import probe, read_frames
from hoofwatch.errors import InputError
from hoofwatch.training.labelled import Labelled

STILL_SCENES = ("darmstadt", "rails", "holstein", "assorted")
SCENES = (*STILL_SCENES, "clips")
_CLIP_INTERVAL_S, _EMPTY_INTERVAL_S = 0.5, 2.0
_MAX_WIDTH = 1280
_HOLSTEIN_SIZE = (960, 540)  # the set was squeezed from 16:9 into squares
_HOLSTEIN_HOOVES = slice(16, 20)


def read_mask(path: Path) -> Image:
    mask = cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)
    if mask is None:
        raise InputError(f"{path}: not a mask")
    return mask


def real_pictures(datasets: Path, labels: Path) -> Iterator[Labelled]:
    """Every still, and a few frames a second of each clip. Missing masks are made in `labels`."""
    if not (datasets / "stills").is_dir():
        raise InputError(f"{datasets}: no folder of stills")
    for scene in STILL_SCENES:
        for path in sorted((datasets / "stills" / scene).glob("*.jpg")):
            bgr, given = read_still(path), path.with_suffix(".mask.png")
            if scene == "holstein":
                # Its own masks leave out the cows in the background, so all are made afresh.
                bgr = cv2.resize(bgr, _HOLSTEIN_SIZE)
                made = _labels_for(bgr, labels / "stills" / scene / f"{path.stem}.png")
                yield Labelled(scene, bgr, made, _hooves(path.with_suffix(".txt")))
            elif given.exists():
                yield Labelled(scene, bgr, read_mask(given))
    for path in sorted((datasets / "clips").rglob("*.mp4")):
        if not path.stem.endswith("-small"):
            kept = labels / path.relative_to(datasets).with_suffix("")
            yield from video_pictures(path, "clips", kept, has_cows=path.parent.name != "no-cow")


def video_pictures(
    path: Path, scene: str, labels: Path, has_cows: bool = True, most: int = 100
) -> Iterator[Labelled]:
    """Frames spread evenly over a video, and no more than `most`."""
    interval_s = _CLIP_INTERVAL_S if has_cows else _EMPTY_INTERVAL_S
    interval_s, due_s = max(interval_s, (probe(path).duration_s or 0) / most), 0.0
    for frame in read_frames(path):
        if frame.time_s >= due_s:
            due_s = frame.time_s + interval_s
            bgr = frame.picture.bgr(frame.picture.size_within(_MAX_WIDTH))
            kept = labels / f"{frame.index:04d}.png"
            masks = _labels_for(bgr, kept) if has_cows else np.zeros(bgr.shape[:2], np.uint8)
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


def _hooves(path: Path) -> Floats:
    """The hooves that the set's authors marked as visible, in pixels."""
    keypoints = np.loadtxt(path, ndmin=2)[:, 5:].reshape(-1, 20, 3)
    hooves = keypoints[:, _HOLSTEIN_HOOVES].reshape(-1, 3)
    visible: Floats = hooves[hooves[:, 2] > 0, :2] * _HOLSTEIN_SIZE
    return visible
