"""Why a cow is on the list, in a farmer's words."""

from collections.abc import Sequence
from datetime import datetime

from hoofwatch.gait.mobility import LAME_FROM
from hoofwatch.gait.vocabulary import PHRASES
from hoofwatch.health.course import Case, Cause
from hoofwatch.herd.rules import CHRONIC_AFTER, SEVERE

CAUSES: dict[Cause, str] = {
    "lame": "lame on several passes",
    "rise": "walking worse than she usually does",
    "severe": "severely lame",
    "worse_after_trim": "sharply worse since her trim",
    "vet": "scored lame by the vet",
    "flag": "seen lame by a person",
}


MILDER = "not yet walking soundly"
UNEXPLAINED = "very lame with nothing found in her feet, so she needs a vet today"


def present_reason(case: Case, mobility_score: int, scored_at: datetime) -> str:
    """What opened or worsened an open case, for as long as that still describes her."""
    if case.unexplained and mobility_score == SEVERE:
        return UNEXPLAINED
    age = scored_at - (case.worsened_at or case.detected_at)
    least = {"severe": SEVERE, "rise": 0}.get(case.cause, LAME_FROM)
    if not age or (age < CHRONIC_AFTER and mobility_score >= least):
        return CAUSES[case.cause]
    return {SEVERE: CAUSES["severe"], LAME_FROM: CAUSES["lame"]}.get(mobility_score, MILDER)


def signs_of(drivers: Sequence[str]) -> list[str]:
    """`drivers` are trait names, perhaps from an earlier release's scorer."""
    return [PHRASES[name] for name in drivers if name in PHRASES]
