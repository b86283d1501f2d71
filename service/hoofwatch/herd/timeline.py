"""The things that happen to a cow, from which her state follows."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import numpy as np

from hoofwatch.arrays import Floats
from hoofwatch.gait.mobility import LAME_FROM, from_log_odds, to_log_odds

SUREST = 12.0


@dataclass(frozen=True, slots=True)
class ScoredPass:
    at: datetime
    pass_id: str
    log_odds: Sequence[float]  # of mobility at least 1, 2 and 3
    camera_id: str = ""
    calibration_version: int | None = None
    provisional: bool = True
    vouched: bool = False  # a person said that it is her, so it cannot be another cow's

    @property
    def level(self) -> float:
        return level_of(self.log_odds)

    @property
    def severe(self) -> bool:
        return self.log_odds[-1] > 0


@dataclass(frozen=True, slots=True)
class Trim:
    at: datetime


@dataclass(frozen=True, slots=True)
class Dismissal:
    """The farmer looked at her and found that the alert was wrong."""

    at: datetime


Entry = ScoredPass | Trim | Dismissal


def log_odds_of(probabilities: Sequence[float] | Floats) -> Any:
    """`to_log_odds` as lists, for one pass or many, and never surer than a scorer can be."""
    return np.clip(to_log_odds(np.asarray(probabilities)), -SUREST, SUREST).tolist()


def probabilities_of(log_odds: Sequence[float]) -> list[float]:
    probabilities: list[float] = from_log_odds(np.asarray(log_odds)).tolist()
    return probabilities


def level_of(log_odds: Sequence[float]) -> float:
    return log_odds[LAME_FROM - 1]


def in_order(entries: Iterable[Entry]) -> list[Entry]:
    """By time, with ties settled so that the order of arrival leaves no trace."""

    def place(entry: Entry) -> tuple[datetime, int, str]:
        if isinstance(entry, ScoredPass):
            return entry.at, 0, entry.pass_id
        return entry.at, 1 if isinstance(entry, Trim) else 2, ""

    return sorted(entries, key=place)
