"""Cameras, and the alerts that follow their state."""

from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import select
from sqlalchemy.orm import Session

from hoofwatch.store.events import emit
from hoofwatch.store.problems import CAMERA_OFFLINE, open_problems, raise_problem, resolve_problem
from hoofwatch.store.tables.sources import Camera

LEASE_JOB = "cameras"
BAD_VIEW = "camera_view"
ANALYSIS_STOPPED = "analysis_stopped"
OVERLOADED = "camera_overloaded"
UNREADABLE_FILES = "folder_unreadable"


def all_cameras(session: Session) -> Sequence[Camera]:
    return session.scalars(select(Camera).filter_by(removed=False).order_by(Camera.name)).all()


def find_camera(session: Session, id_or_name: str) -> Camera | None:
    matches = (Camera.id == id_or_name) | (Camera.name == id_or_name)
    return session.scalar(select(Camera).filter_by(removed=False).where(matches))


def set_offline(session: Session, camera: Camera, cause: str, at: datetime) -> None:
    camera.state, camera.status = "offline", camera.status | {"detail": cause}
    raise_problem(session, CAMERA_OFFLINE, camera.id, f"{camera.name} is offline: {cause}.", at)


def set_online(session: Session, camera: Camera, at: datetime) -> None:
    camera.state = "online"
    resolve_problem(session, CAMERA_OFFLINE, camera.id, at)


def note_start_fault(session: Session, subject: str, fault: str | None, at: datetime) -> None:
    """`subject` is a camera's id, or `recordings`."""
    if fault:
        message = f"No cows are being scored, because analysis cannot start: {fault}."
        raise_problem(session, ANALYSIS_STOPPED, subject, message, at)
    else:
        resolve_problem(session, ANALYSIS_STOPPED, subject, at)


def announce_new_size(session: Session, camera: Camera, change: str, at: datetime) -> None:
    """A camera that came back at another size is online already, but the farm should know."""
    message = f"{camera.name} changed its picture from {change}."
    problem = {"problem_id": None, "kind": "camera_resized", "subject": camera.id}
    emit(
        session, "camera.online", problem | {"message": message, "since": at, "resolved_at": at}, at
    )


def remove_camera(session: Session, camera: Camera, at: datetime) -> None:
    camera.removed, camera.source, camera.state = True, "", "offline"
    for problem in open_problems(session):
        if (problem.subject, problem.kind) == (camera.id, CAMERA_OFFLINE):
            problem.resolved_at = at  # without `camera.online`, which would not be true
        elif problem.subject == camera.id:
            resolve_problem(session, problem.kind, camera.id, at)
