"""The thresholds of the alert rules. Levels are expected mobility scores, 0 to 3."""

from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Literal

Sensitivity = Literal["low", "normal", "high"]
State = Literal["unknown", "stale", "sound", "watch", "new_case", "chronic", "recovering"]

RULES_VERSION = 1
"""Raise it when `Course` changes shape or meaning: stored courses are then worked out afresh."""

SEVERE = 3

STALE_AFTER = timedelta(days=5)
CHRONIC_AFTER = timedelta(days=14)
QUIET_AFTER_TRIM = timedelta(days=7)
RECHECK_AFTER_TRIM = timedelta(days=14)
RECOVERED_AFTER = timedelta(days=4)
LONGEST_ONSET = timedelta(days=5)


@dataclass(frozen=True)
class Rules:
    lame_level: float = 1.45  # lame whatever her past; raising it misses cows lame from the start
    rise: float = 0.6  # over her usual level; raising it makes alerts later
    rise_floor: float = 0.95  # a rise that stays under this level is only watched
    severe_level: float = 2.2
    sharp_rise: float = 0.8  # over her level at a trim, to end its quiet period
    slack: float = 0.25  # how far short of lame a pass may fall and still back a case
    clearance: float = 0.35  # how far under lame she must be to be mending, or not watched

    def stricter_by(self, step: float) -> "Rules":
        return replace(
            self,
            lame_level=self.lame_level + step,
            rise=self.rise + step,
            rise_floor=self.rise_floor + step,
        )


STRICTNESS: dict[Sensitivity, float] = {"low": 0.2, "normal": 0.0, "high": -0.15}


def rules_for(sensitivity: Sensitivity) -> Rules:
    return Rules().stricter_by(STRICTNESS[sensitivity])
