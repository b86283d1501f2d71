"""Why a cow is on the list, in a farmer's words."""

from collections.abc import Sequence

from hoofwatch.gait.vocabulary import PHRASES
from hoofwatch.health.course import Cause

CAUSES: dict[Cause, str] = {
    "lame": "lame on several passes",
    "rise": "walking worse than she usually does",
    "severe": "severely lame",
    "worse_after_trim": "sharply worse since her trim",
}


def reasons_for(cause: Cause, drivers: Sequence[str]) -> list[str]:
    """`drivers` are trait names, perhaps from an earlier release's scorer."""
    return [CAUSES[cause], *(PHRASES[name] for name in drivers if name in PHRASES)]
