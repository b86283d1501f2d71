"""Applies a camera's calibration to its stored passes."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any

import numpy as np
from sqlalchemy import Select, select, update
from sqlalchemy.orm import Session

from hoofwatch.calibration.queries import active_calibration
from hoofwatch.gait.calibration import Calibration
from hoofwatch.gait.mobility import LAME_FROM, at_least, mobility_scores
from hoofwatch.runtime.service import Service
from hoofwatch.store.passes import CHANGED, IS_SCORED, Changed
from hoofwatch.store.tables.calibrations import CameraCalibration, CameraView
from hoofwatch.store.tables.passes import Pass

RESCORED = timedelta(days=14)
"""Long enough to learn each cow's usual level again. Older passes stay as they were reported."""


def curve_of(calibration: CameraCalibration | None) -> Calibration | None:
    fitted = calibration and calibration.parameters
    return Calibration.model_validate(fitted) if fitted else None


def score_columns(
    raw: Sequence[Sequence[float]], calibration: CameraCalibration | None
) -> list[dict[str, Any]]:
    """The score columns of each pass, from its uncalibrated probabilities."""
    curve = curve_of(calibration)
    probabilities = curve.apply_all(np.array(raw)) if curve else np.array(raw)
    lameness = at_least(probabilities)[:, LAME_FROM - 1]
    columns = (probabilities.tolist(), mobility_scores(probabilities).tolist(), lameness.tolist())
    names = ("score_probabilities", "mobility_score", "lameness_probability")
    return [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]


def standing_columns(model_version: str, calibration: CameraCalibration | None) -> dict[str, Any]:
    """A pass is provisional unless the calibration was fitted to the model that scored it."""
    checked = calibration and calibration.parameters and calibration.model_version == model_version
    return {"calibration_version": calibration and calibration.version, "provisional": not checked}


def rescore(service: Service, session: Session, calibration: CameraCalibration) -> list[Changed]:
    """Activates a calibration and rescores recent passes. Returns them, for `scores_changed`."""
    if former := active_calibration(session, calibration.camera_id):
        former.active = False
    calibration.active, calibration.activated_at = True, service.clock()
    columns: list[Any] = [Pass.raw_probabilities, Pass.model_version, *CHANGED]
    recent = recent_passes(service, session, calibration.camera_id)
    rows = session.execute(recent.with_only_columns(*columns)).all()
    if rows:
        scores = score_columns([row.raw_probabilities for row in rows], calibration)
        values = [
            {"id": row.id, **its, **standing_columns(row.model_version, calibration)}
            for row, its in zip(rows, scores, strict=True)
        ]
        session.execute(update(Pass), values)
    return [(row.id, row.cow_id, row.observed_at) for row in rows]


def recent_passes(service: Service, session: Session, camera_id: str) -> Select[Pass]:
    """The scored passes that a new calibration reaches: none from before the camera was moved."""
    since = service.clock() - RESCORED
    if (view := session.get(CameraView, camera_id)) and view.since:
        since = max(since, view.since)
    return select(Pass).where(Pass.camera_id == camera_id, Pass.observed_at >= since, IS_SCORED)
