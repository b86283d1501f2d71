"""Open-set matching: this cow, a new cow, or unsure.

In a large herd several cows are always somewhat like any coat, and one of them most. So a match
must be high, lead the next cow, and stand out from the crowd of similar coats. That crowd includes
*strangers*: recent passes that matched nobody, and stand in for the cows not yet known.

A cow leaves the parlour once a milking. So one that has already passed needs a better match, and of
the strangers from one milking only the most alike can be this cow.
"""

import math
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

import numpy as np

from hoofwatch.herd.milkings import MILKING

Method = Literal["coat", "new", "tag", "roll_call", "farmer", "unsure", "conflict"]
Doubt = Literal[
    "no_picture", "poor_picture", "plain_coat", "weak_match", "look_alike", "seen_twice"
]

SURE = 0.51  # the likeness that identifies a boldly marked cow in a small herd
# Solid coats are compared by little but their bones, which all cows share, so they must be more
# alike. The bar falls to SURE as `Coat.markings` rises.
SURE_BY_MARKINGS = {0.015: 0.75, 0.04: 0.56, 0.12: SURE}
PATTERNED = 0.065  # a plainer coat does not start a new cow
FEW_COWS, PATTERNED_AMONG_FEW = 10, 0.055  # among so few, less tells her apart
STRANGER = 0.45  # a patterned coat less like every cow than this is a new one at once
SMALL_HERD, PER_TENFOLD = 40, 0.04  # beyond a small herd, SURE rises and STRANGER falls
MARGIN = 0.06  # over the next cow
CROWD_PLACE, WITHIN_CROWD, LEAD_OVER_CROWD = 6, 0.05, 0.14
TEACHES = 0.03  # how far past sure a match must be for the gallery to learn from it
ONE_STRANGER = 0.05  # and for two passes to be one unknown cow
# How much more alike a cow must be to have passed twice in one milking. Among only a few cows, that
# is likelier than a look-alike.
AGAIN_BY_HERD = {FEW_COWS: 0.0, SMALL_HERD: 0.1}
FEW_MISSING = 0.04  # how much less alike, once a milking is over and has accounted for nearly all
MARGIN_AMONG_MISSING = 0.04

# The most that a coat may count for or against a tag. A tag must be able to show a conflict.
ODDS_FOR, ODDS_AGAINST = 1000.0, 1 / 10
EVEN_ODDS_AT, TENFOLD_EVERY = 0.42, 0.05
NOT_HERS = 0.35  # a patterned coat this unlike her gallery is not hers, whatever tag it came with


@dataclass(frozen=True)
class Likeness:
    """How alike one coat is to each of the nearest cows and strangers, best first."""

    cows: Mapping[str, float] = field(default_factory=dict)
    strangers: Mapping[str, float] = field(default_factory=dict)
    compared: int = 0  # cows and strangers, near or not
    markings: Mapping[str, float] = field(default_factory=dict)  # of each of those cows
    met_at: Mapping[str, datetime] = field(default_factory=dict)  # each of those strangers


@dataclass(frozen=True)
class Roll:
    """Which of the candidates are known to have been somewhere else than in this pass."""

    elsewhere: Collection[str] = ()  # in other tracks at this moment
    passed: Collection[str] = ()  # at another moment of this milking
    nearly_complete: bool = False


@dataclass(frozen=True)
class Verdict:
    """A cow, or a doubt. With neither, the coat is new."""

    cow_id: str | None = None
    doubt: Doubt | None = None
    teaches: bool = False
    strangers: tuple[str, ...] = ()  # that were this cow too
    twins: tuple[str, str] | None = None  # two records, either of which alone would be sure

    @property
    def is_new(self) -> bool:
        return not (self.cow_id or self.doubt)


_NO_ROLL = Roll()


def sure_likeness(markings: float) -> float:
    return float(np.interp(markings, list(SURE_BY_MARKINGS), list(SURE_BY_MARKINGS.values())))


