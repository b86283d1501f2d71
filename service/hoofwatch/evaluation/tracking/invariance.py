"""The same real walk, filmed other ways."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from hoofwatch.arrays import Image
from hoofwatch.capture.frame import Frame
from hoofwatch.capture.video import read_frames
from hoofwatch.evaluation.table import Table
from hoofwatch.evidence.picture import Picture
from hoofwatch.gait.mobility import verdict
from hoofwatch.pipeline.models import Models
from hoofwatch.pipeline.tracker import find_passes

Refilm = Callable[[Sequence[Frame]], Iterator[Frame]]


def _redrawn(change: Callable[[Image], Image], frames: Sequence[Frame]) -> Iterator[Frame]:
    return (replace(each, picture=Picture.from_bgr(change(each.picture.bgr()))) for each in frames)


def _at_rate(fps: float, frames: Sequence[Frame]) -> Iterator[Frame]:
    times_s = np.array([frame.time_s for frame in frames])
    for index, time_s in enumerate(np.arange(0, times_s[-1], 1 / fps).tolist()):
        yield Frame(index, time_s, frames[np.abs(times_s - time_s).argmin()].picture)


WAYS: dict[str, Refilm] = {
    "Mirrored": partial(_redrawn, lambda bgr: cv2.flip(bgr, 1)),
    "Half size": partial(_redrawn, cv2.pyrDown),
    **{f"{fps} fps": partial(_at_rate, fps) for fps in (15, 60)},
}


def invariance_table(models: Models, clips: Sequence[Path], seeds: range) -> Table:
    """The first seed is used for every way of filming."""
    rows = []
    for path in clips:
        frames = list(read_frames(path))
        reseeded = [_lameness(models, iter(frames), seed) for seed in seeds]
        refilmed = [_lameness(models, refilm(frames), seeds[0]) for refilm in WAYS.values()]
        scored = [chance for chance in reseeded + refilmed if chance is not None]
        cells = [_span(reseeded), *(_span([chance]) for chance in refilmed)]
        flips = ", and unscored" if 0 < len(scored) < len(reseeded + refilmed) else ""
        rows.append([path.stem, *cells, f"{np.ptp(scored or [0]):.2f}{flips}"])
    title = "Real clips: the chance of lameness of the longest pass"
    return Table(title, ["Clip", f"{len(seeds)} seeds", *WAYS, "Spread"], rows)


def _lameness(models: Models, frames: Iterator[Frame], seed: int) -> float | None:
    longest = max(find_passes(models, frames, seed=seed), key=lambda p: len(p.frames), default=None)
    return (
        verdict(longest.gait.probabilities)[1] if longest and longest.gait.probabilities else None
    )


def _span(chances: Sequence[float | None]) -> str:
    texts = sorted({"unscored" if chance is None else f"{chance:.2f}" for chance in chances})
    return texts[0] if len(texts) == 1 else f"{texts[0]} to {texts[-1]}"
