"""Which steps of the set-up a new farm has done."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import Select, select
from sqlalchemy.orm import Session

from hoofwatch.store.passes import IS_SCORED
from hoofwatch.store.tables.calibrations import CameraCalibration
from hoofwatch.store.tables.cows import Cow
from hoofwatch.store.tables.events import Webhook
from hoofwatch.store.tables.passes import Pass
from hoofwatch.store.tables.sources import Camera


@dataclass(frozen=True)
class FirstSteps:
    camera: bool
    walk: bool
    herd: bool
    alerts: bool
    calibration: bool


def first_steps(session: Session) -> FirstSteps:
    def any_of(query: Select[Any]) -> bool:
        return session.scalar(query.limit(1)) is not None

    calibrated = CameraCalibration.active & CameraCalibration.parameters.is_not(None)
    return FirstSteps(
        camera=any_of(select(Camera.id).filter_by(removed=False)),
        walk=any_of(select(Pass.id).where(IS_SCORED)),
        herd=any_of(select(Cow.id).where(Cow.number.is_not(None))),
        alerts=any_of(select(Webhook.id)),
        calibration=any_of(select(CameraCalibration.version).where(calibrated)),
    )
