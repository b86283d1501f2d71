"""Cameras, uploads, alerts and keys."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from fastapi import APIRouter, Request, Response
from sqlalchemy import ColumnElement, Row, Select, select
from sqlalchemy.orm import Session

from hoofwatch.api.auth import ADMIN
from hoofwatch.api.fields import ServiceDep
from hoofwatch.api.paging import MAX_LIMIT
from hoofwatch.api.routes import calibrations, cameras, keys, recordings, webhooks
from hoofwatch.calibration.holds import MESSAGES
from hoofwatch.calibration.queries import open_holds
from hoofwatch.store.cameras import all_cameras
from hoofwatch.store.events import EVENT_TYPES
from hoofwatch.store.keys import SETTINGS_KEY_ID
from hoofwatch.store.listing import Paging, Period
from hoofwatch.store.passes import IS_SCORED
from hoofwatch.store.tables.calibrations import CameraCalibration
from hoofwatch.store.tables.cows import Cow
from hoofwatch.store.tables.events import Webhook
from hoofwatch.store.tables.passes import Pass
from hoofwatch.store.tables.sources import Camera
from hoofwatch.web.rendering import render

PASSES_SHOWN = 8
UPLOADS_SHOWN = 8
DELIVERIES_SHOWN = 30

router = APIRouter(prefix="/set-up")


@dataclass(frozen=True)
class FirstSteps:
    """What a new farm has done so far."""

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


@router.get("")
def cameras_page(request: Request, service: ServiceDep) -> Response:
    with service.database.read() as session:
        listed = [cameras.CameraReply.of(camera) for camera in all_cameras(session)]
        return render(request, "cameras.html", cameras=listed, steps=first_steps(session))


@router.get("/cameras/{camera_id}")
def camera_page(request: Request, service: ServiceDep, camera_id: str) -> Response:
    camera = cameras.get_camera(service, camera_id)
    view = cameras.check_camera_view(service, camera.id)
    versions = calibrations.list_calibrations(service, camera.id, Paging()).items
    with service.database.read() as session:
        return render(
            request,
            "camera.html",
            camera=camera,
            view=view,
            passes=_latest(session, Pass.camera_id == camera.id),
            holds=[
                (hold, MESSAGES[cause].format(name=camera.name))
                for cause, hold in open_holds(session, camera.id).items()
                if cause in MESSAGES
            ],
            active=next((one for one in versions if one.active and one.parameters), None),
            proposed=next((one for one in versions[:1] if not one.activated_at), None),
        )


@router.get("/upload")
def upload_page(request: Request, service: ServiceDep) -> Response:
    uploads = recordings.list_recordings(service, Paging(limit=UPLOADS_SHOWN), Period()).items
    with service.database.read() as session:
        found = [(one, _latest(session, Pass.recording_id == one.id)) for one in uploads]
        return render(request, "upload.html", uploads=found)


def _latest(session: Session, condition: ColumnElement[bool]) -> Sequence[Row[Pass, Cow]]:
    query = select(Pass, Cow).outerjoin(Cow, Cow.id == Pass.cow_id).where(condition)
    newest_first = query.order_by(Pass.observed_at.desc(), Pass.id.desc())
    return session.execute(newest_first.limit(PASSES_SHOWN)).all()


@router.get("/alerts", dependencies=[ADMIN])
def webhooks_page(request: Request, service: ServiceDep) -> Response:
    listed = webhooks.list_webhooks(service, Paging(limit=MAX_LIMIT)).items
    # Dumped, because that is what hides the secrets in a URL.
    return render(request, "webhooks.html", webhooks=[one.model_dump() for one in listed])


@router.get("/alerts/{webhook_id}", dependencies=[ADMIN])
def webhook_page(request: Request, service: ServiceDep, webhook_id: str) -> Response:
    log = webhooks.list_deliveries(service, webhook_id, Paging(limit=DELIVERIES_SHOWN), Period())
    return render(
        request,
        "webhook.html",
        webhook=webhooks.read_webhook(service, webhook_id).model_dump(),
        deliveries=log.items,
        types=[type for type in EVENT_TYPES if type != "webhook.test"],
    )


@router.get("/keys", dependencies=[ADMIN])
def keys_page(request: Request, service: ServiceDep) -> Response:
    listed = keys.list_keys(service, Paging(limit=MAX_LIMIT)).items
    return render(request, "keys.html", keys=listed, fixed_id=SETTINGS_KEY_ID)
