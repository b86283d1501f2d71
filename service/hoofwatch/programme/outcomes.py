"""The cases of lameness that began in a period, and what became of each."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, datetime, timedelta, tzinfo
from typing import NamedTuple

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from hoofwatch.health.trims import DATED_WITHIN
from hoofwatch.herd.calendar import farm_day
from hoofwatch.store.tables.health import CowDay, CowHealth, Episode, Treatment

SEEN_SOUND_FOR = timedelta(days=5)  # lowering it counts cows that arrived lame as new cases
CURED_WITHIN = timedelta(days=42)  # of her first trim
RECURS_WITHIN = timedelta(days=60)  # of her recovery
PROMPTLY = timedelta(hours=48)

IS_A_CASE = ~Episode.void & Episode.state.in_(("open", "recovered", "lapsed"))


class Trim(NamedTuple):
    treated_at: datetime
    foot: str | None
    finding: str
    purpose: str


@dataclass(slots=True)
class Outcome:
    """`cured`, `recurred` and `prompt` are None where they do not apply or cannot be known yet."""

    episode_id: str
    cow: int  # her place in the `Roster`
    state: str
    onset_on: date
    detected_at: datetime
    ended_at: datetime | None
    is_new: bool
    trims: list[Trim]
    days_to_treatment: float | None = None
    prompt: bool | None = None
    cured: bool | None = None
    recurred: bool | None = None


def trims_since(
    session: Session, since: datetime, place: Mapping[str, int]
) -> dict[int, list[Trim]]:
    """Each cow's, oldest first, with any that could belong to a case that began at `since`."""
    rows = session.connection().execute(
        select(Treatment.cow_id, *(getattr(Treatment, name) for name in Trim._fields))
        .where(Treatment.treated_at >= since - DATED_WITHIN)
        .order_by(Treatment.treated_at)
    )
    trims = defaultdict(list)
    for cow_id, *trim in rows:
        trims[place[cow_id]].append(Trim(*trim))
    return trims


def outcomes_of(
    session: Session,
    since: datetime,
    now: datetime,
    zone: tzinfo,
    place: Mapping[str, int],
    trims: Mapping[int, list[Trim]],
) -> list[Outcome]:
    """Of every case that has begun since then, oldest first."""
    first_scored = select(func.min(CowDay.day)).filter_by(cow_id=Episode.cow_id).scalar_subquery()
    rows = session.connection().execute(
        select(Episode.id, CowHealth.cow_id, Episode.state, Episode.onset_at, Episode.detected_at)
        .add_columns(Episode.ended_at, first_scored, CowHealth.last_scored_at)
        .join_from(Episode, CowHealth, CowHealth.cow_id == Episode.cow_id)
        .where(IS_A_CASE, Episode.onset_at >= since)
        .order_by(Episode.onset_at.desc(), Episode.id)
    )
    outcomes = []
    next_onset: dict[str, datetime] = {}
    for id, cow_id, state, onset_at, detected_at, ended_at, first_day, last_scored_at in rows:
        onset_on, following = farm_day(onset_at, zone), next_onset.get(cow_id)
        hers = trims.get(place[cow_id], [])
        during = hers[bisect_left(hers, (onset_at - DATED_WITHIN,)) :]
        during = [trim for trim in during if trim.treated_at <= (ended_at or now)]
        is_new = onset_on >= first_day + SEEN_SOUND_FOR
        its = Outcome(id, place[cow_id], state, onset_on, detected_at, ended_at, is_new, during)
        _judge(its, following, last_scored_at, now)
        outcomes.append(its)
        next_onset[cow_id] = onset_at
    return outcomes[::-1]


def _judge(
    case: Outcome, next_onset: datetime | None, last_scored_at: datetime, now: datetime
) -> None:
    """Good and bad outcomes alike count only once she has been watched for the whole term."""
    recovered_at = case.ended_at if case.state == "recovered" else None
    if now >= case.detected_at + PROMPTLY:
        case.prompt = bool(case.trims) and case.trims[0].treated_at <= case.detected_at + PROMPTLY
    if case.trims:
        treated_at = case.trims[0].treated_at
        case.days_to_treatment = max((treated_at - case.detected_at) / timedelta(days=1), 0)
        if last_scored_at >= treated_at + CURED_WITHIN:
            case.cured = recovered_at is not None and recovered_at <= treated_at + CURED_WITHIN
    if recovered_at and last_scored_at >= recovered_at + RECURS_WITHIN:
        case.recurred = next_onset is not None and next_onset <= recovered_at + RECURS_WITHIN
