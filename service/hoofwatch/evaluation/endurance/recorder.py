"""A milking that a recorder has cut into short files, against the same milking in one file."""

import random
import shutil
import time
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from itertools import islice
from pathlib import Path

import numpy as np

from hoofwatch.evaluation.endurance.footage import SMALL, cut, film_as_camera
from hoofwatch.evaluation.endurance.trial import (
    FIRST_START_S,
    Item,
    Outcome,
    add_camera,
    items,
    seconds_until,
)
from hoofwatch.evaluation.testbed.served import Served
from hoofwatch.resources import SHIPPED_MODELS
from hoofwatch.shape.model import ShapeModel
from hoofwatch.simulation.lane import Scene
from hoofwatch.simulation.traffic import busy_lane, drawn_entries

FILE_S = 10
SAME_TIME_S = 0.5


def cut_and_shuffled(
    folder: Path, cows: int, pause_s: float, footage: Path | None, seed: int
) -> Outcome:
    rng, scene = np.random.default_rng(seed), Scene(seed, SMALL)
    entries = islice(drawn_entries(SHIPPED_MODELS, rng), cows)
    walkers = list(busy_lane(entries, ShapeModel.load(SHIPPED_MODELS), scene, rng))
    seconds = max(walker.end_s for walker in walkers) + 2
    video = film_as_camera(
        (footage or folder) / f"milking-{cows}-{seed}.mp4", scene, walkers, seconds
    )
    began = datetime.now(UTC).replace(microsecond=0) - timedelta(hours=2)

    def named(start_s: int) -> Path:
        return folder / f"ch01_{began + timedelta(seconds=start_s):%Y%m%d%H%M%S}.mp4"

    whole, whole_alerts, _ = _watch(folder / "whole", [Path(shutil.copy(video, named(0)))], 0)
    files = [cut(video, named(s), s, s + FILE_S, -s) for s in range(0, int(seconds), FILE_S)]
    random.Random(seed).shuffle(files)
    passes, alerts, events = _watch(folder / "cut", files, pause_s)
    outcome, pairs = Outcome(), list(zip(whole, passes, strict=False))
    outcome.note("files", f"{len(files)} of {FILE_S} s, with {cows} cows")
    outcome.note(
        "passes, whole and cut", f"{len(whole)}, {len(passes)}", met=len(whole) == len(passes)
    )
    late_s = max(abs(_time_of(one) - _time_of(twin)) for one, twin in pairs)
    outcome.note("largest change in a pass's time", f"{late_s:.2f} s", met=late_s <= SAME_TIME_S)
    changed = sum(one["mobility_score"] != twin["mobility_score"] for one, twin in pairs)
    outcome.note("scores changed", changed, met=not changed)
    chances = [[one["lameness_probability"] or 0 for one in pair] for pair in pairs]
    outcome.note("largest change in a chance of lameness", f"{np.ptp(chances, axis=1).max():.3f}")
    alerted = [_alerted(*each) for each in ((whole, whole_alerts), (passes, alerts))]
    outcome.note("alerts, by pass, whole and cut", alerted, met=alerted[0] == alerted[1])
    outcome.note("pieces of walks that were stored and then replaced", events - len(passes))
    return outcome


def _watch(data: Path, files: Sequence[Path], pause_s: float) -> tuple[list[Item], list[Item], int]:
    """The passes in order, the alerts, and how many passes were announced."""
    with Served(data, timezone="UTC", evidence_clips=False) as served:
        seconds_until((data / "incoming").is_dir)
        add_camera(served, "Exit", str(data / "incoming"))
        for path in files:
            shutil.copyfile(path, data / "incoming" / path.name)
            time.sleep(pause_s)

        def all_done() -> bool:
            time.sleep(1)
            return len(items(served, "recordings", state="done")) == len(files)

        seconds_until(all_done, FIRST_START_S)
        announced = sum(one["type"] == "pass.recorded" for one in items(served, "events"))
        return sorted(items(served, "passes"), key=_time_of), items(served, "alerts"), announced


def _time_of(pass_: Item) -> float:
    return datetime.fromisoformat(pass_["observed_at"]).timestamp()


def _alerted(passes: Sequence[Item], alerts: Sequence[Item]) -> list[int]:
    ids = {one["pass_id"] for one in alerts if one["type"] == "lameness"}
    return [number for number, one in enumerate(passes) if one["id"] in ids]
