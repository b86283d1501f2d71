"""A simulated cow's calvings and trims."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta

import numpy as np
from sqlalchemy.orm import Session

from hoofwatch.health.trims import Visit, columns_of
from hoofwatch.herd.treatments import Finding, Foot, FootFinding
from hoofwatch.runtime.service import Service
from hoofwatch.store.tables.cows import Cow
from hoofwatch.store.tables.health import Treatment

CALVING_INTERVAL = timedelta(days=385)
ROUTINE_TRIM_AFTER = timedelta(days=80)  # calving
TRIMMED_ROUTINELY = 0.7  # of lactations
TRIMMED_EARLY = 0.5  # of cases; each is also trimmed shortly before it ends
EARLY_TRIM_DAYS = (1, 8)  # after she turns lame
TRIM_CURES_IN = timedelta(days=6)
RECHECKED = 0.8  # of the trims that cure
RECHECK_AFTER = timedelta(days=14)
AFTER_MILKING = timedelta(hours=3)

FEET: tuple[Foot, ...] = ("LH", "RH", "LH", "RH", "LF", "RF")
BLOCKED: tuple[Finding, ...] = ("sole_ulcer", "sole_ulcer", "white_line", "white_line", "toe_ulcer")
LESIONS: tuple[Finding, ...] = (*BLOCKED, "sole_haemorrhage", *("digital_dermatitis",) * 3)


def give_a_past(
    service: Service,
    session: Session,
    cow_id: str,
    cases: Sequence[tuple[datetime, datetime]],
    start: datetime,
    rng: np.random.Generator,
) -> None:
    """`cases` are when she was truly lame, and `start` is when the camera came."""
    cow, now = session.get_one(Cow, cow_id), service.clock()
    calvings = [now - rng.random() * CALVING_INTERVAL]
    while calvings[0] > start:
        calvings.insert(0, calvings[0] - CALVING_INTERVAL)
    cow.lactation = len(calvings) + int(rng.integers(3))
    cow.calved_on = calvings[-1].date()
    cow.former_calvings = [at.date().isoformat() for at in calvings[:-1]] or None
    visits = [visit for case in cases for visit in _treatments(*case, rng)]
    for at in calvings:
        at += ROUTINE_TRIM_AFTER
        is_lame = any(onset - RECHECK_AFTER < at < end + RECHECK_AFTER for onset, end in cases)
        if rng.random() < TRIMMED_ROUTINELY and not is_lame:
            visits.append(Visit(at, [FootFinding("nothing_found")]))
    for visit in visits:
        if start < visit.treated_at < now:
            session.add_all(
                Treatment(cow_id=cow_id, **its) for its in columns_of(service, visit, [])
            )


def _treatments(onset: datetime, end: datetime, rng: np.random.Generator) -> Iterator[Visit]:
    lesion, foot = LESIONS[rng.integers(len(LESIONS))], FEET[rng.integers(len(FEET))]
    feet, last = [FootFinding(lesion, foot, block=lesion in BLOCKED)], end - TRIM_CURES_IN
    if rng.random() < TRIMMED_EARLY:
        yield Visit(
            onset + timedelta(days=int(rng.integers(*EARLY_TRIM_DAYS))) + AFTER_MILKING, feet
        )
    yield Visit(last + AFTER_MILKING, feet)
    if rng.random() < RECHECKED:
        healed = FootFinding("nothing_found", foot, block_removed=lesion in BLOCKED)
        yield Visit(last + RECHECK_AFTER + AFTER_MILKING, [healed], "recheck")
