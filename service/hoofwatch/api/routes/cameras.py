"""Cameras. A change takes effect within a second, on whichever host runs the camera."""

from typing import Annotated, Literal, Self

from fastapi import APIRouter, Response
from pydantic import AfterValidator, Field, StringConstraints
from sqlalchemy.orm import Session

from hoofwatch.api.auth import ADMIN
from hoofwatch.api.conflicts import changing_herd
from hoofwatch.api.fields import Body, Name, Reply, ServiceDep
from hoofwatch.api.paging import Page, PagingDep
from hoofwatch.api.problems import found
from hoofwatch.capture import onvif
from hoofwatch.capture.address import redact
from hoofwatch.intake import cameras
from hoofwatch.pipeline.preview import Preview
from hoofwatch.pipeline.status import CameraHealth
from hoofwatch.pipeline.view_check import Check, Verdict, overall
from hoofwatch.store import cameras as stored
from hoofwatch.store.tables.sources import Camera
from hoofwatch.store.tags import remove_reader_of

router = APIRouter(tags=["cameras"])


State = Literal["connecting", "online", "offline"]
Share = Annotated[float, Field(ge=0, le=1)]
Lane = Annotated[
    list[Annotated[list[Share], Field(min_length=2, max_length=2)]],
    Field(
        min_length=3,
        max_length=64,
        description="The lane's floor, as a polygon of `[x, y]` in shares of the picture."
        " A cow whose feet are outside it is ignored.",
        examples=[[[0, 0.7], [1, 0.7], [1, 0.95], [0, 0.95]]],
    ),
    AfterValidator(cameras.checked_lane),
]
Source = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=1000),
    Field(
        description="An RTSP or HTTP MJPEG address, a USB device, or a folder to watch.",
        examples=["rtsp://admin:password@192.168.1.64/stream1"],
    ),
]


class NewCamera(Body):
    name: Name
    source: Source
    lane: Lane | None = None


class CameraChange(Body):
    """Fields that are left out stay as they are. A null `lane` is the whole picture."""

    name: Name | None = None
    source: Source | None = None
    lane: Lane | None = None


class CameraReply(CameraHealth, Reply):
    id: str
    name: str
    source: str
    """With its password hidden."""
    state: State
    lane: list[list[float]] | None

    @classmethod
    def of(cls, camera: Camera) -> Self:
        own = {name: getattr(camera, name) for name in ("id", "name", "state", "lane")}
        return cls.model_validate(camera.status | own | {"source": redact(camera.source)})


class CameraLogIn(Body):
    host: Name = Field(examples=["192.168.1.64"])
    """With its ONVIF port, if that is not 80."""
    user: Name = "admin"
    password: str = Field(default="", max_length=200)


class Streams(Reply):
    streams: list[onvif.Stream]
    """The largest picture first."""


class ViewCheck(Reply):
    verdict: Verdict
    checks: list[Check]


@router.post("/cameras", status_code=201, dependencies=[ADMIN])
def add_camera(service: ServiceDep, body: NewCamera) -> CameraReply:
    """Adds a camera and starts it."""
    with changing_herd(service) as session:
        camera = cameras.add_camera(service, session, body.name, body.source, body.lane)
    return CameraReply.of(camera)


@router.post("/cameras/find-streams", dependencies=[ADMIN])
def find_streams(body: CameraLogIn) -> Streams:
    """Asks a camera, by ONVIF, for the addresses of its streams. Nothing is stored."""
    return Streams(streams=onvif.find_streams(body.host, body.user, body.password))


@router.get("/cameras")
def list_cameras(
    service: ServiceDep, paging: PagingDep, state: State | None = None
) -> Page[CameraReply]:
    with service.database.read() as session:
        rows, cursor = cameras.page_of_cameras(session, paging, state)
        return Page(items=[CameraReply.of(row) for row in rows], next=cursor)


@router.get("/cameras/{camera_id}")
def get_camera(service: ServiceDep, camera_id: str) -> CameraReply:
    with service.database.read() as session:
        return CameraReply.of(_camera(session, camera_id))


@router.patch("/cameras/{camera_id}", dependencies=[ADMIN])
def change_camera(service: ServiceDep, camera_id: str, body: CameraChange) -> CameraReply:
    """A new source or lane restarts the camera. Its passes and calibration stay with it.

    A `***` left in the source keeps the secret that it hides, unless the host has changed.
    """
    with changing_herd(service) as session:
        camera = _camera(session, camera_id)
        cameras.change_camera(service, session, camera, body.name, body.source)
        if "lane" in body.model_fields_set:
            camera.lane = body.lane
    return CameraReply.of(camera)


@router.delete("/cameras/{camera_id}", status_code=204, dependencies=[ADMIN])
def remove_camera(service: ServiceDep, camera_id: str) -> None:
    """Stops the camera and forgets its address and its tag reader. Its passes are kept."""
    with service.database.write() as session:
        camera = _camera(session, camera_id)
        stored.remove_camera(session, camera, service.clock())
        remove_reader_of(session, camera.id, service.clock())
    Preview(service.media, camera.id).remove()


@router.get(
    "/cameras/{camera_id}/preview",
    response_class=Response,
    responses={200: {"content": {"image/jpeg": {}}}},
)
def get_camera_preview(service: ServiceDep, camera_id: str) -> Response:
    """The latest picture, with outlines. The first may be a minute old; later ones are live."""
    with service.database.read() as session:
        preview = Preview(service.media, _camera(session, camera_id).id)
    return Response(found(preview.read(), "picture from this camera yet"), media_type="image/jpeg")


@router.get("/cameras/{camera_id}/view-check")
def check_camera_view(service: ServiceDep, camera_id: str) -> ViewCheck:
    """Whether the view is good enough, judged from the picture now and the last 20 passes."""
    with service.database.read() as session:
        checks = cameras.view_checks(session, _camera(session, camera_id))
    return ViewCheck(verdict=overall(checks), checks=checks)


def _camera(session: Session, camera_id: str) -> Camera:
    return found(stored.find_camera(session, camera_id), "camera")
