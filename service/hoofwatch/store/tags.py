"""Tag reads, and conflicts between a tag and a coat."""

from collections.abc import Iterable
from datetime import datetime, timedelta

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from hoofwatch.store.problems import raise_problem, resolve_problem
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
    """One worker's report. The reader is offline once no worker has had it open for a while."""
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
