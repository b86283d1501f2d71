"""The order and timing in which a herd leaves the parlour, and what a tag reader makes of it."""

from dataclasses import dataclass

import numpy as np

SIDE_OF_PARLOUR = 20  # cows let out together
NOSE_TO_TAIL = 0.7  # the share of cows that follow the one ahead at once
OVERTAKING = 0.05  # the share of those that pass her between camera and reader
MISSED_READS = 0.1
MISSED_PASSES = 0.02
READER_AWAY_M = 3.0
IN_VIEW_M = 6.0


@dataclass(frozen=True)
class Exit:
    cow: int
    start_s: float
    duration_s: float
    filmed: bool
    reads_s: list[float]  # on a true clock; empty if the reader missed her


def draw_milking(cows: int, direction: str, rng: np.random.Generator) -> list[Exit]:
    """The reader stands to the right of the camera."""
    following = rng.random(cows) < NOSE_TO_TAIL
    gaps_s = rng.uniform(2.0, 3.5, cows) + ~following * rng.exponential(8, cows)
    gaps_s[::SIDE_OF_PARLOUR] += 150
    middles_s = np.cumsum(gaps_s)
    speeds = np.clip(rng.normal(1.2, 0.18, cows), 0.6, None)
    to_reader_s = READER_AWAY_M / speeds * (1 if direction == "right" else -1)
    at_reader_s = middles_s + to_reader_s + rng.normal(0, 0.3, cows)
    for place in np.flatnonzero(following & (rng.random(cows) < OVERTAKING)):
        if place % SIDE_OF_PARLOUR:
            at_reader_s[[place - 1, place]] = at_reader_s[[place, place - 1]]
    reads = np.where(rng.random(cows) < MISSED_READS, 0, rng.integers(1, 4, cows))
    return [
        Exit(
            cow=int(cow),
            start_s=float(middles_s[place] - IN_VIEW_M / speeds[place] / 2),
            duration_s=float(IN_VIEW_M / speeds[place]),
            filmed=rng.random() >= MISSED_PASSES,
            reads_s=[float(at_reader_s[place] + 0.3 * repeat) for repeat in range(reads[place])],
        )
        for place, cow in enumerate(rng.permutation(cows))
    ]
