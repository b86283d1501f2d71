"""Checks each scored pass for a moved camera, a new model, or a shift of the whole herd."""

from datetime import datetime, timedelta

from sqlalchemy import select
from sqlalchemy.orm import Session

from hoofwatch.calibration import camera_checks as checks
from hoofwatch.calibration.holds import (
    CAMERA_MOVED,
    HERD_SHIFT,
    NEW_MODEL,
    end_hold,
    release,
    report_hold,
    start_hold,
)
from hoofwatch.calibration.queries import holds_from, is_held, open_holds
from hoofwatch.health.cases import is_recent
from hoofwatch.herd.calendar import half_day
from hoofwatch.runtime.service import Service
from hoofwatch.store.passes import COUNTS, IS_SCORED, rise_of
from hoofwatch.store.tables.calibrations import CameraView, Hold
from hoofwatch.store.tables.passes import Pass

MOST_PASSES_COMPARED = 400
SETTLES_IN = timedelta(days=5)  # until an accepted herd shift is part of every cow's usual level
LONGEST_MODEL_TRIAL = timedelta(days=1)  # for a herd too small to give a verdict


def watch_camera(service: Service, session: Session, pass_: Pass) -> None:
    """Starts or ends holds on the camera of a pass that has just been stored."""
    camera_id = pass_.camera_id
    if camera_id is None:
        return
    view = session.get(CameraView, camera_id)
    if view is None:
        view = CameraView(camera_id=camera_id, usual={}, model_version=pass_.model_version)
        session.add(view)
    pass_.rise = rise_of(session, pass_, service.settings.timezone)
    _watch_model(service, session, view, pass_)
    _watch_view(service, session, view)
    _watch_herd(service, session, camera_id, pass_.observed_at)


def _watch_model(service: Service, session: Session, view: CameraView, pass_: Pass) -> None:
    """A new model is on trial until the herd's scores show whether it agrees with the old one."""
    trial = open_holds(session, view.camera_id).get(NEW_MODEL)
    if trial and pass_.observed_at - trial.since > LONGEST_MODEL_TRIAL:
        release(service, session, trial)
    if pass_.model_version != view.model_version and is_recent(pass_.observed_at, service.clock()):
        view.model_version = pass_.model_version
        if not trial:
            start_hold(service, session, view.camera_id, NEW_MODEL, pass_.observed_at)


def _watch_view(service: Service, session: Session, view: CameraView) -> None:
    """Cows that walk the other way may use another lane, so each direction has its own view."""
    query = select(Pass.observed_at, Pass.direction, Pass.viewpoint).where(
        Pass.camera_id == view.camera_id, IS_SCORED, Pass.moves_state
    )
    if view.since:
        query = query.where(Pass.observed_at >= view.since)
    query = query.order_by(Pass.observed_at.desc()).limit(3 * checks.PASSES_TO_LEARN_VIEW)
    seen = [(at, way, point) for at, way, point in session.execute(query) if point]
    hold = open_holds(session, view.camera_id).get(CAMERA_MOVED)

    for way in {way for _, way, _ in seen} - view.usual.keys():
        viewpoints = [point for _, its_way, point in seen if its_way == way]
        if len(viewpoints) >= checks.PASSES_TO_LEARN_VIEW and not hold:
            view.usual = {**view.usual, way: checks.learn_view(viewpoints)}

    known = [(at, point, view.usual[way]) for at, way, point in seen if way in view.usual]
    latest = [
        (at, checks.strays(point, usual))
        for at, point, usual in known[: checks.PASSES_TO_JUDGE_VIEW]
    ]
    verdict = checks.view_verdict([strays for _, strays in latest])
    if verdict == "moved" and not hold:
        since = min(at for at, strays in latest if any(strays))
        start_hold(service, session, view.camera_id, CAMERA_MOVED, since)
    elif verdict == "usual" and hold:
        end_hold(service, session, hold, min(at for at, strays in latest if not any(strays)))


def _watch_herd(service: Service, session: Session, camera_id: str, at: datetime) -> None:
    holds = open_holds(session, camera_id)
    if CAMERA_MOVED in holds:
        return
    start, end = half_day(at, service.settings.timezone)
    shift, trial = holds.get(HERD_SHIFT), holds.get(NEW_MODEL)
    if trial and at >= trial.since:
        rises = _rises(session, camera_id, max(start, trial.since), end)
        _judge_model(service, session, trial, checks.herd_verdict(rises), explained=bool(shift))
        return
    verdict = checks.herd_verdict(_rises(session, camera_id, start, end))
    if verdict == "usual" and shift and shift.since < start:
        end_hold(service, session, shift, start)
    elif verdict == "shifted" and not _is_known_shift(session, camera_id, start, at):
        over = shift or not is_recent(at, service.clock()) or _is_past(session, camera_id, end)
        start_hold(service, session, camera_id, HERD_SHIFT, start, end if over else None)


def _judge_model(
    service: Service, session: Session, trial: Hold, verdict: str, *, explained: bool
) -> None:
    """Ends a new model's trial. `explained`: an earlier herd shift already holds these passes."""
    if verdict == "usual" or explained:
        release(service, session, trial)
    elif verdict == "shifted":
        trial.cause = HERD_SHIFT
        report_hold(service, session, trial)


def _rises(session: Session, camera_id: str, since: datetime, until: datetime) -> list[float]:
    """The rises of the passes in a period: one for each cow, however often she came by."""
    rows = session.execute(
        select(Pass.cow_id, Pass.rise)
        .where(Pass.camera_id == camera_id, Pass.observed_at >= since, Pass.observed_at < until)
        .where(Pass.rise.is_not(None))
        .order_by(Pass.observed_at.desc())
        .limit(MOST_PASSES_COMPARED)
    )
    return list({cow_id: rise for cow_id, rise in rows if rise is not None}.values())


def _is_known_shift(session: Session, camera_id: str, start: datetime, at: datetime) -> bool:
    """Whether this shift is already on hold, or a person has lately accepted it as real."""
    return any(
        hold.cause == HERD_SHIFT and (hold.released_at or is_held([hold], at)) and hold.since <= at
        for hold in holds_from(session, camera_id, start - SETTLES_IN)
    )


def _is_past(session: Session, camera_id: str, time: datetime) -> bool:
    later = select(Pass.id).where(Pass.camera_id == camera_id, Pass.observed_at >= time, COUNTS)
    return session.scalar(later.limit(1)) is not None
