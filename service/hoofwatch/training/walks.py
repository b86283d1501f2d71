"""Folders of scored walks: `scores.csv` (walk, cow, sprecher) and a keypoint file for each."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from hoofwatch.errors import InputError
from hoofwatch.gait.keypoint_file import read_bytes, read_walk
from hoofwatch.gait.walk import Walk
from hoofwatch.shape.skeleton import NOSE, POLL
from hoofwatch.spreadsheet import Row, parse_number, read_table

BONN, BONN_FPS = "bonn", 20
# In the order of `skeleton.KEYPOINTS`.
BONN_NAMES = (
    *("FLHoof", "FLFetlock", "LCarpal", "FRHoof", "FRFetlock", "RCarpal"),
    *("RLHoof", "RLFetlock", "LHock", "RRHoof", "RRFetlock", "RHock"),
    *("Head", "Atlas", "Withers", "Back2", "Back1"),
)
# Bonn marks the forehead and the atlas. These are the nose and the poll, as complex multiples of
# the line from atlas to forehead; a model read them off the data set's own diagram.
NOSE_AND_POLL = np.array([1.37 + 1.0j, 0.52 - 0.52j])


@dataclass(frozen=True)
class ScoredWalk:
    name: str
    cow: str
    sprecher: int  # 1-5
    walk: Walk  # as read; `gait.cleaning.clean` mends it
    farm: str = ""

    @property
    def mobility(self) -> int:
        """The nearest AHDB mobility score, 0-3."""
        return min(self.sprecher - 1, 3)


def load_scored_walks(folder: Path, fps: float = 30.0) -> list[ScoredWalk]:
    path = folder / "scores.csv"
    walks: dict[str, ScoredWalk] = {}
    for row in read_scores(path, ["sprecher"]):
        name = row["walk"]
        if name in walks:
            raise InputError(f"{path}: line {row.line} repeats walk {name!r}")
        walk = read_walk(folder / "walks" / f"{name}.csv", fps)
        sprecher = sprecher_score(path, row, "sprecher")
        walks[name] = ScoredWalk(name, row["cow"], sprecher, walk, str(folder))
    return list(walks.values())


def load_both_farms(datasets: Path) -> list[ScoredWalk]:
    """Wageningen's first, since the tracker puts its keypoints where that farm does."""
    return load_scored_walks(datasets / "gait" / "wageningen") + load_bonn(datasets / "gait" / BONN)


def load_bonn(folder: Path) -> list[ScoredWalk]:
    """The walks of the days on which the vet scored, on the Wageningen skeleton."""
    path, walks = folder / "scores.csv", []
    for row in read_scores(path, ["score", "scored_that_day"]):
        if row["scored_that_day"].casefold() == "true":
            name, sprecher = row["walk"], sprecher_score(path, row, "score")
            walk = read_walk(folder / "walks" / f"{name}.csv", BONN_FPS, BONN_NAMES)
            walks.append(ScoredWalk(name, row["cow"], sprecher, _with_nose_and_poll(walk), BONN))
    return walks


def cut_to(walk: Walk, seconds: float, rng: np.random.Generator) -> Walk:
    """A random part of a walk."""
    start_s = walk.times_s[0] + rng.random() * max(float(np.ptp(walk.times_s)) - seconds, 0)
    return walk.during((walk.times_s >= start_s) & (walk.times_s <= start_s + seconds))


def read_scores(path: Path, more_fields: list[str]) -> list[Row]:
    """The rows of a table of walks, their cows, and more."""
    fields = ["walk", "cow", *more_fields]
    rows = read_table(
        read_bytes(path), str(path), {field: [field] for field in fields}, fields
    ).rows
    for row in rows:
        if empty := [field for field in fields[:2] if not row[field]]:
            raise InputError(f"{path}: line {row.line} has no {empty[0]}")
    return rows


def sprecher_score(path: Path, row: Row, field: str) -> int:
    try:
        return [1.0, 2.0, 3.0, 4.0, 5.0].index(parse_number(row[field])) + 1
    except ValueError:
        raise InputError(f"{path}: line {row.line}: {row[field]!r} is not a score of 1-5") from None


def _with_nose_and_poll(walk: Walk) -> Walk:
    forehead, atlas = (walk.keypoints[:, [NOSE, POLL]] @ [1, 1j]).T
    head = atlas[:, None] + (forehead - atlas)[:, None] * NOSE_AND_POLL
    keypoints = walk.keypoints.copy()
    keypoints[:, [NOSE, POLL]] = np.stack([head.real, head.imag], axis=-1)
    return Walk(walk.times_s, keypoints)
