"""Folders of scored walks: `scores.csv` (walk, cow, sprecher) and a keypoint file for each."""

from dataclasses import dataclass
from pathlib import Path

from hoofwatch.errors import InputError
from hoofwatch.gait.keypoint_file import read_bytes, read_walk
from hoofwatch.gait.walk import Walk
from hoofwatch.spreadsheet import Row, parse_number, read_table


@dataclass(frozen=True)
class ScoredWalk:
    name: str
    cow: str
    sprecher: int  # 1-5
    walk: Walk  # as read; `gait.cleaning.clean` mends it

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
        walks[name] = ScoredWalk(name, row["cow"], sprecher_score(path, row, "sprecher"), walk)
    return list(walks.values())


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