def decide(likeness: Likeness, markings: float, roll: Roll = _NO_ROLL) -> Verdict:
    hers = _one_a_milking(likeness)
    cows, strangers = (_possible(each, roll, likeness.compared) for each in (likeness.cows, hers))
    best, runner_up = _ranked(cows.values(), 2)
    nearest = sorted(cows, key=cows.__getitem__, reverse=True)[:2]
    # Her own earlier passes are not a crowd.
    others = [score for key, score in likeness.strangers.items() if key not in hers]
    crowd = _ranked([*likeness.cows.values(), *others], CROWD_PLACE)[-1]
    caution = PER_TENFOLD * math.log10(max(likeness.compared / SMALL_HERD, 1))
    # Dim infrared hides markings that her gallery shows she has.
    usual = likeness.markings.get(nearest[0], markings) if best >= SURE else markings
    high = sure_likeness((markings + usual) / 2) + caution
    sure = max(high, crowd + LEAD_OVER_CROWD)
    enough = max(SURE, sure - FEW_MISSING) if roll.nearly_complete else sure
    teaches = best >= sure + TEACHES
    same = tuple(key for key, score in strangers.items() if score >= max(sure, high + ONE_STRANGER))
    strangers_lead = max(strangers.values(), default=0.0) - best

    if any(likeness.cows.get(cow, 0.0) >= max(sure, best - MARGIN) for cow in roll.elsewhere):
        return Verdict(doubt="seen_twice")  # either track may be that cow
    if best >= enough and strangers_lead < MARGIN * (2 if teaches else 1):
        twins = (nearest[0], nearest[1]) if runner_up >= sure else None
        if best - runner_up < MARGIN:
            return Verdict(doubt="look_alike", twins=twins)
        return Verdict(nearest[0], teaches=teaches, strangers=same if teaches else (), twins=twins)
    if markings < (PATTERNED_AMONG_FEW if likeness.compared < FEW_COWS else PATTERNED):
        return Verdict(doubt="plain_coat")
    # Two of her own passes in one poor light are also very alike, so she must not stand out at all.
    in_the_crowd = best < max(SURE, crowd + WITHIN_CROWD)
    like_nobody = max(likeness.cows.values(), default=0.0) < STRANGER - caution
    if like_nobody or (same and strangers_lead >= MARGIN and in_the_crowd):
        return Verdict(teaches=True, strangers=same)
    return Verdict(doubt="look_alike" if runner_up >= high else "weak_match")


def _possible(scores: Mapping[str, float], roll: Roll, compared: int) -> dict[str, float]:
    again = float(np.interp(compared, list(AGAIN_BY_HERD), list(AGAIN_BY_HERD.values())))
    return {
        key: score - again * (key in roll.passed)
        for key, score in scores.items()
        if key not in roll.elsewhere
    }


def _one_a_milking(likeness: Likeness) -> dict[str, float]:
    """The strangers who may be this cow: the most alike of each milking."""
    hers: dict[str, float] = {}
    for key in sorted(likeness.strangers, key=likeness.strangers.__getitem__, reverse=True):
        if all(abs(likeness.met_at[key] - likeness.met_at[other]) > MILKING for other in hers):
            hers[key] = likeness.strangers[key]
    return hers


def _ranked(scores: Iterable[float], places: int) -> list[float]:
    return [*sorted(scores, reverse=True), *[0.0] * places][:places]


def decide_among_missing(missing: Mapping[str, float], herd: Mapping[str, float]) -> str | None:
    """Which of the few cows that a milking has not accounted for has this coat, if it is clear."""
    best, runner_up = _ranked(missing.values(), 2)
    first, _, third = _ranked(herd.values(), 3)
    # She must still be among the herd's likeliest. The allowance is for rounding.
    if best < max(SURE, runner_up + MARGIN_AMONG_MISSING, first - MARGIN, third - 1e-3):
        return None
    return max(missing, key=missing.__getitem__)


def coat_odds(likeness: float, nearest: Iterable[float]) -> float:
    """How much a coat favours one cow, when a tag has already narrowed the field to a few."""
    # Solid coats are all alike, so one counts only as far as it stands out from the `nearest`.
    even_at = max(EVEN_ODDS_AT, _ranked(nearest, 3)[-1] - TENFOLD_EVERY)
    return min(max(math.pow(10, (likeness - even_at) / TENFOLD_EVERY), ODDS_AGAINST), ODDS_FOR)


def comes_again(likeness: float, markings: float, rivals: Iterable[float]) -> bool:
    """Whether a coat is one that has come with this tag before, and no other cow's."""
    return likeness > max([SURE + ONE_STRANGER if markings >= PATTERNED else STRANGER, *rivals])


def rules_out(likeness: float, markings: float) -> bool:
    """Whether a coat is surely not hers. A solid one looks different in each light: never."""
    return markings >= PATTERNED and likeness < NOT_HERS
