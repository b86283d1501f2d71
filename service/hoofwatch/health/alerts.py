"""Listing alerts, and what a farmer can do with a lameness alert."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Row, Select, case, false, literal, select, union_all
from sqlalchemy.orm import Session

from hoofwatch.errors import InputError
from hoofwatch.health.cases import announce
from hoofwatch.health.refresh import refresh_cow
from hoofwatch.runtime.service import Service
from hoofwatch.store.listing import CowFilter, Paging, Period
from hoofwatch.store.tables.cows import Cow
from hoofwatch.store.tables.events import Problem
from hoofwatch.store.tables.health import Episode
from hoofwatch.store.tables.passes import Pass


def acknowledge(service: Service, session: Session, episode: Episode) -> None:
    """It has been seen. She stays on the list until she is treated or mends."""
    episode.acknowledged_at = episode.acknowledged_at or service.clock()


def dismiss(service: Service, session: Session, episode: Episode) -> None:
    """She is not lame. How she walks now becomes her usual, so only a decline alerts again."""
    if episode.state == "dismissed":
        return
    if episode.state != "open":
        raise InputError(f"this alert is already {episode.state}")
    episode.dismissed_at = max(service.clock(), episode.detected_at)
    if episode.cow_id:
        refresh_cow(service, session, episode.cow_id, episode.dismissed_at)
    else:
        episode.state, episode.ended_at = "dismissed", episode.dismissed_at
        announce(service, session, episode, current=False)


def with_evidence(session: Session, ids: Sequence[str]) -> Sequence[Row[Episode, Pass, Cow]]:
    """These episodes, each with the pass that shows it and its cow, if it has one."""
    episodes = select(Episode, Pass, Cow).join_from(Episode, Pass).where(Episode.id.in_(ids))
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
