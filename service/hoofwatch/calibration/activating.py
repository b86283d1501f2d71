"""Makes a calibration the camera's active one, and rescores its recent passes in short turns."""

from typing import Any

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from hoofwatch.calibration.queries import active_calibration
from hoofwatch.calibration.rescoring import recent_passes, score_columns, standing_columns
from hoofwatch.health.updates import PAUSE_S, Wait, catch_up, passes_changed
from hoofwatch.runtime.service import Service
from hoofwatch.store.passes import CHANGED, IS_SCORED
from hoofwatch.store.tables.calibrations import CameraCalibration
from hoofwatch.store.tables.passes import Pass

PASSES_A_TURN = 650  # two weeks of about as many cows as `health.updates` refreshes in a turn


def put_in_force(service: Service, session: Session, calibration: CameraCalibration) -> None:
    """Takes the first turn. `finish_rescoring` takes the rest, as does a job after a power cut."""
    if former := active_calibration(session, calibration.camera_id):
        former.active = False
    calibration.active, calibration.activated_at = True, service.clock()
    _rescore(service, session, calibration, _outdated(service, session, calibration))


def finish_rescoring(service: Service) -> None:
    with service.database.read() as session:
        active = session.scalars(select(CameraCalibration).filter_by(active=True)).all()
        outdated = {each.camera_id: _outdated(service, session, each) for each in active}
    for camera_id, pass_ids in outdated.items():
        for start in range(0, len(pass_ids), PASSES_A_TURN):
            if service.stopping.wait(PAUSE_S):
                return
            with service.database.write() as session:
                if calibration := active_calibration(session, camera_id):
                    _rescore(service, session, calibration, pass_ids[start:])
    catch_up(service)


def _outdated(service: Service, session: Session, calibration: CameraCalibration) -> list[str]:
    """Cow by cow, so that hardly any cow has passes on two scales between turns."""
    recent = recent_passes(service, session, calibration.camera_id)
    recent = recent.where(Pass.calibration_version.is_distinct_from(calibration.version))
    rows = session.execute(recent.with_only_columns(Pass.cow_id, Pass.id))
    return [id for _, id in sorted((cow_id or "", id) for cow_id, id in rows)]


def _rescore(
    service: Service, session: Session, calibration: CameraCalibration, pass_ids: list[str]
) -> None:
    """The first turn's worth of these passes."""
    columns: list[Any] = [*CHANGED, Pass.raw_probabilities, Pass.model_version]
    these = select(*columns).where(Pass.id.in_(pass_ids[:PASSES_A_TURN]), IS_SCORED)
    if rows := session.execute(these).all():
        scores = score_columns([row.raw_probabilities for row in rows], calibration)
        values = [
            {"id": row.id, **its, **standing_columns(row.model_version, calibration)}
            for row, its in zip(rows, scores, strict=True)
        ]
        session.execute(update(Pass), values)
        changed = [(row.id, row.cow_id, row.observed_at) for row in rows]
        passes_changed(service, session, changed, Wait.FOR_HER_NEXT_PASS)
