"""The thresholds of the alert rules.

A *level* is the log-odds of being lame: 0 is an even chance, -2.2 is 10% and 2.2 is 90%. On that
scale the scorer's errors are about the same size for sound and lame cows.
"""

from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Literal

Sensitivity = Literal["low", "normal", "high"]
State = Literal[
    "unknown", "stale", "not_in_milk", "sound", "watch", "new_case", "chronic", "recovering"
]

RULES_VERSION = 1
"""Raise it when `Course` changes shape or meaning: stored courses are then worked out afresh."""

SEVERE = 3

STALE_AFTER = timedelta(days=5)
CHRONIC_AFTER = timedelta(days=14)
QUIET_AFTER_TRIM = timedelta(days=7)
RECHECK_AFTER_TRIM = timedelta(days=14)  # the longest that a trim keeps a case off the list
SAME_VISIT = timedelta(hours=12)  # feet that are recorded this close together
PERSON_STANDS_FOR = timedelta(days=14)  # a person saw her lame, whatever the camera then reads
RECOVERED_AFTER = timedelta(days=5)
LONGEST_ONSET = timedelta(days=7)
SHOWN_FOR = timedelta(days=2)  # then a case is shown by a newer pass, even a better-looking one


@dataclass(frozen=True)
class Rules:
    # The absolute test: her mean level, less `margin` over the root of its passes, is this high.
    lame_level: float = -0.9  # raising it misses cows that were lame on arrival
    margin: float = 2.5
    # The test against her own past. Her limit is `rise + carried * usual + unsure / passes`.
    rise: float = 1.0  # raising it misses cows that go from 1 to 2
    carried: float = 0.85  # under 1, as a cow that reads high has less far to go
    unsure: float = 2.4
    lowest_limit: float = -3.05  # a rise that stays below this is too slight to be lameness
    proof: float = 3.45  # the sum over her limit that opens a case; raising it makes alerts later
    one_pass: float = 0.92  # the most of it that one pass can give, as it may be another cow's
    clearance: float = 0.55  # how far below her limit she must be to be mending
    setback: float = 0.25  # how far back up she may then go
    sharp_rise: float = 3.45  # over her level at a trim, or over `lame_level`, to end the quiet
    progress: float = 1.0  # a change in her level since a trim that is more than noise

    def stricter_by(self, step: float) -> "Rules":
        return replace(
            self,
            lame_level=self.lame_level + step,
            rise=self.rise + step,
            lowest_limit=self.lowest_limit + step,
        )


STRICTNESS: dict[Sensitivity, float] = {"low": 0.5, "normal": 0.0, "high": -0.4}


def rules_for(sensitivity: Sensitivity) -> Rules:
    return Rules().stricter_by(STRICTNESS[sensitivity])
