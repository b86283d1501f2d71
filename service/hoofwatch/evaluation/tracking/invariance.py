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
    "As it is": iter,
    "Mirrored": partial(_redrawn, lambda bgr: cv2.flip(bgr, 1)),
    "Half size": partial(_redrawn, cv2.pyrDown),
    "Grey": partial(_redrawn, lambda bgr: cv2.merge([cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY)] * 3)),
    **{f"{fps} fps": partial(_at_rate, fps) for fps in (15, 25, 60)},
}


def invariance_table(models: Models, clips: Sequence[Path]) -> Table:
    rows = []
    for path in clips:
        frames, cells, chances = list(read_frames(path)), [], []
        for refilm in WAYS.values():
            scores = [
                finished.gait.probabilities for finished in find_passes(models, refilm(frames))
            ]
            verdicts = [verdict(probabilities) for probabilities in scores if probabilities]
            chances += [chance for _, chance in verdicts]
            cells.append(
                "; ".join(f"{chance:.2f} ({score})" for score, chance in verdicts) or "none"
            )
        rows.append([path.stem, *cells, f"{np.ptp(chances or [0]):.2f}"])
    title = "Real clips: lameness probability (and mobility) of each scored pass"
    return Table(title, ["Clip", *WAYS, "Spread"], rows)
