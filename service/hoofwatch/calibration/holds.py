"""Holds: times in which a camera's passes are stored but move no cow's state."""

from datetime import datetime

from sqlalchemy import ColumnElement, and_, false, or_, true, update
from sqlalchemy.orm import Session

from hoofwatch.calibration.activating import put_in_force
from hoofwatch.calibration.queries import add_calibration, holds_from
from hoofwatch.health.updates import Wait, passes_changed
from hoofwatch.runtime.service import Service
from hoofwatch.store.passes import CHANGED, IS_SCORED, Changed
from hoofwatch.store.problems import raise_problem, resolve_problem
from hoofwatch.store.tables.calibrations import CameraView, Hold
from hoofwatch.store.tables.passes import Pass
from hoofwatch.store.tables.sources import Camera

CAMERA_MOVED, HERD_SHIFT, NEW_MODEL = "camera_moved", "herd_shift", "new_model"

MESSAGES = {
    CAMERA_MOVED: (
        "Camera {name} seems to have been moved, so its lameness alerts are on hold while it"
        " learns its new view. If it was knocked, put it back."
    ),
    HERD_SHIFT: (
        "The whole herd's scores at camera {name} changed at once, as after a footbath, on a"
        " slippery floor or with a new model. Its lameness alerts are on hold until the scores"
        " return to normal or you release them."
    ),
}


def start_hold(
    service: Service,
    session: Session,
    camera_id: str,
    cause: str,
    since: datetime,
    until: datetime | None = None,
) -> None:
    """Alerts that its passes have already raised are retracted."""
    hold = Hold(camera_id=camera_id, cause=cause, since=since, until=until)
    session.add(hold)
    if until is None:
        report_hold(service, session, hold)
    passes_changed(service, session, _mark_passes(session, camera_id, since, until))


def report_hold(service: Service, session: Session, hold: Hold) -> None:
    if message := MESSAGES.get(hold.cause):
        name = session.get_one(Camera, hold.camera_id).name
        raise_problem(
            session, hold.cause, hold.camera_id, message.format(name=name), service.clock()
        )


def end_hold(service: Service, session: Session, hold: Hold, until: datetime) -> None:
    """Things are as they were. The passes from before `until` stay held."""
    hold.until = until
    resolve_problem(session, hold.cause, hold.camera_id, service.clock())
    passes_changed(service, session, _mark_passes(session, hold.camera_id, until, None))


def release(service: Service, session: Session, hold: Hold) -> None:
    """Let its passes count after all. Each cow's events wait for her next pass."""
    if hold.released_at:
        return
    view_is_new = hold.cause == CAMERA_MOVED and hold.until is None
    lift(service, session, hold)
    if view_is_new:
        uncalibrate(service, session, hold.camera_id)


def lift(service: Service, session: Session, hold: Hold) -> None:
    """Release a hold, but leave the camera's calibration as it is."""
    now, until = service.clock(), hold.until
    hold.released_at = now
    if until is None:
        hold.until = now
        resolve_problem(session, hold.cause, hold.camera_id, now)
        if hold.cause == CAMERA_MOVED:
            view = session.get_one(CameraView, hold.camera_id)
            view.since, view.usual = hold.since, {}
    passes = _mark_passes(session, hold.camera_id, hold.since, until)
    passes_changed(service, session, passes, Wait.FOR_HER_NEXT_PASS)


def uncalibrate(service: Service, session: Session, camera_id: str) -> None:
    """Go back to plain scores under a new version, so that each cow's usual level is relearned."""
    model_version = session.get_one(CameraView, camera_id).model_version
    put_in_force(
        service, session, add_calibration(session, camera_id, model_version, service.clock())
    )


def _mark_passes(
    session: Session, camera_id: str, since: datetime, until: datetime | None
) -> list[Changed]:
    """Bring `Pass.held` into line with the holds."""
    holds = [hold for hold in holds_from(session, camera_id, since) if hold.released_at is None]
    held = or_(false(), *(_between(hold.since, hold.until) for hold in holds))
    wrong = update(Pass).where(
        Pass.camera_id == camera_id, _between(since, until), Pass.held != held
    )
    marked = wrong.where(IS_SCORED, Pass.moves_state).values(held=~Pass.held).returning(*CHANGED)
    return [(id, cow_id, at) for id, cow_id, at in session.execute(marked)]


def _between(since: datetime, until: datetime | None) -> ColumnElement[bool]:
    return and_(Pass.observed_at >= since, Pass.observed_at < until if until else true())
