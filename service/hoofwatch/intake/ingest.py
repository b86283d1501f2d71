"""Stores a finished pass, and all that follows from it, in one transaction."""

import math
from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace
from datetime import datetime, timedelta

from sqlalchemy.orm import Session

from hoofwatch.calibration.camera_watch import watch_camera
from hoofwatch.calibration.geometry import through_geometry
from hoofwatch.calibration.queries import active_calibration, holds_from, is_held
from hoofwatch.calibration.rescoring import gait_columns
from hoofwatch.calibration.tracks import keep_track
from hoofwatch.cows.identify import assign_cow
from hoofwatch.cows.subject import cow_numbered, name_subject
from hoofwatch.intake.amending import delete_passes, replace_stubs
from hoofwatch.pipeline.finished import FinishedPass, Viewpoint
from hoofwatch.runtime.service import Service
from hoofwatch.store.clock import clock_is_wrong
from hoofwatch.store.events import emit
from hoofwatch.store.media import picture_name
from hoofwatch.store.passes import describe_pass, rows_with_ids
from hoofwatch.store.tables.calibrations import CameraCalibration
from hoofwatch.store.tables.passes import Pass

FURTHEST_AHEAD = timedelta(days=1)


@dataclass(frozen=True)
class Origin:
    pass_id: str  # the same whenever this pass is offered again
    source: str
    observed_at: datetime  # when the pass began
    moves_state: bool  # it has both a camera and a true time
    camera_id: str | None = None
    recording_id: str | None = None
    cow_number: str | None = None
    clip: str | None = None
    replaces: tuple[str, ...] = ()  # stored parts of this same walk, from a file that ended early


def ingest(service: Service, finished: FinishedPass, origin: Origin) -> None:
    """A pass whose id is already stored changes nothing. Any `cow_number` is taken on trust."""
    with service.database.write() as session:
        if not session.get(Pass, origin.pass_id):
            pass_ = _store(service, session, finished, origin)
            emit(session, "pass.recorded", describe_pass(pass_), service.clock())


def ingest_named(service: Service, found: Sequence[tuple[FinishedPass, Origin]]) -> bool:
    """All the passes of a recording that has a `cow_number`, which only its subject gets.

    False if it shows several cows and none stands out, so that nobody was named.
    """
    is_alone = len(found) == 1
    for finished, origin in found:
        ingest(service, finished, origin if is_alone else replace(origin, cow_number=None))
    if len(found) < 2:
        return is_alone
    recording_id, number = str(found[0][1].recording_id), found[0][1].cow_number
    with service.database.write() as session:
        return name_subject(service, session, recording_id, number, "recording")


def _store(service: Service, session: Session, finished: FinishedPass, origin: Origin) -> Pass:
    at = origin.observed_at
    finished = through_geometry(service, session, finished, origin.camera_id, at)
    pass_ = _pass_of(finished, origin, active_calibration(session, origin.camera_id))
    pass_.moves_state = origin.moves_state and _time_is_true(session, origin, service.clock())
    pass_.picture = _save_picture(service, origin.pass_id, finished.picture_jpeg)
    if origin.camera_id and pass_.moves_state and finished.gait.scored:
        pass_.held = is_held(holds_from(session, origin.camera_id, at), at)
    cow = cow_numbered(service, session, origin.cow_number, at) if origin.cow_number else None
    stubs = list(rows_with_ids(session, Pass, origin.replaces))
    session.add(pass_)
    session.flush()
    keep_track(session, pass_.id, finished.walk, service.clock())
    cow = replace_stubs(service, session, stubs, pass_) or cow
    assign_cow(service, session, pass_, finished.flanks, cow)
    if pass_.moves_state and finished.gait.scored:
        watch_camera(service, session, pass_)
    delete_passes(service, session, stubs)
    return pass_


def _pass_of(finished: FinishedPass, origin: Origin, calibration: CameraCalibration | None) -> Pass:
    return Pass(
        **gait_columns(finished.gait, finished.model_version, calibration),
        id=origin.pass_id,
        camera_id=origin.camera_id,
        recording_id=origin.recording_id,
        source=origin.source,
        observed_at=origin.observed_at,
        start_s=finished.start_s,
        end_s=finished.end_s,
        direction=finished.direction,
        viewpoint=_viewpoint(finished.viewpoint),
        geometry_version=finished.geometry_version,
        clip=origin.clip,
    )


def _viewpoint(viewpoint: Viewpoint) -> list[float] | None:
    measures = [float(measure) for measure in astuple(viewpoint)]
    return measures if viewpoint.back_length > 0 and all(map(math.isfinite, measures)) else None


def _time_is_true(session: Session, origin: Origin, now: datetime) -> bool:
    """A pass dated in the future would stand as her latest until that day came."""
    if clock_is_wrong(session, now):
        return origin.recording_id is not None  # its time did not come from this clock
    return origin.observed_at <= now + FURTHEST_AHEAD


def _save_picture(service: Service, pass_id: str, jpeg: bytes) -> str | None:
    try:
        return service.media.write(picture_name(pass_id), jpeg) if jpeg else None
    except OSError:  # a full media disk must not cost the pass; it has a system alert of its own
        return None
