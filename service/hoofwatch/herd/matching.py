"""Open-set matching: this cow, a new cow, or unsure."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Literal

Doubt = Literal[
    "no_picture", "poor_picture", "plain_coat", "weak_match", "look_alike", "seen_twice"
]

SURE = 0.55  # the likeness that identifies a patterned cow
MARGIN = 0.08  # and her lead over the next cow
STRANGER = 0.45  # a patterned coat less like every cow than this is a new one
TEACHES = 0.05  # how far past sure a match must be for the gallery to learn from it
# Solid coats are compared by little but their bones, which all cows share, so they must be more
# alike. The bar falls to SURE as `Coat.markings` rises to PATTERNED.
SURE_IF_SOLID = 0.65
PATTERNED = 0.03
STRONGEST_ODDS = 30.0  # that a coat may give for or against a tag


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
    best, runner_up = [*(score for score, _ in ranked), 0.0, 0.0][:2]
    # If she matches a cow in another track, either track may be that cow.
    if any(likeness.get(cow, 0.0) >= max(sure, best - MARGIN) for cow in elsewhere):
        return Verdict(doubt="seen_twice")
    if best >= sure:
        if best - runner_up < MARGIN:
            return Verdict(doubt="look_alike")
        return Verdict(ranked[0][1], teaches=best >= sure + TEACHES)
    if markings < PATTERNED:
        return Verdict(doubt="plain_coat")
    return Verdict(doubt="weak_match") if best >= STRANGER else Verdict()


def coat_odds(likeness: float, markings: float) -> float:
    """How much a coat favours one cow, when a tag has already narrowed the field to a few."""
    strength = min(max((likeness - STRANGER) / (SURE - STRANGER), -1.0), 1.0)
    # A solid coat looks different in every light, so it cannot speak against a cow.
    return math.pow(STRONGEST_ODDS, strength if markings >= PATTERNED else max(strength, 0.0))
