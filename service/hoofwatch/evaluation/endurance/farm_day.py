"""The cost of a farm's whole day, from short films of each kind of time, weighted to 24 hours."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.random import Generator

from hoofwatch.capture.video import read_frames, survey
from hoofwatch.evaluation.endurance.footage import Film, film_as_camera, repeated
from hoofwatch.evaluation.table import Table
from hoofwatch.evaluation.tracking.speed import DAY_NOISE, cpu_ms, passes_in
from hoofwatch.gait.curves import resampled
from hoofwatch.pipeline.finished import FinishedPass
from hoofwatch.pipeline.models import Models
from hoofwatch.resources import SHIPPED_MODELS
from hoofwatch.shape import topology
from hoofwatch.simulation.coats import draw_coat
from hoofwatch.simulation.gaits import draw_walk
from hoofwatch.simulation.lane import Scene
from hoofwatch.simulation.traffic import too_close
from hoofwatch.simulation.walkers import Walker, crossing

_DAY_S = 24 * 3600
_COWS = 400  # each milked once in daylight and once before dawn
_IN_FILE, _FILE_OF = 0.75, 6  # the share who walk nose to tail, and how many together
_PEOPLE_S = 3600  # of each day, with someone in the lane
_QUIET_S = 6.0  # before and after each cow or file, so that waking and resting are paid for
_KEY_S = 2.0
_EMPTY_LOOPS = 6  # a file's first and last seconds are always decoded; a camera has none
_SAME_WALK_S = 1.0


@dataclass(frozen=True)
class _Stretch:
    name: str
    scene: Scene
    walkers: Sequence[Walker] = ()
    seconds: float = 0  # if it has no cows
    each_day_s: float = 0  # and 0 for an empty lane, which shares what is left of the day
    codec: str = "libx264"
    counted: bool = True


def day_tables(models: Models, folder: Path, seed: int) -> list[Table]:
    models.warm_up()
    stretches = list(_stretches(models, seed))
    counted = [one for one in stretches if one.counted]
    resting = [one for one in counted if not one.each_day_s]
    rest_s = (_DAY_S - sum(one.each_day_s for one in counted)) / len(resting)
    costs, checks, totals = [], [], np.zeros(2)
    for number, stretch in enumerate(stretches):
        path = folder / f"day-{number}-{seed}.mp4"
        film_as_camera(path, stretch.scene, stretch.walkers, stretch.seconds, stretch.codec)
        film = Film(path, stretch.scene.fps, stretch.seconds, [], 0)
        whole = path if stretch.walkers else repeated(film, _EMPTY_LOOPS)
        # Before the timing, which is then free of anything that is compiled at the first cow.
        ungated = passes_in(models, path, gated=False) if stretch.walkers else []
        gated: list[FinishedPass] = []
        decoding = cpu_ms(lambda: deque(read_frames(path), 0)) / stretch.seconds  # noqa: B023
        ours = cpu_ms(lambda: gated.extend(passes_in(models, whole))) / survey(whole).length_s  # noqa: B023
        each_day_s = (stretch.each_day_s or rest_s) * stretch.counted
        totals += each_day_s * np.array([decoding, ours])
        megabits = 8e-6 * path.stat().st_size / stretch.seconds
        costs.append([stretch.name, f"{each_day_s / 3600:.1f}", f"{megabits:.1f}"])
        costs[-1] += _cells(decoding, ours)
        if stretch.walkers:
            checks.append([stretch.name, str(len(stretch.walkers)), *_compared(ungated, gated)])
    costs.append(["The whole day", "24.0", "", *_cells(*totals / _DAY_S)])
    return [
        Table(
            "Milliseconds of one core for each second of simulated 720p, decoding included",
            ["Lane", "Hours a day", "Mb/s", "Decoding", "Hoofwatch", "Over decoding"],
            costs,
        ),
        Table(
            "Simulated passes with every frame decoded, and how many are found without",
            ["Lane", "Cows", "Passes", "Found", "Extra", "Largest change in a probability"],
            checks,
        ),
    ]


def _cells(decoding_ms: float, ours_ms: float) -> list[str]:
    return [f"{decoding_ms:.1f}", f"{ours_ms:.1f}", f"{ours_ms / decoding_ms:.2f}x"]


def _compared(ungated: Sequence[FinishedPass], gated: Sequence[FinishedPass]) -> list[str]:
    changes = [
        np.abs(np.subtract(one.gait.probabilities or 0, twin.gait.probabilities or 0)).max()
        for one in ungated
        for twin in gated
        if max(abs(one.start_s - twin.start_s), abs(one.end_s - twin.end_s)) < _SAME_WALK_S
        if one.gait.reason == twin.gait.reason
    ]
    counts = len(ungated), len(changes), len(gated) - len(changes)
    return [*map(str, counts), f"{max(changes, default=0):.3f}"]


def _stretches(models: Models, seed: int) -> Iterator[_Stretch]:
    rng = np.random.default_rng(seed)
    day = Scene(seed, light_changes=True, noise=DAY_NOISE)
    night = Scene(seed, light=0.35, infrared=True, noise=2 * DAY_NOISE)

    def cow(mobility: int, white_share: float | None = None, pace: float = 1) -> Walker:
        return _cow(models, day, mobility, white_share, pace, rng)

    def passing(name: str, scene: Scene, walkers: list[Walker], share: float) -> _Stretch:
        seconds = _KEY_S * np.ceil((max(one.end_s for one in walkers) + _QUIET_S) / _KEY_S)
        return _Stretch(name, scene, walkers, seconds, seconds * share * _COWS / len(walkers))

    for when, scene in (("by day", day), ("at night", night)):
        cows = [cow(mobility % 4) for mobility in rng.permutation(_FILE_OF)]
        yield passing(f"Six nose to tail, {when}", scene, _nose_to_tail(cows), _IN_FILE)
    cows = [cow(0), cow(3, pace=0.4), cow(0, pace=2.4)]
    yield passing("Alone by day: usual, slow, running", day, _apart(cows, day), 1 - _IN_FILE)
    cows = [cow(2), cow(1, white_share=0.01)]
    yield passing("Alone at night: usual, black", night, _apart(cows, night), 1 - _IN_FILE)
    yield _Stretch("A person in the lane", replace(day, people=True), (), 22, _PEOPLE_S)
    yield _Stretch("Empty, in changing light", day, (), 40)
    yield _Stretch("Empty, at night", replace(night, light=0.2), (), 20)
    yield _Stretch("Empty, in H.265", day, (), 20, codec="libx265", counted=False)


def _cow(
    models: Models, scene: Scene, mobility: int, white: float | None, pace: float, rng: Generator
) -> Walker:
    walk = draw_walk(SHIPPED_MODELS, mobility, 7.0, rng)
    shapes = crossing(walk, models.searcher.model.draw_build(rng), scene.width)
    samples = np.arange(len(shapes), dtype=float)
    paced = resampled(samples, shapes, np.arange(0, samples[-1], pace))
    return Walker("", "", draw_coat(rng, white), 0.0, paced)


def _nose_to_tail(cows: Sequence[Walker]) -> list[Walker]:
    placed = [replace(cows[0], start_s=_QUIET_S)]
    for cow in cows[1:]:
        behind = replace(cow, start_s=placed[-1].start_s)
        while too_close(behind, placed[-1], gap=0.2):
            behind = replace(behind, start_s=behind.start_s + 0.1)
        placed.append(behind)
    return placed


def _apart(cows: Sequence[Walker], scene: Scene) -> list[Walker]:
    """Each one's nose enters the picture just after a key frame."""
    placed: list[Walker] = []
    for cow in cows:
        after_s = (placed[-1].end_s if placed else 0) + _QUIET_S
        times_s = np.arange(0, cow.end_s, 0.02)
        noses = np.array([cow.shape_at(time_s)[topology.HEAD, 0].max() for time_s in times_s])
        enters_s = times_s[np.argmax(noses > -scene.width / 2)]
        placed.append(replace(cow, start_s=_KEY_S * np.ceil(after_s / _KEY_S) + 0.02 - enters_s))
    return placed
