"""The tracker and feeds that cameras and recordings use. The demo and tests replace them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from hoofwatch.arrays import Floats
    from hoofwatch.capture.frame import Frame
    from hoofwatch.pipeline.finished import FinishedPass
    from hoofwatch.pipeline.tracker import Models

Lane = Sequence[Sequence[float]]  # a polygon, in shares of the picture's width and height


class Tracker(Protocol):
    @property
    def busy(self) -> bool: ...
    def feed(self, frame: Frame) -> list[FinishedPass]: ...
    def finish(self) -> list[FinishedPass]: ...
    def outlines(self) -> list[list[Floats]]: ...


MakeTracker = Callable[[Path | None, Lane | None], Tracker]
Feed = Callable[[], Iterator["Frame"]]


def make_pipeline(models_dir: Path | None, lane: Lane | None) -> Tracker:
    from hoofwatch.pipeline.tracker import Pipeline

    return Pipeline(_warm_models(models_dir), lane=[(x, y) for x, y in lane] if lane else None)


@cache
def load_models(folder: Path | None) -> Models:
    from hoofwatch.pipeline.tracker import Models

    return Models.load(folder)


@cache
def _warm_models(folder: Path | None) -> Models:
    load_models(folder).warm_up()
    return load_models(folder).with_plain_outlines()


@dataclass
class Vision:
    """Its functions are sent to other processes: use top-level ones, or `partial`s of them."""

    make_tracker: MakeTracker = make_pipeline
    # By camera source. A feed yields as fast as it can, and is slowed to its frames' times.
    feeds: dict[str, Feed] = field(default_factory=dict)
