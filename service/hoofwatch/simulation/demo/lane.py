"""The demo's lane, and the cows that walk down it."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from hoofwatch.capture.frame import Frame
from hoofwatch.gait.walk import Walk
from hoofwatch.shape.model import ShapeModel
from hoofwatch.simulation.coats import draw_coat
from hoofwatch.simulation.gaits import draw_walk
from hoofwatch.simulation.lane import Camera, Scene
from hoofwatch.simulation.walkers import Walker, crossing

SCENE = Scene(seed=0, size=(960, 540), fps=20, width=6.0)
WALK_S = 7.0
GAP_S = 0.3


@dataclass(frozen=True)
class Turn:
    """One cow's walk down the lane. Her number alone settles her coat and her build."""

    number: int
    mobility: int
    white_share: float | None = None


def walker_of(turn: Turn, walk: Walk, shapes: ShapeModel) -> Walker:
    rng = np.random.default_rng(turn.number)
    coat, build = draw_coat(rng, turn.white_share), shapes.draw_build(rng)
    return Walker("", str(turn.number), coat, 0.0, crossing(walk, build, SCENE.width))


def live_lane(models: Path, opening: Sequence[Turn], herd: Sequence[Turn]) -> Iterator[Frame]:
    """The opening cows, and then the herd over and over."""
    walkers = in_file(models, itertools.chain(opening, itertools.cycle(herd)))
    return (shot.frame for shot in Camera(SCENE).film(walkers))


def in_file(models: Path, turns: Iterable[Turn]) -> Iterator[Walker]:
    shapes, rng, start_s = ShapeModel.load(models), np.random.default_rng(SCENE.seed), GAP_S
    for turn in turns:
        walk = draw_walk(models, turn.mobility, WALK_S, rng)
        walker = replace(walker_of(turn, walk, shapes), start_s=start_s)
        start_s = walker.end_s + GAP_S
        yield walker
