"""Cameras, uploads, alerts and keys."""

from fastapi import APIRouter, Request, Response

from hoofwatch.api.auth import ADMIN
from hoofwatch.api.fields import ServiceDep
from hoofwatch.api.paging import MAX_LIMIT
from hoofwatch.api.problems import found
from hoofwatch.calibration.holds import MESSAGES
from hoofwatch.calibration.queries import active_calibration, open_holds, page_of_calibrations
from hoofwatch.delivery import webhooks
from hoofwatch.health.walks import latest_passes
from hoofwatch.intake.uploads import page_of_recordings
from hoofwatch.pipeline.status import CameraStatus
from hoofwatch.pipeline.view_check import check_view, overall
from hoofwatch.store.cameras import all_cameras, find_camera
from hoofwatch.store.events import EVENT_TYPES
from hoofwatch.store.keys import SETTINGS_KEY_ID, all_keys
from hoofwatch.store.listing import Paging, Period
from hoofwatch.store.rows import find
from hoofwatch.store.tables.events import Webhook
from hoofwatch.store.tables.passes import Pass
from hoofwatch.upkeep.first_steps import first_steps
from hoofwatch.web.rendering import render

PASSES_SHOWN = 8
UPLOADS_SHOWN = 8
DELIVERIES_SHOWN = 30

router = APIRouter(prefix="/set-up")


@router.get("")
def cameras_page(request: Request, service: ServiceDep) -> Response:
    with service.database.read() as session:
        cameras = all_cameras(session)
        return render(request, "cameras.html", cameras=cameras, steps=first_steps(session))


@router.get("/cameras/{camera_id}")
def camera_page(request: Request, service: ServiceDep, camera_id: str) -> Response:
    with service.database.read() as session:
        camera = found(find_camera(session, camera_id), "camera")
        checks = check_view(CameraStatus.model_validate(camera.status))
        active = active_calibration(session, camera.id)
        newest, _ = page_of_calibrations(session, Paging(limit=1), camera.id)
        return render(
            request,
            "camera.html",
            camera=camera,
            view={"verdict": overall(checks), "checks": checks},
            passes=latest_passes(session, PASSES_SHOWN, Pass.camera_id == camera.id),
            holds=[
                (hold, MESSAGES[cause].format(name=camera.name))
                for cause, hold in open_holds(session, camera.id).items()
                if cause in MESSAGES
            ],
            active=active if active and active.parameters else None,
            proposed=next((one for one in newest if not one.activated_at), None),
        )


@router.get("/upload")
def upload_page(request: Request, service: ServiceDep) -> Response:
    with service.database.read() as session:
        newest, _ = page_of_recordings(session, Paging(limit=UPLOADS_SHOWN), Period(), None)
        uploads = [
            (one, latest_passes(session, PASSES_SHOWN, Pass.recording_id == one.id))
            for one in newest
        ]
        return render(request, "upload.html", uploads=uploads)


@router.get("/alerts", dependencies=[ADMIN])
def webhooks_page(request: Request, service: ServiceDep) -> Response:
    with service.database.read() as session:
        listed, _ = webhooks.page_of_webhooks(session, Paging(limit=MAX_LIMIT))
        return render(request, "webhooks.html", webhooks=listed)


@router.get("/alerts/{webhook_id}", dependencies=[ADMIN])
def webhook_page(request: Request, service: ServiceDep, webhook_id: str) -> Response:
    with service.database.read() as session:
        webhook = found(find(session, Webhook, webhook_id), "webhook")
        newest = Paging(limit=DELIVERIES_SHOWN)
        log, _ = webhooks.page_of_deliveries(session, webhook, newest, Period())
        types = [type for type in EVENT_TYPES if type != "webhook.test"]
        return render(request, "webhook.html", webhook=webhook, deliveries=log, types=types)


@router.get("/keys", dependencies=[ADMIN])
def keys_page(request: Request, service: ServiceDep) -> Response:
    with service.database.read() as session:
        return render(request, "keys.html", keys=all_keys(session), fixed_id=SETTINGS_KEY_ID)
