"""Each camera's calibrations, and the holds on its alerts."""

from datetime import datetime
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Path

from hoofwatch.api.auth import ADMIN, Treater
from hoofwatch.api.conflicts import changing_herd
from hoofwatch.api.fields import Body, Name, PeriodDep, Reply, ServiceDep
from hoofwatch.api.paging import Page, PagingDep
from hoofwatch.api.problems import found
from hoofwatch.calibration import calibrating
from hoofwatch.calibration.activating import finish_rescoring
from hoofwatch.calibration.effects import Effect, effect_of
from hoofwatch.calibration.holds import release
from hoofwatch.calibration.queries import page_of_calibrations, page_of_holds
from hoofwatch.gait.calibration import Calibration
from hoofwatch.programme.spot_checks import record_spot_check
from hoofwatch.programme.trust import Trust, trust_in
from hoofwatch.store.cameras import find_camera
from hoofwatch.store.rows import find
from hoofwatch.store.tables.calibrations import CameraCalibration, Hold
from hoofwatch.store.tables.passes import Pass

router = APIRouter(tags=["calibration"])


class CalibrationReply(Reply):
    camera_id: str
    version: int
    active: bool
    created_at: datetime
    activated_at: datetime | None
    model_version: str
    parameters: Calibration | None
    """Null in a version that goes back to the scorer's own, provisional, scores."""
    verified: bool
    """A vet's scores showed that the camera can be trusted. Otherwise scores stay provisional."""
    preview: calibrating.Preview | None


class HoldReply(Reply):
    """A time in which a camera's passes are stored but move no cow's state."""

    id: str
    camera_id: str
    cause: Literal["camera_moved", "herd_shift", "new_model"]
    since: datetime
    until: datetime | None
    """Null while it lasts."""
    released_at: datetime | None
    """When a person let its passes count, if one has."""


def _camera_id(service: ServiceDep, camera_id: str) -> str:
    with service.database.read() as session:
        return found(find_camera(session, camera_id), "camera").id


CameraId = Annotated[str, Depends(_camera_id)]


@router.post("/cameras/{camera_id}/calibrations", status_code=201, dependencies=[ADMIN])
def propose_calibration(service: ServiceDep, camera: CameraId) -> CalibrationReply:
    """Fits a new version to the vet's scores and previews it. Nothing else changes yet."""
    return CalibrationReply.model_validate(calibrating.propose(service, camera))


@router.get("/cameras/{camera_id}/calibrations")
def list_calibrations(
    service: ServiceDep, camera: CameraId, paging: PagingDep
) -> Page[CalibrationReply]:
    """Newest first."""
    with service.database.read() as session:
        rows, next = page_of_calibrations(session, paging, camera)
        return Page(items=[CalibrationReply.model_validate(row) for row in rows], next=next)


@router.post("/cameras/{camera_id}/calibrations/{version}/activate", dependencies=[ADMIN])
def activate_calibration(
    service: ServiceDep, camera: CameraId, version: Annotated[int, Path(ge=1, lt=2**31)]
) -> CalibrationReply:
    """Rescores the last two weeks. Each cow's events wait for her next pass, or a day."""
    with service.database.read() as session:
        found(find(session, CameraCalibration, (camera, version)), "calibration")
    return CalibrationReply.model_validate(calibrating.activate(service, camera, version))


@router.post("/cameras/{camera_id}/calibrations/deactivate", status_code=204, dependencies=[ADMIN])
def deactivate_calibration(service: ServiceDep, camera: CameraId) -> None:
    """Goes back to provisional scores. Each cow's events wait for her next pass, or a day."""
    calibrating.deactivate(service, camera)


@router.get("/cameras/{camera_id}/agreement")
def get_agreement(service: ServiceDep, camera: CameraId) -> Trust:
    """How well the camera's scores agree with a vet's, and its identities with spot checks."""
    with service.database.read() as session:
        return trust_in(session, camera)


class SpotCheck(Body):
    right: bool
    """Whether it is the cow that her coat was taken for. If not, the pass is taken from her."""


@router.post("/passes/{pass_id}/spot-check", status_code=204)
def check_identity(service: ServiceDep, key: Treater, pass_id: str, body: SpotCheck) -> None:
    """For a pass that was recognised by her coat. Check passes chosen at random, not odd ones."""
    with changing_herd(service) as session:
        pass_ = found(find(session, Pass, pass_id), "pass")
        record_spot_check(service, session, pass_, key.name, right=body.right)


@router.get("/holds")
def list_holds(
    service: ServiceDep,
    paging: PagingDep,
    period: PeriodDep,
    camera_id: Name | None = None,
    state: Literal["open", "ended"] | None = None,
) -> Page[HoldReply]:
    """Newest first."""
    with service.database.read() as session:
        rows, next = page_of_holds(session, paging, period, camera_id, state)
        return Page(items=[HoldReply.model_validate(row) for row in rows], next=next)


@router.get("/holds/{hold_id}/preview")
def preview_release(service: ServiceDep, hold_id: str) -> Effect:
    """What releasing it would do to the list."""
    with service.database.read() as session:
        hold = found(find(session, Hold, hold_id), "hold")
        return effect_of(service, session, hold.camera_id, [hold])


@router.post("/holds/{hold_id}/release", dependencies=[ADMIN])
def release_hold(service: ServiceDep, hold_id: str) -> HoldReply:
    """Accepts the change as real. A moved camera loses its calibration and learns its new view."""
    with service.database.write() as session:
        hold = found(find(session, Hold, hold_id), "hold")
        release(service, session, hold)
    finish_rescoring(service)
    return HoldReply.model_validate(hold)
