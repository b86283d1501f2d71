"""Adding and changing cameras."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from hoofwatch.capture.address import check_source, redact
from hoofwatch.intake.uploads import watchable_folders
from hoofwatch.runtime.service import Service
from hoofwatch.store.cameras import all_cameras
from hoofwatch.store.cows import HerdConflictError
from hoofwatch.store.listing import Paging
from hoofwatch.store.tables.sources import Camera

MAX_CAMERAS = 200

Lane = list[list[float]]


def add_camera(
    service: Service, session: Session, name: str, source: str, lane: Lane | None
) -> Camera:
    _check_source(service, source)
    if len(all_cameras(session)) >= MAX_CAMERAS:
        raise HerdConflictError(f"There are {MAX_CAMERAS} cameras already.")
    camera = Camera(name=name, source=source, lane=lane)
    session.add(camera)
    _refuse_twin(session, camera)
    return camera


def change_camera(
    service: Service, session: Session, camera: Camera, name: str | None, source: str | None
) -> None:
    # A client may send back the source as it was shown, with its password hidden.
    if source and source not in (camera.source, redact(camera.source)):
        _check_source(service, source)
        camera.source, camera.state, camera.status = source, "connecting", {}
    camera.name = name or camera.name
    _refuse_twin(session, camera)


def page_of_cameras(
    session: Session, paging: Paging, state: str | None
) -> tuple[list[Camera], str | None]:
    query = select(Camera).filter_by(removed=False, **({"state": state} if state else {}))
    return paging.fetch(session, query, Camera.name, Camera.id)


def camera_name(session: Session, camera_id: str | None) -> str | None:
    """Also of a camera that has been removed."""
    return session.scalar(select(Camera.name).filter_by(id=camera_id))


def _check_source(service: Service, source: str) -> None:
    if source not in service.vision.feeds:
        check_source(source, watchable_folders(service.settings))


def _refuse_twin(session: Session, camera: Camera) -> None:
    for other in all_cameras(session):
        if other is not camera and other.name == camera.name:
            raise HerdConflictError("Another camera has that name.")
        if other is not camera and other.source == camera.source:
            raise HerdConflictError(f"{other.name} has that source; each cow would count twice.")
