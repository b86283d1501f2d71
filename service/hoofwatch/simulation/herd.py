"""A herd's true mobility at each milking, and the passes that a camera would report of it."""

from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np

from hoofwatch.arrays import Floats, Ints
from hoofwatch.simulation.score_errors import ScoreErrors

MILKINGS_A_DAY = 2
MILKING_LASTS_S = 2 * 3600

LAME_ON_DAY_ONE = 0.2
NEW_CASES_A_WEEK = 0.02  # for each cow in the herd; relapses come on top
IMPERFECT = 0.4  # of the cows that are not lame, those at mobility 1, as in the Wageningen walks
SUDDEN = 0.15  # of cases, those that reach mobility 3 overnight
FROM_IMPERFECT = 0.25  # of new cases, those in a cow already at mobility 1
RELAPSE = 0.3
SHORTEST_CASE_DAYS = 14
MENDING_DAYS = 5


@dataclass(frozen=True)
class TrueCase:
    """Its times count milkings. One with `lame_from` 0 was lame before the camera came."""

    cow: int
    declines_from: int
    lame_from: int
    lame_until: int
    severe: bool


@dataclass(frozen=True)
class Herd:
    mobility: Ints  # (cows, milkings)
    cases: list[TrueCase]


@dataclass(frozen=True)
class Passes:
    """In order of time."""

    milking: Ints
    offset_s: Floats  # from the start of that milking
    cow: Ints  # who walked
    taken_for: Ints  # who she was identified as
    probabilities: Floats  # (passes, 4)
    weights: Floats  # of each as evidence; 0 if too little of her was seen to score

    def times(self, first_milking: datetime) -> list[datetime]:
        seconds = self.milking * (86400 / MILKINGS_A_DAY) + self.offset_s
        return [first_milking + timedelta(seconds=each) for each in seconds.tolist()]


def draw_herd(cows: int, days: int, rng: np.random.Generator, case_days: float = 50) -> Herd:
    """`case_days` is the mean length of a case. The default keeps a fifth of the herd lame."""
    milkings = days * MILKINGS_A_DAY
    usual = (rng.random(cows) < IMPERFECT).astype(np.int8)
    herd = Herd(usual[:, None].repeat(milkings, axis=1), [])
    free_from = np.zeros(cows, dtype=int)

    def fall_lame(cow: int, start: int, already: bool = False) -> None:
        """One case, and any relapses."""
        while start < milkings:
            severe = rng.random() < SUDDEN
            lame_from = start if severe or already else start + _milkings(rng.uniform(3, 7))
            lasts = SHORTEST_CASE_DAYS + rng.exponential(case_days - SHORTEST_CASE_DAYS)
            until = lame_from + _milkings(lasts)
            free_from[cow] = until + _milkings(MENDING_DAYS)
            herd.mobility[cow, start : free_from[cow]] = 1
            herd.mobility[cow, lame_from:until] = 3 if severe else 2
            herd.cases.append(TrueCase(cow, start, lame_from, until, severe))
            if rng.random() >= RELAPSE:
                return
            start, already = free_from[cow] + _milkings(rng.uniform(10, 35)), False

    for cow in rng.choice(cows, round(cows * LAME_ON_DAY_ONE), replace=False).tolist():
        fall_lame(cow, 0, already=True)
    for start in np.sort(rng.integers(1, milkings, round(cows * NEW_CASES_A_WEEK * days / 7))):
        free = (free_from < start) & (usual == (rng.random() < FROM_IMPERFECT))
        if free.any():
            fall_lame(int(rng.choice(np.flatnonzero(free))), int(start))
    return herd


def add_mild_spells(herd: Herd, rng: np.random.Generator) -> None:
    """As often as a new case, a cow at 0 goes to 1 for one to three weeks and is never lame."""
    cows, milkings = herd.mobility.shape
    weeks = milkings / _milkings(7)
    for start in rng.integers(0, milkings, round(cows * NEW_CASES_A_WEEK * weeks)):
        cow = rng.choice(np.flatnonzero(herd.mobility[:, start] == 0))
        spell = herd.mobility[cow, start : start + _milkings(rng.uniform(7, 21))]
        np.maximum(spell, 1, out=spell)


def milking_time(first_milking: datetime, milking: int) -> datetime:
    return first_milking + timedelta(days=milking / MILKINGS_A_DAY)


def _milkings(days: float) -> int:
    return round(days * MILKINGS_A_DAY)


def draw_passes(
    herd: Herd,
    errors: ScoreErrors,
    rng: np.random.Generator,
    missing: float = 1 / 3,
    misidentified: float = 0.01,
    partial: float = 0.0,
) -> Passes:
    cows = len(herd.mobility)
    cow, milking = np.nonzero(rng.random(herd.mobility.shape) >= missing)
    offset_s = rng.uniform(0, MILKING_LASTS_S, len(cow))
    order = np.lexsort((offset_s, milking))
    cow, milking, offset_s = cow[order], milking[order], offset_s[order]
    another = (cow + rng.integers(1, cows, len(cow))) % cows
    taken_for = np.where(rng.random(len(cow)) < misidentified, another, cow)
    probabilities, weights = errors.draw_some_partial(herd.mobility, partial, rng)
    return Passes(
        milking, offset_s, cow, taken_for, probabilities[cow, milking], weights[cow, milking]
    )
