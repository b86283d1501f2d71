"""Faults of the system itself. Each sends one event when it starts, and one when it ends."""

from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import select
from sqlalchemy.orm import Session

from hoofwatch.store.events import EventType, emit
from hoofwatch.store.payloads import ProblemData
from hoofwatch.store.tables.events import Problem

CAMERA_OFFLINE = "camera_offline"
"""The one kind with events of its own, `camera.offline` and `camera.online`."""


def raise_problem(session: Session, kind: str, subject: str, message: str, at: datetime) -> None:
    """`subject` is the id of the thing at fault. `message` names it for the farmer."""
    if problem := open_problem(session, kind, subject):
        problem.message = message
        return
    problem = Problem(kind=kind, subject=subject, message=message, since=at)
    session.add(problem)
    session.flush()
    type: EventType = "camera.offline" if kind == CAMERA_OFFLINE else "system.problem"
    emit(session, type, describe(problem), at)


def resolve_problem(session: Session, kind: str, subject: str, at: datetime) -> None:
    if problem := open_problem(session, kind, subject):
        problem.resolved_at = at
        type: EventType = "camera.online" if kind == CAMERA_OFFLINE else "system.resolved"
        emit(session, type, describe(problem), at)


def open_problem(session: Session, kind: str, subject: str) -> Problem | None:
    return session.scalar(select(Problem).filter_by(kind=kind, subject=subject, resolved_at=None))


def open_problems(session: Session) -> Sequence[Problem]:
    return session.scalars(select(Problem).filter_by(resolved_at=None).order_by("since")).all()


def describe(problem: Problem) -> ProblemData:
    return ProblemData(
        problem_id=problem.id,
        kind=problem.kind,
        subject=problem.subject,
        message=problem.message,
        since=problem.since,
        resolved_at=problem.resolved_at,
    )
