"""How a cow walks now and how she usually does, from noisy passes."""

import math
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from hoofwatch.herd.timeline import ScoredPass, level_of

HALF_LIFE = timedelta(days=1.5)
MOST_PASSES = 4.0  # however close together they come, each new pass has this share of a say
USUAL_PASSES = 40
FEWEST_USUAL_PASSES = 5
LARGEST_USUAL_STEP = 0.6  # so that a stranger's pass, or a case setting in, hardly moves `usual`


@dataclass(slots=True)
class Trend:
    probabilities: list[float] = field(default_factory=lambda: [0.0] * 4)
    weight: float = 0.0  # how many passes' worth they rest on
    last_at: datetime | None = None
    latest: list[float] = field(default_factory=list)  # the last two passes' levels, newest last
    usual: float = 0.0
    usual_passes: int = 0
    calibrations: dict[str, int | None] = field(default_factory=dict)  # by camera

    @property
    def level(self) -> float:
        return level_of(self.probabilities)

    @property
    def spread(self) -> float:
        """The standard deviation of her mobility score."""
        level = self.level
        return math.sqrt(
            sum(p * (score - level) ** 2 for score, p in enumerate(self.probabilities))
        )

    @property
    def knows_usual(self) -> bool:
        return self.usual_passes >= FEWEST_USUAL_PASSES

    def add(self, scored: ScoredPass) -> None:
        version = scored.calibration_version
        if self.calibrations.get(scored.camera_id, version) != version:
            self.weight, self.usual_passes, self.latest = 0.0, 0, []  # they were on another scale
        self.calibrations[scored.camera_id] = version

        kept = 0.5 ** ((scored.at - self.last_at) / HALF_LIFE) if self.last_at else 0.0
        self.weight = min(self.weight * kept + 1, MOST_PASSES)
        self.probabilities = [
            old + (new - old) / self.weight
            for old, new in zip(self.probabilities, scored.probabilities, strict=True)
        ]
        self.last_at = scored.at
        self.latest = [*self.latest[-1:], level_of(scored.probabilities)]

    def learn_usual(self) -> None:
        """Count the latest pass as one of her ordinary ones."""
        step = self.latest[-1] - self.usual
        if self.knows_usual:
            step = max(-LARGEST_USUAL_STEP, min(step, LARGEST_USUAL_STEP))
        self.usual_passes = min(self.usual_passes + 1, USUAL_PASSES)
        self.usual += step / self.usual_passes

    def accept_as_usual(self) -> None:
        self.usual = self.level
        self.usual_passes = max(self.usual_passes, FEWEST_USUAL_PASSES)
