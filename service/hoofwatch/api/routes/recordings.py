"""Uploaded videos."""

from datetime import datetime
from typing import Annotated, Literal

from fastapi import APIRouter, Request
from fastapi.exceptions import RequestValidationError
from pydantic import Field, ValidationError
from starlette.concurrency import run_in_threadpool

from hoofwatch.api.auth import TREAT
from hoofwatch.api.fields import Body, Name, PeriodDep, Reply, ServiceDep, Time
from hoofwatch.api.multipart import ReceivedForm, receive_form
from hoofwatch.api.paging import Page, PagingDep
from hoofwatch.api.problems import found
from hoofwatch.intake import uploads
from hoofwatch.runtime.service import Service

router = APIRouter(tags=["recordings"])

State = Literal["queued", "running", "done", "failed"]


class RecordingForm(Body):
    file: Annotated[str, Field(json_schema_extra={"format": "binary"})]
    camera: Name | None = None
    """The id or name of the camera that filmed it."""
    recorded_at: Time | None = None
    """When it starts. Its passes change a cow's state only if it has both a camera and a time."""
    cow_number: Name | None = None
    """The cow that it shows, if it shows one."""


class RecordingReply(Reply):
    id: str
    name: str
    state: State
    progress: float
    """From 0 to 1."""
    passes: int
    """How many have been found so far. A recording that fails keeps those that it had."""
    error: str | None
    """Why it failed; or, while it is running, what it is waiting for."""
    camera_id: str | None
    recorded_at: datetime | None
    cow_number: str | None
    created_at: datetime


_FORM = {"multipart/form-data": {"schema": RecordingForm.model_json_schema()}}


@router.post(
    "/recordings",
    status_code=202,
    dependencies=[TREAT],
    openapi_extra={"requestBody": {"required": True, "content": _FORM}},
)
async def upload_recording(service: ServiceDep, request: Request) -> RecordingReply:
    """Queues a video, and answers once it is safe on disk. The same file twice is one recording."""
    with uploads.staging(service) as folder:
        form = await receive_form(request, folder)
        return await run_in_threadpool(_accept, service, form)


def _accept(service: Service, form: ReceivedForm) -> RecordingReply:
    try:
        given = RecordingForm.model_validate(form.fields | {"file": form.file_name})
    except ValidationError as error:
        raise RequestValidationError(error.errors()) from None
    where_and_when = uploads.camera_and_time(service, given.camera, given.recorded_at)
    upload = uploads.Upload(form.path, form.file_name, *where_and_when, given.cow_number)
    return RecordingReply.model_validate(uploads.accept(service, upload))


@router.get("/recordings")
def list_recordings(
    service: ServiceDep, paging: PagingDep, period: PeriodDep, state: State | None = None
) -> Page[RecordingReply]:
    """Newest upload first."""
    with service.database.read() as session:
        rows, cursor = uploads.page_of_recordings(session, paging, period, state)
        return Page(items=[RecordingReply.model_validate(row) for row in rows], next=cursor)


@router.get("/recordings/{recording_id}")
def get_recording(service: ServiceDep, recording_id: str) -> RecordingReply:
    with service.database.read() as session:
        recording = found(uploads.find_recording(session, recording_id), "recording")
        return RecordingReply.model_validate(recording)
