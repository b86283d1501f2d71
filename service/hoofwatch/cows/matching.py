"""Open-set matching: this cow, a new cow, or unsure.

Each known cow gets the fitted odds of her likeness (`coat.odds`), times her chance of being in the
lane at all. They compete with each other and with the unknown cows, whose odds are even. Whichever
side holds nearly all the probability wins, and otherwise the pass is unsure.

*Strangers* are recent passes that matched nobody. They show how common a coat is among the cows not
yet known, and a stranger who comes again is a new cow.
"""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Literal, TypeVar

import numpy as np

from hoofwatch.arrays import Floats
from hoofwatch.coat.odds import CROWD, odds_model
from hoofwatch.herd.milkings import MILKING

Method = Literal["coat", "new", "tag", "roll_call", "farmer", "unsure", "conflict"]
Doubt = Literal[
    "no_picture", "poor_picture", "plain_coat", "weak_match", "look_alike", "seen_twice"
]
Count = TypeVar("Count", int, Floats)

# The odds that each step needs. Raising one leaves more passes unsure.
SURE = 99.0  # to name a cow
TEACHES = 999.0  # to add the picture to her gallery, where a mistake would spread
NEW = 19.0  # to start a record; one too many does little harm, and is merged later

UNKNOWN_SHARE = 0.1  # unknown cows are expected to be this share of the known ones, and one more
AGAIN = 0.01  # the chance that a cow who has passed comes again in the same milking


@dataclass(frozen=True)
class Likeness:
    """How alike one coat is to each of the nearest cows and strangers, best first."""

    markings: float  # of the coat itself
    cows: Mapping[str, float] = field(default_factory=dict)
    strangers: Mapping[str, float] = field(default_factory=dict)
    met_at: Mapping[str, datetime] = field(default_factory=dict)  # each of those strangers
    known: int = 0  # the cows that it was compared with, near or not
    compared: int = 0  # those, and the strangers

    def odds(self, scores: Mapping[str, float]) -> dict[str, float]:
        """How much each likeness favours its cow over an unknown one."""
        values = np.array(list(scores.values()))
        log_odds = odds_model().log_odds(values, self._nearest, self.compared, self.markings)
        return dict(zip(scores, np.exp(log_odds).tolist(), strict=True))

    def odds_of(self, score: float) -> float:
        return self.odds({"": score})[""]

    @cached_property
    def may_be_hers(self) -> dict[str, float]:
        """A cow leaves the parlour once, so only the most alike stranger of each milking may be."""
        hers: dict[str, float] = {}
        for key, score in self.strangers.items():
            if all(abs(self.met_at[key] - self.met_at[other]) > MILKING for other in hers):
                hers[key] = score
        return hers

    @cached_property
    def _nearest(self) -> Floats:
        others = [score for key, score in self.strangers.items() if key not in self.may_be_hers]
        ranked = sorted([*self.cows.values(), *others], reverse=True)
        return np.array([*ranked, *[math.nan] * CROWD.stop][: CROWD.stop])


@dataclass(frozen=True)
class Roll:
    """What is known of where the candidates were."""

    elsewhere: Collection[str] = ()  # in other tracks at this moment
    passed: Collection[str] = ()  # at another moment of this milking
    unknown: float | None = None  # how many cows without a gallery this may be, if the roll tells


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


def unknown_cows(known: Count) -> Count:
    return 1 + UNKNOWN_SHARE * known  # type: ignore[return-value]


def is_plain(markings: float) -> bool:
    """Too seldom known again to start a record, and too changeable to rule a cow out."""
    return markings < odds_model().least_markings


def is_clear_lead(likeness: float, over: float) -> bool:
    """Whether, of two likenesses of a pied coat, the first is surely the true one."""
    return (likeness - over) * odds_model().pied[1] >= math.log(SURE)


def decide(likeness: Likeness, roll: Roll = _NO_ROLL) -> Verdict:
    unknown = unknown_cows(likeness.known) if roll.unknown is None else roll.unknown
    odds = likeness.odds(likeness.cows)
    cows, strangers = (
        _in_the_lane(each, roll) for each in (odds, likeness.odds(likeness.may_be_hers))
    )
    nearest = sorted(cows, key=cows.__getitem__, reverse=True)[:2]
    best, runner_up, *_ = [*(cows[cow] for cow in nearest), 0.0, 0.0]
    rest = unknown + sum(each for cow, each in cows.items() if cow != nearest[0])
    same = tuple(key for key, each in strangers.items() if each >= TEACHES * rest)
    best_stranger = max(strangers.values(), default=0.0)
    twins = (nearest[0], nearest[1]) if runner_up >= SURE * unknown else None

    if any(odds.get(cow, 0.0) >= max(SURE * unknown, best / SURE) for cow in roll.elsewhere):
        return Verdict(doubt="seen_twice")  # either track may be that cow
    # A stranger may be one of her own passes, so she casts doubt only if she is far more alike.
    if best >= SURE * rest and best_stranger < SURE * best:
        teaches = best >= TEACHES * rest
        return Verdict(nearest[0], teaches=teaches, strangers=same if teaches else (), twins=twins)
    if twins:
        return Verdict(doubt="look_alike", twins=twins)
    if is_plain(likeness.markings):
        return Verdict(doubt="plain_coat")
    # Two of a known cow's passes in one poor light are also very alike, so even a stranger who has
    # come again must more likely be unknown than known.
    if unknown >= (1 if same else NEW) * sum(cows.values()):
        return Verdict(teaches=True, strangers=same)
    return Verdict(doubt="look_alike" if runner_up > unknown else "weak_match")


def _in_the_lane(odds: Mapping[str, float], roll: Roll) -> dict[str, float]:
    return {
        key: each * (AGAIN if key in roll.passed else 1)
        for key, each in odds.items()
        if key not in roll.elsewhere
    }
