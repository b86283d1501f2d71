"""Lameness and system alerts, in one list."""

from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Annotated, Literal

from fastapi import APIRouter
from pydantic import Field
from sqlalchemy.orm import Session

from hoofwatch.api.auth import Treater
from hoofwatch.api.conflicts import changing_herd
from hoofwatch.api.cow_filter import CowFilterDep
from hoofwatch.api.fields import Body, PeriodDep, Reply, ServiceDep
from hoofwatch.api.paging import Page, PagingDep
from hoofwatch.api.problems import found
from hoofwatch.health import alerts, answers
from hoofwatch.health.announcing import describe_episode
from hoofwatch.runtime.service import Service
from hoofwatch.store.media import media_url
from hoofwatch.store.payloads import LamenessData
from hoofwatch.store.problems import describe
from hoofwatch.store.rows import find
from hoofwatch.store.tables.health import Episode

router = APIRouter(tags=["alerts"])

EpisodeState = Literal["open", "recovered", "dismissed", "retracted", "lapsed"]


class EpisodeReply(LamenessData):
    """One case of lameness. It has every field of the lameness events."""

    type: Literal["lameness"] = "lameness"
    id: str
    state: EpisodeState
    detected_at: datetime
    """The time of the pass that opened the case."""
    raised_at: datetime | None
    """When it became an alert. Null if it was already history when its passes arrived."""
    worsened_at: datetime | None
    acknowledged_at: datetime | None
    ended_at: datetime | None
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


class AnswerTo(Body):
    revision: int | None = None
    """The alert's, as you last saw it. If it has changed since, the answer is refused with 409."""


def episode_replies(
    service: Service, session: Session, episode_ids: Sequence[str]
) -> dict[str, EpisodeReply]:
    """By id, in the order given."""
    own = ("id", "state", "detected_at", "raised_at", "worsened_at", "acknowledged_at", "ended_at")
    replies = {
        episode.id: EpisodeReply(
            **dict(describe_episode(service, session, episode)),
            **{field: getattr(episode, field) for field in own},
            picture_url=media_url(pass_.picture) if pass_ else None,
            clip_url=media_url(pass_.clip) if pass_ else None,
        )
        for episode, pass_, _ in alerts.with_evidence(session, episode_ids)
    }
    return {id: replies[id] for id in episode_ids if id in replies}


def _alerts(service: Service, session: Session, ids: Sequence[str]) -> list[Alert]:
    replies: dict[str, Alert] = {**episode_replies(service, session, ids)}
    for problem in alerts.problems_among(session, ids):
        state: Literal["open", "resolved"] = "resolved" if problem.resolved_at else "open"
        replies[problem.id] = SystemAlert(id=problem.id, state=state, **dict(describe(problem)))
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
    with service.database.read() as session:
        ids, next = alerts.page_of_alerts(session, paging, period, cows, type, state)
        return Page(items=_alerts(service, session, ids), next=next)


@router.get("/alerts/{alert_id}")
def get_alert(service: ServiceDep, alert_id: str) -> Alert:
    with service.database.read() as session:
        return found(next(iter(_alerts(service, session, [alert_id])), None), "alert")


@router.post("/alerts/{alert_id}/acknowledge")
def acknowledge_alert(
    service: ServiceDep, key: Treater, alert_id: str, body: AnswerTo | None = None
) -> EpisodeReply:
    """It has been seen. She stays on the list until she is treated or mends."""
    return _answer(service, answers.acknowledge, alert_id, key.name, body)


@router.post("/alerts/{alert_id}/dismiss")
def dismiss_alert(
    service: ServiceDep, key: Treater, alert_id: str, body: AnswerTo | None = None
) -> EpisodeReply:
    """She is not lame. Receivers get `lameness.retracted`, and only a decline alerts again."""
    return _answer(service, answers.dismiss, alert_id, key.name, body)


@router.post("/alerts/{alert_id}/reopen")
def reopen_alert(service: ServiceDep, key: Treater, alert_id: str) -> EpisodeReply:
    """Takes back a dismissal, or on an open alert an acknowledgement."""
    return _answer(service, answers.reopen, alert_id, key.name, None)


def _answer(
    service: Service,
    answer: Callable[[Service, Session, Episode, str], None],
    alert_id: str,
    by: str,
    body: AnswerTo | None,
) -> EpisodeReply:
    with changing_herd(service) as session:
        episode = found(find(session, Episode, alert_id), "lameness alert")
        if body and body.revision is not None:
            answers.refuse_if_outdated(service, session, episode, body.revision)
        answer(service, session, episode, by)
        return episode_replies(service, session, [alert_id])[alert_id]
