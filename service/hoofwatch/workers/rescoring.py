"""Puts a camera's calibration into force on its passes."""

from datetime import timedelta

from sqlalchemy import Select, select
from sqlalchemy.orm import Session

from hoofwatch.gait.calibration import Calibration
from hoofwatch.gait.mobility import verdict
from hoofwatch.store.calibrations import active_calibration
from hoofwatch.store.passes import IS_SCORED
from hoofwatch.store.tables.calibrations import CameraCalibration, CameraView
from hoofwatch.store.tables.passes import Pass
from hoofwatch.workers.service import Service

RESCORED = timedelta(days=14)
"""Long enough to learn each cow's usual level again. Older passes stay as they were reported."""


def curve_of(calibration: CameraCalibration | None) -> Calibration | None:
    fitted = calibration and calibration.parameters
    return Calibration.model_validate(fitted) if fitted else None


def apply_calibration(pass_: Pass, calibration: CameraCalibration | None) -> None:
    curve = curve_of(calibration)
    pass_.calibration_version = calibration.version if calibration else None
    # It is still the best guess for another model's scores, but no vet has checked that.
    pass_.provisional = not (
        calibration and curve and calibration.model_version == pass_.model_version
    )
    if raw := pass_.raw_probabilities:
        pass_.score_probabilities = list(curve.apply(raw)) if curve else raw
        pass_.mobility_score, pass_.lameness_probability = verdict(pass_.score_probabilities)


def rescore(service: Service, session: Session, calibration: CameraCalibration) -> list[Pass]:
    """Make it the camera's active calibration. The caller refreshes the returned passes' cows."""
    if former := active_calibration(session, calibration.camera_id):
        former.active = False
    calibration.active, calibration.activated_at = True, service.clock()
    passes = list(session.scalars(recent_passes(service, session, calibration.camera_id)))
    for pass_ in passes:
        apply_calibration(pass_, calibration)
    return passes


def recent_passes(service: Service, session: Session, camera_id: str) -> Select[Pass]:
    """The scored passes that a new calibration reaches: none from before the camera was moved."""
    since = service.clock() - RESCORED
    if (view := session.get(CameraView, camera_id)) and view.since:
        since = max(since, view.since)
    return select(Pass).where(Pass.camera_id == camera_id, Pass.observed_at >= since, IS_SCORED)
