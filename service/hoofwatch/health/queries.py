"""The herd's health as it is stored. Nothing here reads passes in bulk, so all of it is quick."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any, Literal, cast

from sqlalchemy import ColumnElement, case, func, select
from sqlalchemy.orm import Session

from hoofwatch.gait.mobility import LAME_FROM, SCORES
from hoofwatch.herd.rules import SEVERE, STALE_AFTER, State
from hoofwatch.store.cows import IS_PRESENT, ids_of
from hoofwatch.store.listing import CowFilter, Paging, Period
from hoofwatch.store.passes import rows_with_ids
from hoofwatch.store.tables.cows import Cow
from hoofwatch.store.tables.health import CowDay, CowHealth, CowWeek, Episode, Treatment
from hoofwatch.store.tables.passes import Pass


def cow_state(health: CowHealth | None, now: datetime) -> State:
    if health is None:
        return "unknown"
    return "stale" if health.last_scored_at < now - STALE_AFTER else cast(State, health.last_state)


def state_at(now: datetime) -> ColumnElement[str]:
    """`cow_state` in SQL, for a query that has `CowHealth` outer-joined to `Cow`."""
    return case(
        (CowHealth.cow_id.is_(None), "unknown"),
        (CowHealth.last_scored_at < now - STALE_AFTER, "stale"),
        else_=CowHealth.last_state,
    )


def state_since(health: CowHealth, now: datetime) -> datetime:
    stale = cow_state(health, now) == "stale"
    return health.last_scored_at + STALE_AFTER if stale else health.since


@dataclass(frozen=True)
class ListedCase:
    """A cow to look at. `cow` and `health` are None for a severe pass that has no identity."""

    episode: Episode
    cow: Cow | None
    health: CowHealth | None
    state: Literal["new_case", "chronic", "stale"]  # stale if she has not been scored lately


def cases(session: Session, now: datetime) -> list[ListedCase]:
    """New cases, then chronic ones, then those no longer seen; the worst first within each."""
    rows = session.execute(
        select(Episode, Cow, CowHealth)
        .select_from(Episode)
        .outerjoin(Cow, Cow.id == Episode.cow_id)
        .outerjoin(CowHealth, CowHealth.cow_id == Episode.cow_id)
        .where(Episode.state == "open", Episode.raised_at.is_not(None))
        .where(Episode.cow_id.is_(None) | (IS_PRESENT & (CowHealth.last_state != "recovering")))
    )
    listed = (
        ListedCase(episode, cow, health, cast(Any, cow_state(health, now) if cow else "new_case"))
        for episode, cow, health in rows
    )
    return sorted(listed, key=_urgency)


def evidence_of(session: Session, listed: Sequence[ListedCase]) -> dict[str, Pass]:
    """The pass that shows each case, by its id."""
    passes = rows_with_ids(session, Pass, (each.episode.pass_id for each in listed))
    return {pass_.id: pass_ for pass_ in passes}


def _urgency(listed: ListedCase) -> tuple[int, bool, float, str]:
    scores = listed.health or listed.episode
    return (
        ("new_case", "chronic", "stale").index(listed.state),
        scores.mobility_score < SEVERE,
        -scores.lameness_probability,
        listed.episode.id,
    )


@dataclass(frozen=True)
class Prevalence:
    herd: int  # milking cows
    by_score: tuple[int, ...]  # those of them with a recent score, at mobility 0-3

    @property
    def scored(self) -> int:
        return sum(self.by_score)

    @property
    def lame(self) -> int:
        return sum(self.by_score[LAME_FROM:])

    @property
    def share(self) -> float | None:
        return self.lame / self.scored if self.scored else None


def prevalence(session: Session, now: datetime) -> Prevalence:
    recent = (CowHealth.cow_id == Cow.id) & (CowHealth.last_scored_at >= now - STALE_AFTER)
    counts = dict(
        session.execute(
            select(CowHealth.mobility_score, func.count())
            .select_from(Cow)
            .outerjoin(CowHealth, recent)
            .where(Cow.status == "milking")
            .group_by(CowHealth.mobility_score)
        ).all()
    )
    return Prevalence(sum(counts.values()), tuple(counts.get(score, 0) for score in range(SCORES)))


@dataclass(frozen=True)
class WeekPrevalence:
    week: date  # its Monday
    group: str | None
    scored: int
    lame: int


def weekly_prevalence(session: Session, since: date) -> list[WeekPrevalence]:
    """Each cow counts once a week, as she was at its end, in the group that she was in then."""
    rows = session.execute(
        select(
            CowWeek.week,
            CowWeek.group,
            func.count(),
            func.count().filter(CowWeek.mobility_score >= LAME_FROM),
        )
        .where(CowWeek.week >= since, CowWeek.mobility_score.is_not(None))
        .group_by(CowWeek.week, CowWeek.group)
        .order_by(CowWeek.week, CowWeek.group)
    )
    return [WeekPrevalence(*row) for row in rows]


def scores_between(session: Session, first_day: date, last_day: date) -> Sequence[CowDay]:
    """Each cow's last scored day within the days given, both included."""
    theirs = CowDay.__table__.alias()
    last_scored = (
        select(func.max(theirs.c.day))
        .where(theirs.c.cow_id == Cow.id, theirs.c.day.between(first_day, last_day))
        .correlate(Cow)
        .scalar_subquery()
    )
    # The period is named again, or SQLite tries every day that there has ever been.
    days = select(CowDay).where(CowDay.day.between(first_day, last_day))
    return session.scalars(
        days.join_from(Cow, CowDay, (CowDay.cow_id == Cow.id) & (CowDay.day == last_scored))
    ).all()


def days_of(session: Session, cow_id: str, since: date) -> Sequence[CowDay]:
    """Plain rows with a `CowDay`'s fields, since years of mapped objects are slow to make."""
    days = select(CowDay.__table__).where(CowDay.cow_id == cow_id, CowDay.day >= since)
    return cast(Sequence[CowDay], session.execute(days.order_by(CowDay.day)).all())


def episodes_of(session: Session, cow_id: str) -> Sequence[Episode]:
    """Newest first, with those that were dismissed or retracted."""
    episodes = select(Episode).where(Episode.cow_id.in_(ids_of(session, cow_id)))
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
