"""Lists lameness and system alerts."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Row, Select, case, false, func, literal, select, union_all
from sqlalchemy.orm import Session

from hoofwatch.store.listing import CowFilter, Paging, Period
from hoofwatch.store.tables.cows import Cow
from hoofwatch.store.tables.events import Problem
from hoofwatch.store.tables.health import Episode
from hoofwatch.store.tables.passes import Pass


def with_evidence(session: Session, ids: Sequence[str]) -> Sequence[Row[Episode, Pass, Cow]]:
    """These episodes, each with its cow and the pass that shows it, if it has them."""
    shows = Pass.id == func.coalesce(Episode.latest_pass_id, Episode.pass_id)
    episodes = (
        select(Episode, Pass, Cow).outerjoin_from(Episode, Pass, shows).where(Episode.id.in_(ids))
    )
    return session.execute(episodes.outerjoin(Cow, Cow.id == Episode.cow_id)).all()


def problems_among(session: Session, ids: Sequence[str]) -> Sequence[Problem]:
    return session.scalars(select(Problem).where(Problem.id.in_(ids))).all()


def page_of_alerts(
    session: Session,
    paging: Paging,
    period: Period,
    cows: CowFilter,
    type: str | None,
    state: str | None,
) -> tuple[list[str], str | None]:
    """The ids of episodes and problems together, newest first."""
    episodes: Select[Any, Any] = select(Episode.id, Episode.raised_at.label("at")).where(
        Episode.raised_at.is_not(None),
        *period.covers(Episode.raised_at),
        *cows.covers(session, Episode.cow_id),
    )
    problems = select(Problem.id, Problem.since).where(*period.covers(Problem.since))
    if state:
        episodes = episodes.where(Episode.state == state)
        problem_state = case((Problem.resolved_at.is_(None), "open"), else_=literal("resolved"))
        problems = problems.where(problem_state == state)
    if type == "system":
        episodes = episodes.where(false())
    if type == "lameness" or cows.given:
        problems = problems.where(false())
    both = union_all(episodes, problems).subquery()
    return paging.fetch(session, select(both.c.id), both.c.at, both.c.id, descending=True)
