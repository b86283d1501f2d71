"""Open-set matching: this cow, a new cow, or unsure.

In a large herd several cows are always somewhat like any coat, and one of them most. So a match
must be high, lead the next cow, and stand out from the crowd of similar coats. That crowd includes
*strangers*: recent passes that matched nobody, and stand in for the cows not yet known.
"""

import math
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

Method = Literal["coat", "new", "tag", "roll_call", "farmer", "unsure", "conflict"]
Doubt = Literal[
    "no_picture", "poor_picture", "plain_coat", "weak_match", "look_alike", "seen_twice"
]

SURE = 0.51  # the likeness that identifies a boldly marked cow in a small herd
# Solid coats are compared by little but their bones, which all cows share, so they must be more
# alike. The bar falls to SURE as `Coat.markings` rises.
SURE_BY_MARKINGS = {0.015: 0.75, 0.04: 0.56, 0.12: SURE}
PATTERNED = 0.065  # a plainer coat does not start a new cow
STRANGER = 0.45  # a patterned coat less like every cow than this is a new one at once
SMALL_HERD, PER_TENFOLD = 40, 0.04  # beyond a small herd, SURE rises and STRANGER falls
MARGIN = 0.06  # over the next cow
CROWD_PLACE, WITHIN_CROWD, LEAD_OVER_CROWD = 6, 0.09, 0.14
TEACHES = 0.03  # how far past sure a match must be for the gallery to learn from it
ONE_STRANGER = 0.05  # and for two passes to be one unknown cow
MARGIN_AMONG_MISSING = 0.04

# The most that a coat may count for or against a tag. A tag must be able to show a conflict.
ODDS_FOR, ODDS_AGAINST, ODDS_AGAINST_IF_SOLID = 1000.0, 1 / 30, 1 / 10
EVEN_ODDS_AT, TENFOLD_EVERY = 0.42, 0.05


@dataclass(frozen=True)
class Likeness:
    """Of one coat to the nearest of those that it was compared with, best first."""

    cows: Mapping[str, float] = field(default_factory=dict)
    strangers: Mapping[str, float] = field(default_factory=dict)
    compared: int = 0  # cows and strangers, near or not
    markings: Mapping[str, float] = field(default_factory=dict)  # of each of those cows


@dataclass(frozen=True)
class Verdict:
    """A cow, or a doubt. With neither, the coat is new."""

    cow_id: str | None = None
    doubt: Doubt | None = None
    teaches: bool = False
    strangers: tuple[str, ...] = ()  # that were this cow too


def sure_likeness(markings: float) -> float:
    return float(np.interp(markings, list(SURE_BY_MARKINGS), list(SURE_BY_MARKINGS.values())))


def decide(likeness: Likeness, markings: float, elsewhere: Collection[str] = ()) -> Verdict:
    """The cows and strangers `elsewhere` are in other tracks at this moment."""
    cows, strangers = (
        {key: score for key, score in scores.items() if key not in elsewhere}
        for scores in (likeness.cows, likeness.strangers)
    )
    best, runner_up = _ranked(cows.values(), 2)
    crowd = _ranked([*likeness.cows.values(), *likeness.strangers.values()], CROWD_PLACE)[-1]
    caution = PER_TENFOLD * math.log10(max(likeness.compared / SMALL_HERD, 1))
    nearest = max(cows, key=cows.__getitem__, default="")
    # Dim infrared hides markings that her gallery shows she has.
    hers = likeness.markings.get(nearest, markings) if best >= SURE else markings
    high = sure_likeness((markings + hers) / 2) + caution
    sure = max(high, crowd + LEAD_OVER_CROWD)
    same = tuple(key for key, score in strangers.items() if score >= max(sure, high + ONE_STRANGER))
    more_like_a_stranger = max(strangers.values(), default=0.0) >= best + MARGIN

    if any(likeness.cows.get(cow, 0.0) >= max(sure, best - MARGIN) for cow in elsewhere):
        return Verdict(doubt="seen_twice")  # either track may be that cow
    if best >= sure and not more_like_a_stranger:
        if best - runner_up < MARGIN:
            return Verdict(doubt="look_alike")
        teaches = best >= sure + TEACHES
        return Verdict(nearest, teaches=teaches, strangers=same if teaches else ())
    if markings < PATTERNED:
        return Verdict(doubt="plain_coat")
    # Two of her own passes in one poor light are also very alike, so she must not stand out at all.
    in_the_crowd = best < max(high, crowd + WITHIN_CROWD)
    if best < STRANGER - caution or (same and more_like_a_stranger and in_the_crowd):
        return Verdict(teaches=True, strangers=same)
    return Verdict(doubt="look_alike" if runner_up >= high else "weak_match")


def _ranked(scores: Iterable[float], places: int) -> list[float]:
    return [*sorted(scores, reverse=True), *[0.0] * places][:places]


def decide_among_missing(missing: Mapping[str, float], herd: Mapping[str, float]) -> str | None:
    """Which of the few cows that a milking has not accounted for has this coat, if it is clear."""
    best, runner_up = _ranked(missing.values(), 2)
    if best < max(SURE, runner_up + MARGIN_AMONG_MISSING, max(herd.values(), default=0.0) - MARGIN):
        return None
    return max(missing, key=missing.__getitem__)


def coat_odds(likeness: float, markings: float) -> float:
    """How much a coat favours one cow, when a tag has already narrowed the field to a few."""
    # A solid coat looks different in every light, so it can say little against a cow.
    least = ODDS_AGAINST if markings >= PATTERNED else ODDS_AGAINST_IF_SOLID
    return min(max(math.pow(10, (likeness - EVEN_ODDS_AT) / TENFOLD_EVERY), least), ODDS_FOR)
