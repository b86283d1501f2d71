"""Adding and changing cameras."""

from itertools import combinations

from sqlalchemy import select
from sqlalchemy.orm import Session

from hoofwatch.capture.address import check_source, kind_of, unredact
from hoofwatch.intake.uploads import watchable_folders
from hoofwatch.pipeline.status import CameraStatus
from hoofwatch.pipeline.view_check import Check, check_view
from hoofwatch.runtime.service import Service
from hoofwatch.store.cameras import all_cameras
from hoofwatch.store.cows import HerdConflictError
from hoofwatch.store.listing import Paging
from hoofwatch.store.tables.sources import Camera, Recording

MAX_CAMERAS = 200
MIN_LANE_AREA = 0.01  # as a share of the picture

Lane = list[list[float]]


def checked_lane(lane: Lane) -> Lane:
    edges = list(zip(lane, [*lane[1:], lane[0]], strict=True))
    if any(_straddles(*a, *b) and _straddles(*b, *a) for a, b in combinations(edges, 2)):
        raise ValueError("the outline crosses itself; take its corners in order, round the edge")
    if abs(sum(_turn([0, 0], *edge) for edge in edges)) / 2 < MIN_LANE_AREA:
        raise ValueError(f"the outline must enclose {MIN_LANE_AREA:.0%} of the picture or more")
    return lane


def _straddles(a: list[float], b: list[float], c: list[float], d: list[float]) -> bool:
    """Whether c and d are on opposite sides of the line through a and b."""
    return _turn(a, b, c) * _turn(a, b, d) < 0


def _turn(a: list[float], b: list[float], c: list[float]) -> float:
    """Twice the signed area of the triangle."""
    return (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])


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
    source = unredact(source or camera.source, camera.source)
    if source != camera.source:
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


def latest_file(session: Session, camera: Camera) -> Recording | None:
    its_own = select(Recording).filter_by(camera_id=camera.id)
    return session.scalar(its_own.order_by(Recording.created_at.desc()).limit(1))


def view_checks(session: Session, camera: Camera) -> list[Check]:
    """A folder sends no live picture, so it is judged by its latest file."""
    status = CameraStatus.model_validate(camera.status)
    if kind_of(camera.source) != "folder":
        return check_view(status)
    if status.detail:
        advice = "Check that the folder exists, and that Hoofwatch may read it."
        return [Check.of("folder", False, status.detail, advice)]
    file = latest_file(session, camera)
    if file is None:
        advice = "Have the recorder write to this folder."
        return [Check(name="latest file", verdict="unknown", found="none yet", advice=advice)]
    return [Check.of("latest file", file.state != "failed", file.name, file.error or "")]


def _check_source(service: Service, source: str) -> None:
    if source not in service.vision.feeds:
        check_source(source, watchable_folders(service.settings))


def _refuse_twin(session: Session, camera: Camera) -> None:
    for other in all_cameras(session):
        if other is not camera and other.name == camera.name:
            raise HerdConflictError("Another camera has that name.")
        if other is not camera and other.source == camera.source:
            raise HerdConflictError(f"{other.name} has that source; each cow would count twice.")
