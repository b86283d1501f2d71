"""The things that happen to a cow, from which her state follows."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True, slots=True)
class ScoredPass:
    at: datetime
    pass_id: str
    probabilities: Sequence[float]  # of mobility 0-3
    camera_id: str = ""
    calibration_version: int | None = None
    provisional: bool = True
    vouched: bool = False  # a person said that it is her, so it cannot be another cow's


@dataclass(frozen=True, slots=True)
class Trim:
    at: datetime


@dataclass(frozen=True, slots=True)
class Dismissal:
    """The farmer looked at her and found that the alert was wrong."""

    at: datetime


Entry = ScoredPass | Trim | Dismissal


def level_of(probabilities: Sequence[float]) -> float:
    """The expected mobility score, 0 to 3."""
    return probabilities[1] + 2 * probabilities[2] + 3 * probabilities[3]


def in_order(entries: Iterable[Entry]) -> list[Entry]:
    """By time, with ties settled so that the order of arrival leaves no trace."""

    def place(entry: Entry) -> tuple[datetime, int, str]:
        if isinstance(entry, ScoredPass):
            return entry.at, 0, entry.pass_id
        return entry.at, 1 if isinstance(entry, Trim) else 2, ""

    return sorted(entries, key=place)
