"""The things that happen to a cow, from which her state follows."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, Literal

import numpy as np

from hoofwatch.arrays import Floats
from hoofwatch.gait.mobility import LAME_FROM, from_log_odds, to_log_odds
from hoofwatch.herd.milkings import MILKING
from hoofwatch.herd.rules import RECHECK_AFTER_TRIM

SUREST = 12.0
NEUTRAL = (0.3, -1.1, -3.0)
"""The scorer's log-odds of at least 1, 2 and 3 for a walk that shows nothing either way."""


@dataclass(frozen=True, slots=True)
class ScoredPass:
    at: datetime
    pass_id: str
    log_odds: Sequence[float]  # of mobility at least 1, 2 and 3
    camera_id: str = ""
    calibration_version: int | None = None
    provisional: bool = True
    vouched: bool = False  # a person said that it is her, or it has been an alert of its own
    weight: float = 1.0  # 1 for a whole walk; less of one leaves `log_odds` nearer to `NEUTRAL`


@dataclass(frozen=True, slots=True)
class Reading:
    """Her passes in one milking. Other cameras, files and laps see the same gait again."""

    at: datetime  # of the first
    passes: Sequence[ScoredPass]
    log_odds: Sequence[float]
    weight: float
    pass_id: str  # the one that shows her best

    @classmethod
    def of(cls, passes: Sequence[ScoredPass]) -> "Reading":
        clearest = max(passes, key=lambda each: (each.weight, level_of(each.log_odds)))
        log_odds = clearest.log_odds
        if len(passes) > 1:
            weights = [each.weight for each in passes]
            log_odds = np.average([each.log_odds for each in passes], 0, weights).tolist()
        return cls(passes[0].at, passes, log_odds, clearest.weight, clearest.pass_id)

    @property
    def level(self) -> float:
        return level_of(self.log_odds)

    @property
    def severe(self) -> bool:
        return self.log_odds[-1] > 0

    def above(self, level: float) -> float:
        """How much higher it is than a cow at `level` would read, seen as well as she was."""
        return self.level - level_of(NEUTRAL) - self.weight * (level - level_of(NEUTRAL))


@dataclass(frozen=True, slots=True)
class Trim:
    at: datetime  # later than `treated_at` if it answers a case that was only proven later
    treated_at: datetime
    found: bool = True  # a lesion, or something else that needed care
    is_recheck: bool = False
    wait: timedelta = RECHECK_AFTER_TRIM  # until she is to be looked at again


@dataclass(frozen=True, slots=True)
class Opinion:
    """A vet's score of her, or a flag from anyone who saw her lame."""

    at: datetime
    mobility_score: int
    source: Literal["vet", "flag"]
    pass_id: str | None = None  # the clip that was scored

    @property
    def lame(self) -> bool:
        return self.mobility_score >= LAME_FROM

    @property
    def log_odds(self) -> list[float]:
        """A person's score is about nine times in ten right."""
        return [6.0 * (self.mobility_score - boundary) + 3 for boundary in (1, 2, 3)]


@dataclass(frozen=True, slots=True)
class Dismissal:
    """The farmer looked at her and found that the alert was wrong."""

    at: datetime


Fact = ScoredPass | Opinion | Trim | Dismissal
Entry = Reading | Opinion | Trim | Dismissal


def log_odds_of(probabilities: Sequence[float] | Floats) -> Any:
    """`to_log_odds` as lists, for one pass or many, and never surer than a scorer can be."""
    return np.clip(to_log_odds(np.asarray(probabilities)), -SUREST, SUREST).tolist()


def probabilities_of(log_odds: Sequence[float]) -> list[float]:
    probabilities: list[float] = from_log_odds(np.asarray(log_odds)).tolist()
    return probabilities


def level_of(log_odds: Sequence[float]) -> float:
    return log_odds[LAME_FROM - 1]


def in_order(facts: Sequence[Fact]) -> list[Entry]:
    """By time, with passes joined into readings. The order of arrival leaves no trace."""
    milkings: list[list[ScoredPass]] = []
    passes = (fact for fact in facts if isinstance(fact, ScoredPass))
    for scored in sorted(passes, key=lambda each: (each.at, each.pass_id)):
        if not milkings or scored.at - milkings[-1][0].at >= MILKING:
            milkings.append([])
        milkings[-1].append(scored)
    entries: list[Entry] = [*map(Reading.of, milkings)]
    opinions = (fact for fact in facts if isinstance(fact, Opinion))
    entries += sorted(opinions, key=lambda each: (each.mobility_score, each.source))
    trims = (fact for fact in facts if isinstance(fact, Trim))
    entries += sorted(trims, key=lambda each: (each.treated_at, not each.found, -each.wait))
    entries += [fact for fact in facts if isinstance(fact, Dismissal)]
    return sorted(entries, key=lambda entry: entry.at)  # ties stay in the order above
