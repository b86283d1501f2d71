"""Tag readers, their reads, and conflicts between a tag and a coat."""

from collections.abc import Iterable
from datetime import datetime, timedelta

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from hoofwatch.store.cows import HerdConflictError
from hoofwatch.store.listing import Paging, Period
from hoofwatch.store.problems import raise_problem, resolve_problem
from hoofwatch.store.tables.gallery import Sighting
from hoofwatch.store.tables.passes import Pass
from hoofwatch.store.tables.tags import TagRead, TagReader

TAG_CONFLICT = "tag_conflict"
READER_OFFLINE = "tag_reader_offline"
OFFLINE_AFTER = timedelta(seconds=60)
REPEAT_WITHIN = timedelta(seconds=20)  # a cow is read many times while she is in the field
PAIR_AFTER = timedelta(seconds=60)  # by when her pass, and her neighbours', have been stored
READS_LAST = timedelta(days=30)


def reader_of(session: Session, camera_id: str, now: datetime) -> TagReader:
    """The camera's reader, which is made if it has none."""
    reader = session.scalar(select(TagReader).filter_by(camera_id=camera_id))
    if reader is None:
        reader = TagReader(camera_id=camera_id, connected_at=now)
        session.add(reader)
        session.flush()
    return reader


def add_reads(
    session: Session, reader_id: str, reads: Iterable[tuple[str, datetime]], now: datetime
) -> int:
    """Store each tag and time unless it repeats a stored one. Returns the number stored."""
    stored = 0
    for tag, at in sorted(reads, key=lambda read: read[1]):
        repeat = select(TagRead.id).where(
            TagRead.tag == tag,
            TagRead.read_at.between(at - REPEAT_WITHIN, at + REPEAT_WITHIN),
            TagRead.reader_id == reader_id,
        )
        if session.scalar(repeat.limit(1)) is None:
            stored += 1
            session.add(
                TagRead(
                    reader_id=reader_id,
                    tag=tag,
                    read_at=at,
                    received_at=now,
                    due_at=now + PAIR_AFTER,
                )
            )
    return stored


def note_reader(session: Session, reader: TagReader, fault: str | None, now: datetime) -> None:
    """Takes one host's word on a reader, which is offline once no host has opened it lately."""
    if fault is None:
        reader.connected_at, reader.fault = now, None
        resolve_problem(session, READER_OFFLINE, reader.id, now)
    elif now - reader.connected_at > OFFLINE_AFTER:
        reader.fault = fault
        message = f"The tag reader at {reader.source} cannot be read: {fault}"
        raise_problem(session, READER_OFFLINE, reader.id, message, now)


def remove_reader(session: Session, reader: TagReader, now: datetime) -> None:
    """Passes keep the cows that its reads gave them."""
    resolve_problem(session, READER_OFFLINE, reader.id, now)
    session.execute(delete(TagRead).filter_by(reader_id=reader.id))
    session.delete(reader)


def drop_reads(session: Session, received_before: datetime) -> None:
    session.execute(delete(TagRead).where(TagRead.received_at < received_before))


def settle_conflicts(session: Session, cow_id: str, now: datetime) -> None:
    """Close the alert that this cow's coat was seen with another's tag."""
    resolve_problem(session, TAG_CONFLICT, cow_id, now)


def set_source(session: Session, reader: TagReader, source: str, baud: int, now: datetime) -> None:
    others = select(TagReader).where(TagReader.source == source, TagReader.id != reader.id)
    if other := session.scalar(others):
        raise HerdConflictError(f"Tag reader {other.id} already uses that source.")
    reader.source, reader.baud, reader.connected_at = source, baud, now


def page_of_readers(session: Session, paging: Paging) -> tuple[list[TagReader], str | None]:
    return paging.fetch(session, select(TagReader), TagReader.id)


def page_of_reads(
    session: Session, paging: Paging, period: Period, tag: str | None
) -> tuple[list[TagRead], str | None]:
    """Newest first."""
    query = select(TagRead).where(*period.covers(TagRead.read_at))
    query = query.filter_by(tag=tag) if tag else query
    return paging.fetch(session, query, TagRead.read_at, TagRead.id, descending=True)


def page_of_conflicts(
    session: Session, paging: Paging, period: Period
) -> tuple[list[tuple[str, datetime, str, str]], str | None]:
    """Each conflict's pass, time, tag and disputed cow, newest first."""
    query = (
        select(Sighting.pass_id, Pass.observed_at, Sighting.tag, Sighting.disputed_cow_id)
        .join(Pass, Pass.id == Sighting.pass_id)
        .where(Sighting.method == "conflict", *period.covers(Pass.observed_at))
    )
    return paging.fetch(session, query, Pass.observed_at, Pass.id, descending=True)


def find_reader(session: Session, reader_id: str) -> TagReader | None:
    return session.get(TagReader, reader_id)
