"""What a person can do to a recording: give it its camera, time or cow, or remove it."""

from collections.abc import Mapping
from datetime import datetime
from pathlib import Path
from typing import Any

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from hoofwatch.cows.subject import name_subject
from hoofwatch.errors import InputError
from hoofwatch.health.updates import catch_up
from hoofwatch.intake.amending import remove_passes, retime_passes
from hoofwatch.intake.kept_files import remove_file
from hoofwatch.intake.uploads import CLOCK_SLACK, LEASE_JOB, STUCK, Upload, accept, waiting_count
from hoofwatch.runtime.service import Service
from hoofwatch.store.cameras import find_camera, note_start_fault
from hoofwatch.store.clock import clock_is_wrong
from hoofwatch.store.problems import resolve_problem
from hoofwatch.store.tables.passes import Pass
from hoofwatch.store.tables.sources import Lease, Recording

Details = Mapping[str, Any]
"""Any of `camera` (an id or a name), `recorded_at` and `cow_number`. None takes one away."""


def upload_recording(
    service: Service, path: Path, name: str, details: Details, by: str
) -> Recording:
    """A file that is already known takes the details that come with it this time."""
    with service.database.read() as session:
        columns = _checked(session, details, service.clock())
    (recording,) = accept(service, [Upload(path, name, **columns)])
    if all(getattr(recording, column) == value for column, value in columns.items()):
        return recording
    return amend_recording(service, recording.id, details, by) or recording


def amend_recording(
    service: Service, recording_id: str, details: Details, by: str
) -> Recording | None:
    """Its stored passes follow. None if there is no such recording."""
    with service.database.write() as session:
        if (recording := session.get(Recording, recording_id)) is None:
            return None
        before = details_of(recording)
        for column, value in _checked(session, details, service.clock()).items():
            setattr(recording, column, value)
        if "recorded_at" in details:
            recording.time_source = "given" if recording.recorded_at else None
        if recording.state != "running":  # or else it is done when the analysis ends
            follow_details(service, session, recording, before, by)
    catch_up(service)
    return recording


def details_of(recording: Recording) -> tuple[object, ...]:
    return recording.camera_id, recording.recorded_at, recording.cow_number


def follow_details(
    service: Service, session: Session, recording: Recording, before: tuple[object, ...], by: str
) -> None:
    """Brings its passes into line, if its details are not as they were `before`."""
    if details_of(recording)[:2] != before[:2]:
        retime_passes(service, session, recording.id, recording.camera_id, recording.recorded_at)
    if recording.cow_number != before[2] and recording.passes:
        named = name_subject(service, session, recording.id, recording.cow_number, by)
        recording.subject_is_unclear = not named


def remove_recording(service: Service, recording_id: str) -> bool:
    """With its passes. Sending the file again brings them back. False if there is none."""
    while True:  # its analysis may store another pass meanwhile
        with service.database.write() as session:
            if (recording := session.get(Recording, recording_id)) is None:
                return False
            session.execute(delete(Lease).filter_by(job=LEASE_JOB, subject=recording_id))
            recording.state, recording.error = "failed", "it is being removed"
            pass_ids = session.scalars(select(Pass.id).filter_by(recording_id=recording_id)).all()
            if not pass_ids:
                session.delete(recording)
                resolve_problem(session, STUCK, recording_id, service.clock())
                if not waiting_count(session):
                    note_start_fault(session, LEASE_JOB, None, service.clock())
                remove_file(service.settings, recording)
                return True
        remove_passes(service, pass_ids)


def _checked(session: Session, details: Details, now: datetime) -> dict[str, Any]:
    """By the names of the recording's columns."""
    columns, at = dict(details), details.get("recorded_at")
    if at and at > now + CLOCK_SLACK and not clock_is_wrong(session, now):
        raise InputError("recorded_at: is in the future")
    if "camera" in columns:
        wanted = columns.pop("camera")
        camera = wanted and find_camera(session, wanted)
        if wanted and not camera:
            raise InputError(f"camera: none has the id or name {wanted!r}")
        columns["camera_id"] = camera.id if camera else None
    return columns
