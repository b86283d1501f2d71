"""Applies a camera's calibration to its stored passes."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any

import numpy as np
from sqlalchemy import Select, select
from sqlalchemy.orm import Session

from hoofwatch.gait.calibration import Calibration
from hoofwatch.gait.mobility import LAME_FROM, at_least, mobility_scores
from hoofwatch.gait.walk import GaitScore
from hoofwatch.runtime.service import Service
from hoofwatch.store.passes import IS_SCORED
from hoofwatch.store.tables.calibrations import CameraCalibration, CameraView
from hoofwatch.store.tables.passes import Pass

RESCORED = timedelta(days=14)
"""Long enough to learn each cow's usual level again. Older passes stay as they were reported."""
_SCORE_COLUMNS = ("score_probabilities", "mobility_score", "lameness_probability")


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
    return [dict(zip(_SCORE_COLUMNS, row, strict=True)) for row in zip(*columns, strict=True)]


def standing_columns(model_version: str, calibration: CameraCalibration | None) -> dict[str, Any]:
    """A pass is provisional unless a vet has verified the camera with the model that scored it."""
    checked = calibration and calibration.verified and calibration.model_version == model_version
    return {"calibration_version": calibration and calibration.version, "provisional": not checked}


def gait_columns(
    gait: GaitScore, model_version: str, calibration: CameraCalibration | None
) -> dict[str, Any]:
    """Every column of a pass that follows from its score."""
    raw = gait.probabilities and list(gait.probabilities)
    return {
        **(score_columns([raw], calibration)[0] if raw else dict.fromkeys(_SCORE_COLUMNS)),
        **standing_columns(model_version, calibration),
        "raw_probabilities": raw,
        "reason": gait.reason,
        "traits": gait.traits,
        "drivers": list(gait.drivers),
        "basis": gait.basis,
        "evidence_weight": gait.evidence_weight,
        "model_version": model_version,
    }


def recent_passes(service: Service, session: Session, camera_id: str) -> Select[Pass]:
    """The scored passes that a new calibration reaches: none from before the camera was moved."""
    since = service.clock() - RESCORED
    if (view := session.get(CameraView, camera_id)) and view.since:
        since = max(since, view.since)
    return select(Pass).where(Pass.camera_id == camera_id, Pass.observed_at >= since, IS_SCORED)
