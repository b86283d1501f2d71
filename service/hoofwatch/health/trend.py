"""How a cow walks now and how she usually does, from noisy passes."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta

from hoofwatch.herd.timeline import NEUTRAL, Reading, level_of

HALF_LIFE = timedelta(days=1.5)
MOST_PASSES = 4.0  # however close together they come, each new pass has this share of a say
USUAL_PASSES = 30
SETTLED_PASSES = 6
LARGEST_USUAL_STEP = 4.3  # so that a stranger's pass, or a case setting in, moves `usual` little


@dataclass(slots=True)
class Trend:
    log_odds: list[float] = field(default_factory=lambda: [0.0] * 3)  # of at least 1, 2 and 3
    weight: float = 0.0  # how many passes' worth they rest on
    last_at: datetime | None = None
    usual: float = 0.0
    usual_passes: float = 0

    @property
    def level(self) -> float:
        return level_of(self.log_odds)

    @property
    def settled(self) -> bool:
        return self.usual_passes >= SETTLED_PASSES

    def add(self, reading: Reading) -> None:
        kept = 0.5 ** ((reading.at - self.last_at) / HALF_LIFE) if self.last_at else 0.0
        earlier = min(self.weight * kept, MOST_PASSES - reading.weight)
        self.weight = max(earlier + reading.weight, 1.0)
        self.log_odds = [
            neutral + (earlier * (old - neutral) + new - neutral) / self.weight
            for old, new, neutral in zip(self.log_odds, reading.log_odds, NEUTRAL, strict=True)
        ]
        self.last_at = reading.at

    def learn_usual(self, reading: Reading) -> None:
        step = reading.above(self.usual)
        if self.settled:
            step = max(-LARGEST_USUAL_STEP, min(step, LARGEST_USUAL_STEP))
        self.usual_passes = min(self.usual_passes + reading.weight, USUAL_PASSES)
        self.usual += step / self.usual_passes

    def accept_as_usual(self) -> None:
        if self.last_at:
            self.usual, self.usual_passes = self.level, SETTLED_PASSES
