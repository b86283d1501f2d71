"""Uploaded videos, and those taken from watched folders."""

from datetime import datetime
from typing import Annotated, Literal

from fastapi import APIRouter, Request
from fastapi.exceptions import RequestValidationError
from pydantic import Field, ValidationError
from starlette.concurrency import run_in_threadpool

from hoofwatch.api.auth import TREAT, Treater
from hoofwatch.api.fields import Body, Name, PeriodDep, Reply, ServiceDep, Time
from hoofwatch.api.multipart import receive_form
from hoofwatch.api.paging import Page, PagingDep
from hoofwatch.api.problems import found
from hoofwatch.capture.dating import TimeSource
from hoofwatch.intake import recording_edits, uploads
from hoofwatch.runtime.service import Service
from hoofwatch.store.tables.sources import Recording

router = APIRouter(tags=["recordings"])

State = Literal["queued", "running", "done", "failed"]


class RecordingChange(Body):
    camera: Name | None = None
    """The id or name of the camera that filmed it."""
    recorded_at: Time | None = None
    """When it starts. Its passes change a cow's state only if it has both a camera and a time."""
    cow_number: Name | None = None
    """The cow that it is a video of. Other cows in it do not get the number."""


class RecordingForm(RecordingChange):
    file: Annotated[str, Field(json_schema_extra={"format": "binary"})]


class RecordingReply(Reply):
    id: str
    name: str
    state: State
    progress: float
    """From 0 to 1."""
    passes: int
    """How many have begun in it so far. A recording that fails keeps those that it had."""
    error: str | None
    """Why it failed; or, until it has finished, what it is waiting for."""
    camera_id: str | None
    recorded_at: datetime | None
    time_source: TimeSource | None
    """Where `recorded_at` came from. A file's metadata is read just after it is queued."""
    length_s: float | None
    cow_number: str | None
    counts: bool = False
    """Whether its passes can change a cow's state."""
    caveat: str | None = None
    """Why its passes will not count, or may be wrong."""
    created_at: datetime

    @classmethod
    def of(cls, service: Service, recording: Recording) -> "RecordingReply":
        reply, now = cls.model_validate(recording), service.clock()
        reply.counts, reply.caveat = (
            uploads.counts(recording, now),
            uploads.caveat_of(recording, now),
        )
        return reply


_FORM = {"multipart/form-data": {"schema": RecordingForm.model_json_schema()}}


@router.post(
    "/recordings",
    status_code=202,
    openapi_extra={"requestBody": {"required": True, "content": _FORM}},
)
async def upload_recording(service: ServiceDep, key: Treater, request: Request) -> RecordingReply:
    """Queues a video, and answers once it is safe on disk.

    The same file twice is one recording, which takes any details that come with it the second time.
    """
    with uploads.staging(service) as folder:
        form = await receive_form(request, folder)
        try:
            given = RecordingForm.model_validate(form.fields | {"file": form.file_name})
        except ValidationError as error:
            raise RequestValidationError(error.errors()) from None
        details = given.model_dump(exclude={"file"}, exclude_unset=True)
        recording = await run_in_threadpool(
            recording_edits.upload_recording, service, form.path, form.file_name, details, key.name
        )
    return RecordingReply.of(service, recording)


@router.get("/recordings")
def list_recordings(
    service: ServiceDep, paging: PagingDep, period: PeriodDep, state: State | None = None
) -> Page[RecordingReply]:
    """Newest upload first."""
    with service.database.read() as session:
        rows, cursor = uploads.page_of_recordings(session, paging, period, state)
        return Page(items=[RecordingReply.of(service, row) for row in rows], next=cursor)


@router.get("/recordings/{recording_id}")
def get_recording(service: ServiceDep, recording_id: str) -> RecordingReply:
    with service.database.read() as session:
        recording = found(uploads.find_recording(session, recording_id), "recording")
        return RecordingReply.of(service, recording)


@router.patch("/recordings/{recording_id}")
def change_recording(
    service: ServiceDep, key: Treater, recording_id: str, body: RecordingChange
) -> RecordingReply:
    """Gives it a camera, a time or a cow, and its passes follow. Null takes one away."""
    details = body.model_dump(exclude_unset=True)
    recording = recording_edits.amend_recording(service, recording_id, details, key.name)
    return RecordingReply.of(service, found(recording, "recording"))


@router.delete("/recordings/{recording_id}", status_code=204, dependencies=[TREAT])
def remove_recording(service: ServiceDep, recording_id: str) -> None:
    """Removes it and its passes. A watched folder's own file stays, and is not taken again."""
    found(recording_edits.remove_recording(service, recording_id) or None, "recording")
