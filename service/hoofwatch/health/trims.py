"""Records a trimmer's visit to a cow, and takes trims back."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta, tzinfo
from typing import Any

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from hoofwatch.errors import InputError
from hoofwatch.health.answers import fact_changed
from hoofwatch.health.edits import RowEdit
from hoofwatch.health.queries import episodes_of
from hoofwatch.health.updates import cow_changed
from hoofwatch.herd.calendar import farm_day
from hoofwatch.herd.treatments import FootFinding, Purpose, recheck_days
from hoofwatch.runtime.service import Service
from hoofwatch.store.cows import present_id
from hoofwatch.store.tables.audit import Correction
from hoofwatch.store.tables.health import Episode, Treatment

CLOCK_SLACK = timedelta(minutes=10)
DATED_WITHIN = timedelta(days=1)  # a trim that is written down later has a day, but no true time
LATEST_RECHECK_DAYS = 60


@dataclass(frozen=True)
class Visit:
    """Whatever is None is worked out from her case and from what was found."""

    treated_at: datetime
    feet: Sequence[FootFinding]
    purpose: Purpose | None = None
    pain_relief: bool = False
    trimmer: str | None = None
    note: str | None = None
    recheck_on: date | None = None


def record_visit(
    service: Service, session: Session, cow_id: str, visit: Visit, by: str
) -> list[Treatment]:
    if visit.treated_at > service.clock() + CLOCK_SLACK:
        raise InputError("treated_at: that time is in the future")
    columns = columns_of(service, visit, episodes_of(session, cow_id))
    trims = [Treatment(cow_id=cow_id, **its) for its in columns]
    edit = RowEdit(service, session, by)
    edit.add(*trims)
    correction = edit.record("trim", cow_id, cow_id, ", ".join(map(in_words, trims)))
    for trim in trims:
        trim.correction_id = correction.id
    fact_changed(service, session, trims[0])
    return trims


def columns_of(service: Service, visit: Visit, episodes: Sequence[Episode]) -> list[dict[str, Any]]:
    """Of a `Treatment` for each foot. `episodes` are hers, newest first."""
    at, treated = visit.treated_at, None
    for episode in episodes:
        if episode.onset_at - DATED_WITHIN <= at <= (episode.ended_at or at):
            treated = episode
    needed = treated or any(foot.needed_care for foot in visit.feet)
    purpose = visit.purpose or ("treatment" if needed else "routine")
    days = recheck_days(visit.feet, purpose)
    if visit.recheck_on:
        days = (visit.recheck_on - farm_day(at, service.settings.timezone)).days
        if not 1 <= days <= LATEST_RECHECK_DAYS:
            raise InputError(f"recheck_on: give a day 1 to {LATEST_RECHECK_DAYS} days later")
    shared = {
        "treated_at": at,
        "recorded_at": service.clock(),
        "purpose": purpose,
        "pain_relief": visit.pain_relief,
        "trimmer": visit.trimmer,
        "note": visit.note,
        "recheck_days": days,
        "episode_id": treated and treated.id,
        "case_proven_at": treated and treated.detected_at,
    }
    return [shared | vars(foot) for foot in visit.feet]


def recheck_on(trim: Treatment, zone: tzinfo) -> date | None:
    days = trim.recheck_days
    return farm_day(trim.treated_at, zone) + timedelta(days=days) if days else None


def in_words(trim: Treatment) -> str:
    return f"{trim.finding.replace('_', ' ')} {trim.foot or ''}".strip()


def remove_treatment(service: Service, session: Session, trim: Treatment, by: str) -> None:
    edit = RowEdit(service, session, by)
    edit.remove(trim)
    edit.record("remove_trim", trim.cow_id, trim.cow_id, in_words(trim))
    fact_changed(service, session, trim)


def forget_import(service: Service, session: Session, correction: Correction) -> None:
    """An import has too many rows for its correction to list, so they name it instead."""
    counted = select(Treatment.cow_id, Treatment.treated_at).where(~Treatment.is_history)
    for cow_id, at in session.execute(counted.filter_by(correction_id=correction.id)).all():
        cow_changed(service, session, present_id(session, cow_id), at)
    session.execute(delete(Treatment).filter_by(correction_id=correction.id))
