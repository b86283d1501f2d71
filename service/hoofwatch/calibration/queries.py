"""Questions about a camera's calibration and holds."""

from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from hoofwatch.store.listing import Paging, Period
from hoofwatch.store.tables.calibrations import CameraCalibration, Hold


def active_calibration(session: Session, camera_id: str | None) -> CameraCalibration | None:
    return session.scalar(select(CameraCalibration).filter_by(camera_id=camera_id, active=True))


def add_calibration(
    session: Session, camera_id: str, model_version: str, now: datetime
) -> CameraCalibration:
    """The camera's next version, not yet active, which leaves scores as they are."""
    last = session.scalar(
        select(func.max(CameraCalibration.version)).filter_by(camera_id=camera_id)
    )
    calibration = CameraCalibration(
        camera_id=camera_id, version=(last or 0) + 1, model_version=model_version, created_at=now
    )
    session.add(calibration)
    return calibration


def open_holds(session: Session, camera_id: str) -> dict[str, Hold]:
    """By cause."""
    holds = session.scalars(select(Hold).filter_by(camera_id=camera_id, until=None))
    return {hold.cause: hold for hold in holds}


def holds_from(session: Session, camera_id: str, since: datetime) -> Sequence[Hold]:
    """Those that last beyond a time, released or not."""
    lasting = Hold.until.is_(None) | (Hold.until > since)
    return session.scalars(select(Hold).filter_by(camera_id=camera_id).where(lasting)).all()


def is_held(holds: Sequence[Hold], at: datetime) -> bool:
    return any(
        hold.since <= at and (hold.until is None or at < hold.until)
        for hold in holds
        if hold.released_at is None
    )


def page_of_calibrations(
    session: Session, paging: Paging, camera_id: str
) -> tuple[list[CameraCalibration], str | None]:
    """Newest first."""
    query = select(CameraCalibration).filter_by(camera_id=camera_id)
    return paging.fetch(session, query, CameraCalibration.version, descending=True)


def page_of_holds(
    session: Session, paging: Paging, period: Period, camera_id: str | None, state: str | None
) -> tuple[list[Hold], str | None]:
    """Newest first. `state` is open or ended."""
    query = select(Hold).where(*period.covers(Hold.since))
    if camera_id:
        query = query.filter_by(camera_id=camera_id)
    if state:
        query = query.where(Hold.until.is_(None) if state == "open" else Hold.until.is_not(None))
    return paging.fetch(session, query, Hold.since, Hold.id, descending=True)
