"""Holds: times in which a camera's passes are stored but move no cow's state."""

from datetime import datetime

from sqlalchemy import select
from sqlalchemy.orm import Session

from hoofwatch.store.calibrations import add_calibration, holds_from, is_held
from hoofwatch.store.passes import IS_SCORED
from hoofwatch.store.problems import raise_problem, resolve_problem
from hoofwatch.store.tables.calibrations import CameraView, Hold
from hoofwatch.store.tables.passes import Pass
from hoofwatch.store.tables.sources import Camera
from hoofwatch.workers.health import passes_moved
from hoofwatch.workers.rescoring import rescore
from hoofwatch.workers.service import Service

CAMERA_MOVED, HERD_SHIFT, NEW_MODEL = "camera_moved", "herd_shift", "new_model"

MESSAGES = {
    CAMERA_MOVED: (
        "Camera {name} seems to have been moved, so its lameness alerts are on hold."
        " Put it back, or accept its new view."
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
    passes_moved(service, session, _mark_passes(session, camera_id, since, until))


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
    passes_moved(service, session, _mark_passes(session, hold.camera_id, until, None))


def release(service: Service, session: Session, hold: Hold) -> None:
    """Let its passes count after all. No lameness event goes out until each cow's next pass."""
    if hold.released_at:
        return
    view_is_new = hold.cause == CAMERA_MOVED and hold.until is None
    passes = lift(service, session, hold)
    if view_is_new:
        passes += uncalibrate(service, session, hold.camera_id)
    passes_moved(service, session, passes, quietly=True)


def lift(service: Service, session: Session, hold: Hold) -> list[Pass]:
    """`release`, leaving the calibration and the returned passes' cows to the caller."""
    now, until = service.clock(), hold.until
    hold.released_at = now
    if until is None:
        hold.until = now
        resolve_problem(session, hold.cause, hold.camera_id, now)
        if hold.cause == CAMERA_MOVED:
            view = session.get_one(CameraView, hold.camera_id)
            view.since, view.usual = hold.since, {}
    return _mark_passes(session, hold.camera_id, hold.since, until)


def uncalibrate(service: Service, session: Session, camera_id: str) -> list[Pass]:
    """A version of its own, so that no cow is compared with how she looked before it."""
    model_version = session.get_one(CameraView, camera_id).model_version
    plain = add_calibration(session, camera_id, model_version, service.clock())
    return rescore(service, session, plain)


def _mark_passes(
    session: Session, camera_id: str, since: datetime, until: datetime | None
) -> list[Pass]:
    """Bring `Pass.held` into line with the holds, and return the passes that changed."""
    holds = holds_from(session, camera_id, since)
    passes = select(Pass).where(Pass.camera_id == camera_id, Pass.observed_at >= since)
    passes = passes.where(IS_SCORED, Pass.moves_state)
    if until:
        passes = passes.where(Pass.observed_at < until)
    changed = [p for p in session.scalars(passes) if p.held != is_held(holds, p.observed_at)]
    for pass_ in changed:
        pass_.held = not pass_.held
    return changed
