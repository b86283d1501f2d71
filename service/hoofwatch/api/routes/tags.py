"""Electronic tag readers, their reads, and conflicts between tag and coat."""

from datetime import datetime
from typing import Annotated, Literal

from fastapi import APIRouter
from pydantic import AfterValidator, Field
from sqlalchemy.orm import Session

from hoofwatch.api.auth import ADMIN, TREAT
from hoofwatch.api.conflicts import changing_herd
from hoofwatch.api.fields import Body, Name, PeriodDep, Reply, ServiceDep, Time
from hoofwatch.api.paging import Page, PagingDep
from hoofwatch.api.problems import found
from hoofwatch.capture.tags import check_source
from hoofwatch.herd.animals import parse_tag
from hoofwatch.store import tags
from hoofwatch.store.cameras import find_camera
from hoofwatch.store.tables.tags import TagReader

MAX_READS = 5000

router = APIRouter(tags=["tags"])

Camera = Annotated[Name, Field(description="The id or name of the camera on the reader's lane.")]
Tag = Annotated[Name, AfterValidator(parse_tag), Field(examples=["982000001088420"])]


class NewReader(Body):
    camera: Camera
    source: Annotated[Name | None, Field(examples=["/dev/ttyUSB0", "tcp://192.168.1.70:4001"])] = (
        None
    )
    """Leave it out if the reads come by HTTP."""
    baud: Annotated[int, Field(ge=300, le=1_000_000)] = 9600
    delay_s: Annotated[float | None, Field(ge=-86_400, le=86_400)] = None
    """From the middle of a pass to its read, which may be negative. Left out, it is learned."""


class TimingReply(Reply):
    offset_s: float
    """How long after the middle of a pass its read comes; negative if it comes before."""
    spread_s: float
    """How much that delay varies from cow to cow."""


class LineReply(Reply):
    at: datetime
    text: str
    tag: str | None
    understood: bool


class ReaderReply(Reply):
    id: str
    camera_id: str
    source: str | None
    """Null if its reads come by HTTP."""
    baud: int
    fault: str | None
    """Why it has been offline for over a minute."""
    timings: dict[Literal["left", "right"], TimingReply]
    """As last learned, for each walking direction."""
    delay_s: float | None
    """As stated, if it has been."""
    latest_lines: list[LineReply]
    """The last 20 distinct lines that it sent, newest first."""
    lines_not_understood: int
    """Since it was added."""
    not_pairing: str | None
    """Why its latest reads have found no passes, if few of them have."""


class NewRead(Body):
    tag: Tag
    read_at: Time | None = None
    """On the reader's own clock. Left out, it is now."""


class NewReads(Body):
    camera: Camera
    reads: Annotated[list[NewRead], Field(min_length=1, max_length=MAX_READS)]


class ReadsStored(Reply):
    stored: int
    repeats: int


class ReadReply(Reply):
    id: str
    reader_id: str
    tag: str
    read_at: datetime
    pass_id: str | None


class Conflict(Reply):
    pass_id: str
    observed_at: datetime
    tag: str
    cow_id: str
    """The cow whose coat came with another tag, or whose tag came with another coat."""


@router.post("/tag-readers", status_code=201, dependencies=[ADMIN])
def set_tag_reader(service: ServiceDep, body: NewReader) -> ReaderReply:
    """A camera has one reader, so this replaces the settings of any that it had."""
    if body.source:
        check_source(body.source)
    with changing_herd(service) as session:
        reader = _reader_of(session, body.camera, service.clock())
        tags.set_source(session, reader, body.source, body.baud, service.clock())
        tags.state_delay(session, reader, body.delay_s, service.clock())
        return ReaderReply.model_validate(reader)


@router.get("/tag-readers")
def list_tag_readers(service: ServiceDep, paging: PagingDep) -> Page[ReaderReply]:
    with service.database.read() as session:
        rows, next = tags.page_of_readers(session, paging)
        return Page(items=[ReaderReply.model_validate(row) for row in rows], next=next)


@router.delete("/tag-readers/{reader_id}", status_code=204, dependencies=[ADMIN])
def remove_tag_reader(service: ServiceDep, reader_id: str) -> None:
    with service.database.write() as session:
        reader = found(tags.find_reader(session, reader_id), "tag reader")
        tags.remove_reader(session, reader, service.clock())


@router.post("/tag-reads", dependencies=[TREAT])
def add_tag_reads(service: ServiceDep, body: NewReads) -> ReadsStored:
    """For parlour software. Sending the same reads again stores nothing."""
    now = service.clock()
    reads = [(read.tag, read.read_at or now) for read in body.reads]
    with service.database.write() as session:
        stored = tags.add_reads(session, _reader_of(session, body.camera, now).id, reads, now)
    return ReadsStored(stored=stored, repeats=len(reads) - stored)


@router.get("/tag-reads")
def list_tag_reads(
    service: ServiceDep, paging: PagingDep, period: PeriodDep, tag: Tag | None = None
) -> Page[ReadReply]:
    """Newest first."""
    with service.database.read() as session:
        rows, next = tags.page_of_reads(session, paging, period, tag)
        return Page(items=[ReadReply.model_validate(row) for row in rows], next=next)


@router.get("/tag-conflicts")
def list_tag_conflicts(service: ServiceDep, paging: PagingDep, period: PeriodDep) -> Page[Conflict]:
    """Passes that have no cow because tag and coat disagree, newest first. Reassign each."""
    with service.database.read() as session:
        rows, next = tags.page_of_conflicts(session, paging, period)
    return Page(
        items=[
            Conflict(pass_id=id, observed_at=at, tag=tag, cow_id=cow) for id, at, tag, cow in rows
        ],
        next=next,
    )


def _reader_of(session: Session, camera: str, now: datetime) -> TagReader:
    return tags.reader_of(session, found(find_camera(session, camera), "camera").id, now)
