"""Cameras and their tag readers."""

from fastapi import APIRouter, Request, Response

from hoofwatch.api.fields import ServiceDep
from hoofwatch.api.problems import found
from hoofwatch.calibration.holds import MESSAGES
from hoofwatch.calibration.queries import active_calibration, open_holds, page_of_calibrations
from hoofwatch.capture.address import kind_of
from hoofwatch.health.walks import latest_passes
from hoofwatch.intake.cameras import latest_file, view_checks
from hoofwatch.intake.uploads import watchable_folders
from hoofwatch.pipeline.view_check import overall
from hoofwatch.store.cameras import all_cameras, find_camera
from hoofwatch.store.listing import Paging
from hoofwatch.store.problems import open_problems
from hoofwatch.store.tables.passes import Pass
from hoofwatch.tags.latest import latest_reads, reader_at
from hoofwatch.upkeep.first_steps import first_steps
from hoofwatch.web.rendering import render

PASSES_SHOWN = 8
READS_SHOWN = 20

router = APIRouter(prefix="/set-up")


@router.get("")
def cameras_page(request: Request, service: ServiceDep) -> Response:
    with service.database.read() as session:
        cameras, steps = all_cameras(session), first_steps(session)
        folder = watchable_folders(service.settings)[0].resolve()
        return render(request, "cameras.html", cameras=cameras, steps=steps, folder=folder)


@router.get("/cameras/{camera_id}")
def camera_page(request: Request, service: ServiceDep, camera_id: str) -> Response:
    with service.database.read() as session:
        camera = found(find_camera(session, camera_id), "camera")
        checks = view_checks(session, camera)
        active = active_calibration(session, camera.id)
        newest, _ = page_of_calibrations(session, Paging(limit=1), camera.id)
        return render(
            request,
            "camera.html",
            camera=camera,
            problems=[
                one.message
                for one in open_problems(session)
                if one.subject == camera.id and one.kind not in MESSAGES
            ],
            is_folder=(is_folder := kind_of(camera.source) == "folder"),
            file=is_folder and latest_file(session, camera),
            reader=reader_at(session, camera.id),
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


@router.get("/cameras/{camera_id}/reader")
def reader_page(request: Request, service: ServiceDep, camera_id: str) -> Response:
    with service.database.read() as session:
        camera = found(find_camera(session, camera_id), "camera")
        reader = reader_at(session, camera.id)
        reads = latest_reads(session, reader, READS_SHOWN) if reader else []
        return render(request, "reader.html", camera=camera, reader=reader, reads=reads)
