"""The thresholds of the alert rules.

A *level* is the log-odds of being lame: 0 is an even chance, -2.2 is 10% and 2.2 is 90%. On that
scale the scorer's errors are about the same size for sound and lame cows.
"""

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
LONGEST_ONSET = timedelta(days=7)


@dataclass(frozen=True)
class Rules:
    """A pass counts against a cow by how far it lies above her limit, and for her when below."""

    lame_level: float = -0.5  # no cow's limit is higher; raising it misses those lame on arrival
    rise: float = 2.0  # her limit lies this far above her usual level; raising it delays alerts
    lowest_limit: float = -3.5  # a rise that stays below this is too slight to be lameness
    proof: float = 5.0  # the sum that opens a case; raising it makes alerts later and fewer
    one_pass: float = 0.7  # the most of that sum that one pass can give, as it may be another cow's
    clearance: float = 0.7  # how far below her limit she must be to be mending
    sharp_rise: float = 2.5  # over her level at a trim, or over `lame_level`, to end the quiet

    def stricter_by(self, step: float) -> "Rules":
        return replace(
            self,
            lame_level=self.lame_level + step,
            rise=self.rise + step,
            lowest_limit=self.lowest_limit + step,
        )


STRICTNESS: dict[Sensitivity, float] = {"low": 0.6, "normal": 0.0, "high": -0.4}


def rules_for(sensitivity: Sensitivity) -> Rules:
    return Rules().stricter_by(STRICTNESS[sensitivity])
