"""Lameness and system alerts, in one list."""

from collections.abc import Sequence
from datetime import datetime
from typing import Annotated, Any, Literal

from fastapi import APIRouter
from pydantic import Field
from sqlalchemy import Select, case, false, literal, select, union_all
from sqlalchemy.orm import Session

from hoofwatch.api.auth import TREAT
from hoofwatch.api.cow_filter import CowFilterDep, CowLabel
from hoofwatch.api.fields import PeriodDep, Reply, ServiceDep
from hoofwatch.api.paging import Page, PagingDep
from hoofwatch.api.problems import found
from hoofwatch.health import alerts
from hoofwatch.health.cases import describe_episode
from hoofwatch.runtime.service import Service
from hoofwatch.store.media import media_url
from hoofwatch.store.problems import describe
from hoofwatch.store.tables.cows import Cow
from hoofwatch.store.tables.events import Problem
from hoofwatch.store.tables.health import Episode
from hoofwatch.store.tables.passes import Pass

router = APIRouter(tags=["alerts"])

EpisodeState = Literal["open", "recovered", "dismissed", "retracted", "lapsed"]


class EpisodeReply(Reply):
    """A spell of lameness. It has every field of the lameness events."""

    type: Literal["lameness"] = "lameness"
    id: str
    episode_id: str
    state: EpisodeState
    revision: int
    cow: CowLabel | None
    """Null for a severe pass that could not be identified."""
    mobility_score: int
    lameness_probability: float
    provisional: bool
    reasons: list[str]
    onset_at: datetime
    detected_at: datetime
    """The time of the pass that settled it."""
    raised_at: datetime | None
    """When it became an alert. Null if it was already history when its passes arrived."""
    worsened_at: datetime | None
    acknowledged_at: datetime | None
    ended_at: datetime | None
    pass_id: str
    evidence_url: str
    picture_url: str | None
    clip_url: str | None


class SystemAlert(Reply):
    type: Literal["system"] = "system"
    id: str
    state: Literal["open", "resolved"]
    kind: str
    subject: str
    """The id of the camera, reader or webhook; empty for the whole service."""
    message: str
    since: datetime
    resolved_at: datetime | None


Alert = Annotated[EpisodeReply | SystemAlert, Field(discriminator="type")]


def episode_replies(
    service: Service, session: Session, episode_ids: Sequence[str]
) -> dict[str, EpisodeReply]:
    """By id, in the order given."""
    rows = session.execute(
        select(Episode, Pass.picture, Pass.clip, Cow)  # each cow, for `describe_episode` to find
        .select_from(Episode)
        .join(Pass, Pass.id == Episode.pass_id)
        .outerjoin(Cow, Cow.id == Episode.cow_id)
        .where(Episode.id.in_(episode_ids))
    ).all()
    own = ("id", "state", "detected_at", "raised_at", "worsened_at", "acknowledged_at", "ended_at")
    replies = {
        episode.id: EpisodeReply(
            **describe_episode(service, session, episode),
            **{field: getattr(episode, field) for field in own},
            picture_url=media_url(picture),
            clip_url=media_url(clip),
        )
        for episode, picture, clip, _ in rows
    }
    return {id: replies[id] for id in episode_ids if id in replies}


def _alerts(service: Service, session: Session, ids: Sequence[str]) -> list[Alert]:
    replies: dict[str, Alert] = {**episode_replies(service, session, ids)}
    for problem in session.scalars(select(Problem).where(Problem.id.in_(ids))):
        state: Literal["open", "resolved"] = "resolved" if problem.resolved_at else "open"
        replies[problem.id] = SystemAlert(id=problem.id, state=state, **describe(problem))
    return [replies[id] for id in ids if id in replies]


@router.get("/alerts")
def list_alerts(
    service: ServiceDep,
    paging: PagingDep,
    period: PeriodDep,
    cows: CowFilterDep,
    type: Literal["lameness", "system"] | None = None,
    state: EpisodeState | Literal["resolved"] | None = None,
) -> Page[Alert]:
    """Newest first, by when each was raised."""
    episodes: Select[Any, Any] = select(Episode.id, Episode.raised_at.label("at")).where(
        Episode.raised_at.is_not(None), *period.covers(Episode.raised_at)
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
    with service.database.read() as session:
        episodes = episodes.where(*cows.covers(session, Episode.cow_id))
        both = union_all(episodes, problems).subquery()
        ids, next = paging.fetch(session, select(both.c.id), both.c.at, both.c.id, descending=True)
        return Page(items=_alerts(service, session, ids), next=next)


@router.get("/alerts/{alert_id}")
def get_alert(service: ServiceDep, alert_id: str) -> Alert:
    with service.database.read() as session:
        return found(next(iter(_alerts(service, session, [alert_id])), None), "alert")


@router.post("/alerts/{alert_id}/acknowledge", dependencies=[TREAT])
def acknowledge_alert(service: ServiceDep, alert_id: str) -> EpisodeReply:
    """It has been seen. She stays on the list until she is treated or mends."""
    with service.database.write() as session:
        alerts.acknowledge(
            service, session, found(session.get(Episode, alert_id), "lameness alert")
        )
        return episode_replies(service, session, [alert_id])[alert_id]


@router.post("/alerts/{alert_id}/dismiss", dependencies=[TREAT])
def dismiss_alert(service: ServiceDep, alert_id: str) -> EpisodeReply:
    """She is not lame. Receivers get `lameness.retracted`, and only a decline alerts again."""
    with service.database.write() as session:
        alerts.dismiss(service, session, found(session.get(Episode, alert_id), "lameness alert"))
        return episode_replies(service, session, [alert_id])[alert_id]
