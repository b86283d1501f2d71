"""Which steps of the set-up a new farm has done."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import Select, select
from sqlalchemy.orm import Session

from hoofwatch.store.passes import IS_SCORED
from hoofwatch.store.tables.audit import Correction
from hoofwatch.store.tables.calibrations import CameraCalibration
from hoofwatch.store.tables.cows import Cow
from hoofwatch.store.tables.events import Webhook
from hoofwatch.store.tables.passes import Pass
from hoofwatch.store.tables.sources import Camera, Recording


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

    # A number that was typed beside an upload, or given under Review, did not come from a list.
    uploaded = select(Recording.cow_number).where(Recording.cow_number.is_not(None))
    named = select(Correction.id).where(Correction.kind == "name", Correction.to_cow_id == Cow.id)
    numbered = select(Cow.id).where(Cow.number.is_not(None))
    listed = numbered.where(Cow.number.not_in(uploaded), ~named.exists())
    calibrated = CameraCalibration.active & CameraCalibration.verified
    return FirstSteps(
        camera=any_of(select(Camera.id).filter_by(removed=False)),
        walk=any_of(select(Pass.id).where(IS_SCORED)),
        herd=any_of(listed.offset(1)),  # one cow is not a list
        alerts=any_of(select(Webhook.id)),
        calibration=any_of(select(CameraCalibration.version).where(calibrated)),
    )
