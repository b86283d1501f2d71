"""The herd's health as it is stored. Nothing here reads passes in bulk, so all of it is quick."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any, Literal, cast

from sqlalchemy import ColumnElement, case, func, select
from sqlalchemy.orm import Session

from hoofwatch.herd.rules import SEVERE, STALE_AFTER, State
from hoofwatch.store.cows import IS_PRESENT, ids_of
from hoofwatch.store.listing import CowFilter, Paging, Period
from hoofwatch.store.passes import rows_with_ids
from hoofwatch.store.tables.cows import Cow
from hoofwatch.store.tables.health import CowDay, CowHealth, Episode, Treatment
from hoofwatch.store.tables.passes import Pass

NOT_EXPECTED = ("dry", "youngstock")  # at the parlour, so it is no fault that they are not seen
BY_NEED = ("new_case", "chronic", "stale", "not_in_milk")


def cow_state(health: CowHealth | None, now: datetime) -> State:
    """Her stored state, and what the time since her last pass has done to it."""
    if health is None:
        return "unknown"
    if health.last_scored_at < now - STALE_AFTER:
        return "not_in_milk" if health.cow.status in NOT_EXPECTED else "stale"
    if _is_due_a_recheck(health, now):
        return "new_case" if health.chronic_at and now < health.chronic_at else "chronic"
    return cast(State, health.last_state)


def state_at(now: datetime) -> ColumnElement[str]:
    """`cow_state` in SQL, for a query that has `CowHealth` outer-joined to `Cow`."""
    unseen = CowHealth.last_scored_at < now - STALE_AFTER
    return case(
        (CowHealth.cow_id.is_(None), "unknown"),
        (unseen & Cow.status.in_(NOT_EXPECTED), "not_in_milk"),
        (unseen, "stale"),
        ((CowHealth.recheck_at <= now) & (CowHealth.chronic_at > now), "new_case"),
        (CowHealth.recheck_at <= now, "chronic"),
        else_=CowHealth.last_state,
    )


def state_since(health: CowHealth, now: datetime) -> datetime:
    if health.last_scored_at < now - STALE_AFTER:
        return health.last_scored_at + STALE_AFTER
    return health.recheck_at if health.recheck_at and health.recheck_at <= now else health.since


def _is_due_a_recheck(health: CowHealth, now: datetime) -> bool:
    return health.recheck_at is not None and health.recheck_at <= now


def is_listed(health: CowHealth | None, now: datetime) -> bool:
    """Whether an open alert for this cow, or for a pass with none, is on the list."""
    return health is None or health.last_state != "recovering" or _is_due_a_recheck(health, now)


@dataclass(frozen=True)
class ListedCase:
    """A cow to look at. `cow` is None for a severe pass that has no identity."""

    episode: Episode
    cow: Cow | None
    state: Literal["new_case", "chronic", "stale", "not_in_milk"]


def cases(session: Session, now: datetime) -> list[ListedCase]:
    """New cases, then chronic ones, then those no longer seen; the worst first within each."""
    rows = session.execute(
        select(Episode, Cow, CowHealth)
        .select_from(Episode)
        .outerjoin(Cow, Cow.id == Episode.cow_id)
        .outerjoin(CowHealth, CowHealth.cow_id == Episode.cow_id)
        .where(Episode.state == "open", Episode.raised_at.is_not(None))
        .where(Episode.cow_id.is_(None) | IS_PRESENT)
    )
    listed = (
        ListedCase(episode, cow, cast(Any, cow_state(health, now) if cow else "new_case"))
        for episode, cow, health in rows
        if is_listed(health, now)
    )
    return sorted(listed, key=_urgency)


def evidence_of(session: Session, listed: Sequence[ListedCase]) -> dict[str | None, Pass]:
    """The pass that shows each case, by its id."""
    passes = rows_with_ids(session, Pass, filter(None, (each.episode.shown_by for each in listed)))
    return {pass_.id: pass_ for pass_ in passes}


def _urgency(listed: ListedCase) -> tuple[int, bool, float, str]:
    episode = listed.episode
    severe = episode.mobility_score == SEVERE
    return BY_NEED.index(listed.state), not severe, -episode.lameness_probability, episode.id


def scores_between(session: Session, first_day: date, last_day: date) -> Sequence[CowDay]:
    """Each cow's last scored day within the days given, both included, as plain rows."""
    theirs = CowDay.__table__.alias()
    last_scored = (
        select(func.max(theirs.c.day))
        .where(theirs.c.cow_id == Cow.id, theirs.c.day.between(first_day, last_day))
        .correlate(Cow)
        .scalar_subquery()
    )
    # The period is named again, or SQLite tries every day that there has ever been.
    days = select(CowDay.__table__).where(CowDay.day.between(first_day, last_day))
    days = days.join_from(Cow, CowDay, (CowDay.cow_id == Cow.id) & (CowDay.day == last_scored))
    return cast(Sequence[CowDay], session.execute(days).all())


def days_of(session: Session, cow_id: str, since: date) -> Sequence[CowDay]:
    """Plain rows with a `CowDay`'s fields, since years of mapped objects are slow to make."""
    days = select(CowDay.__table__).where(CowDay.cow_id == cow_id, CowDay.day >= since)
    return cast(Sequence[CowDay], session.execute(days.order_by(CowDay.day)).all())


def episodes_of(session: Session, cow_id: str) -> Sequence[Episode]:
    """Her cases, newest first, with those that were dismissed or contradicted."""
    episodes = select(Episode).where(Episode.cow_id == cow_id, ~Episode.void)
    return session.scalars(episodes.order_by(Episode.detected_at.desc(), Episode.id)).all()


def treatments_of(session: Session, cow_id: str) -> Sequence[Treatment]:
    """Newest first."""
    treatments = select(Treatment).where(Treatment.cow_id.in_(ids_of(session, cow_id)))
    return session.scalars(treatments.order_by(Treatment.treated_at.desc(), Treatment.id)).all()


def page_of_treatments(
    session: Session, paging: Paging, period: Period, cows: CowFilter
) -> tuple[list[Treatment], str | None]:
    """Newest first."""
    wanted = [*period.covers(Treatment.treated_at), *cows.covers(session, Treatment.cow_id)]
    query = select(Treatment).where(*wanted)
    return paging.fetch(session, query, Treatment.treated_at, Treatment.id, descending=True)
