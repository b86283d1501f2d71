"""Open-set matching: this cow, a new cow, or unsure."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Literal

Doubt = Literal[
    "no_picture", "poor_picture", "plain_coat", "weak_match", "look_alike", "seen_twice"
]

SURE = 0.52  # the likeness that identifies a patterned cow
MARGIN = 0.08  # and her lead over the next cow
STRANGER = 0.45  # a patterned coat less like every cow than this is a new one
TEACHES = 0.05  # how far past sure a match must be for the gallery to learn from it
# Solid coats are compared by little but their bones, which all cows share, so they must be more
# alike. The bar falls to SURE as `Coat.markings` rises to PATTERNED.
SURE_IF_SOLID = 0.6
PATTERNED = 0.08

# The most that a coat may count for or against a tag. A tag must be able to show a conflict.
ODDS_FOR, ODDS_AGAINST, ODDS_AGAINST_IF_SOLID = 1000.0, 1 / 30, 1 / 10
EVEN_ODDS_AT, TENFOLD_EVERY = 0.42, 0.05


@dataclass(frozen=True)
class Verdict:
    """A cow, or a doubt. With neither, the coat is new."""

    cow_id: str | None = None
    doubt: Doubt | None = None
    teaches: bool = False


def sure_likeness(markings: float) -> float:
    return SURE + (SURE_IF_SOLID - SURE) * max(0.0, 1 - markings / PATTERNED)


def decide(
    likeness: Mapping[str, float], markings: float, elsewhere: Collection[str] = ()
) -> Verdict:
    """Judge a coat by its likeness to each cow. The cows `elsewhere` are in other tracks now."""
    sure = sure_likeness(markings)
    ranked = sorted(
        ((score, cow) for cow, score in likeness.items() if cow not in elsewhere), reverse=True
    )
    best, runner_up, crowd = [*(score for score, _ in ranked), 0.0, 0.0, 0.0][:3]
    # If she matches a cow in another track, either track may be that cow.
    if any(likeness.get(cow, 0.0) >= max(sure, best - MARGIN) for cow in elsewhere):
        return Verdict(doubt="seen_twice")
    if best >= sure:
        if best - runner_up < MARGIN:
            return Verdict(doubt="look_alike")
        return Verdict(ranked[0][1], teaches=best >= sure + TEACHES)
    if markings < PATTERNED:
        return Verdict(doubt="plain_coat")
    # In a large herd several cows are always somewhat like a stranger.
    return Verdict(doubt="weak_match") if best >= max(STRANGER, crowd + MARGIN) else Verdict()


def coat_odds(likeness: float, markings: float) -> float:
    """How much a coat favours one cow, when a tag has already narrowed the field to a few."""
    # A solid coat looks different in every light, so it can say little against a cow.
    least = ODDS_AGAINST if markings >= PATTERNED else ODDS_AGAINST_IF_SOLID
    return min(max(math.pow(10, (likeness - EVEN_ODDS_AT) / TENFOLD_EVERY), least), ODDS_FOR)
