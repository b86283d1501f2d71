"""Decides who walks down a simulated lane, and when."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.random import Generator

from hoofwatch.errors import InputError
from hoofwatch.gait.keypoint_file import read_walk
from hoofwatch.gait.walk import Walk
from hoofwatch.shape import topology
from hoofwatch.shape.model import ShapeModel
from hoofwatch.simulation.coats import draw_coat
from hoofwatch.simulation.gaits import draw_walk
from hoofwatch.simulation.lane import Scene
from hoofwatch.simulation.walkers import Antic, Walker, crossing

_FIRST_S, _GAP_S = 0.5, 0.3
_ANTICS: dict[Antic, float] = {"walks": 0.85, "pauses": 0.07, "runs": 0.04, "turns_back": 0.04}
_LAME_PAUSE_SHARE = 0.5
_FOLLOWING_SHARE, _OVERLAPPING_SHARE = 0.55, 0.1


@dataclass(frozen=True)
class Entry:
    walk_name: str
    walk: Walk
    hobbles: bool = False


def drawn_entries(models: Path, rng: Generator, group: int = 10) -> Iterator[Entry]:
    """Endless drawn walks, named for their mobility. The lamest of each group come last."""
    numbers = itertools.count(1)
    while True:
        for mobility in sorted(number % 4 for number in range(group)):
            name = f"{next(numbers):03d}-mobility-{mobility}"
            yield Entry(name, draw_walk(models, mobility, 7.0, rng), hobbles=mobility == 3)


def read_entries(folder: Path) -> list[Entry]:
    """One for each keypoint file, in name order."""
    if not folder.is_dir():
        raise InputError(f"{folder}: not a folder")
    paths = sorted(path for path in folder.iterdir() if path.suffix.lower() == ".csv")
    if not paths:
        raise InputError(f"{folder}: no CSV files of keypoints")
    return [Entry(path.stem, read_walk(path, 30.0)) for path in paths]


def single_file(
    entries: Iterable[Entry], model: ShapeModel, scene: Scene, rng: Generator
) -> Iterator[Walker]:
    """One cow at a time, each simply walking."""
    start_s = _FIRST_S
    for number, entry in enumerate(entries):
        walker = _walker(entry, number, "walks", model, scene, rng)
        yield replace(walker, start_s=start_s)
        start_s += walker.end_s + _GAP_S


def busy_lane(
    entries: Iterable[Entry], model: ShapeModel, scene: Scene, rng: Generator
) -> Iterator[Walker]:
    """Cows alone, nose to tail and overlapping; some pause, run or turn back; a tenth are black."""
    ahead: list[Walker] = []
    for number, entry in enumerate(entries):
        antic = list(_ANTICS)[rng.choice(len(_ANTICS), p=list(_ANTICS.values()))]
        antic = "pauses" if entry.hobbles and rng.random() < _LAME_PAUSE_SHARE else antic
        walker = _walker(entry, number, antic, model, scene, rng)
        if rng.random() < 0.1:
            walker = replace(walker, coat=draw_coat(rng, 0.01))
        company = rng.random()
        gap = rng.uniform(-0.9, -0.2) if company < _OVERLAPPING_SHARE else rng.uniform(0, 0.6)
        walker = replace(walker, start_s=ahead[-1].start_s if ahead else _FIRST_S)
        while any(too_close(walker, other, gap) for other in ahead):
            walker = replace(walker, start_s=walker.start_s + 0.1)
        if company > _FOLLOWING_SHARE and ahead:
            walker = replace(walker, start_s=max(other.end_s for other in ahead) - 1)
        ahead = [*ahead[-3:], replace(walker, distance=(number % 2 - 0.5) * rng.uniform(0.2, 0.8))]
        yield ahead[-1]


def _walker(
    entry: Entry, number: int, antic: Antic, model: ShapeModel, scene: Scene, rng: Generator
) -> Walker:
    try:
        shapes = crossing(entry.walk, model.draw_build(rng), scene.width, antic)
    except ValueError as error:
        raise InputError(f"{entry.walk_name}: not a walk across a fixed view ({error})") from None
    return Walker(entry.walk_name, f"cow-{number + 1:03d}", draw_coat(rng), 0.0, shapes, antic)


def too_close(behind: Walker, ahead: Walker, gap: float) -> bool:
    """Whether her nose would ever come within `gap` of the other's tail."""
    return any(
        behind.shape_at(time_s)[topology.HEAD, 0].max() + gap > ahead.shape_at(time_s)[:, 0].min()
        for time_s in np.arange(behind.start_s, min(ahead.end_s, behind.end_s), 0.2)
    )
