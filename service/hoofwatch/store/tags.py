"""Tag readers, their reads, and conflicts between a tag and a coat."""

from bisect import bisect, insort
from collections.abc import Iterable
from datetime import datetime, timedelta

from sqlalchemy import delete, insert, select, update
from sqlalchemy.orm import Session

from hoofwatch.store.cows import HerdConflictError
from hoofwatch.store.listing import Paging, Period
from hoofwatch.store.problems import raise_problem, resolve_problem
from hoofwatch.store.tables.gallery import Sighting
from hoofwatch.store.tables.passes import Pass
from hoofwatch.store.tables.sources import Camera
from hoofwatch.store.tables.tags import TagRead, TagReader

TAG_CONFLICT = "tag_conflict"
READER_OFFLINE = "tag_reader_offline"
LINES_NOT_UNDERSTOOD = "tag_lines_not_understood"
NOT_PAIRING = "tag_reads_not_pairing"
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
    in_order = sorted(reads, key=lambda read: read[1])
    if not in_order:
        return 0
    times_of: dict[str, list[datetime]] = {tag: [] for tag, _ in in_order}
    period = TagRead.read_at.between(
        in_order[0][1] - REPEAT_WITHIN, in_order[-1][1] + REPEAT_WITHIN
    )
    known = select(TagRead.tag, TagRead.read_at).filter_by(reader_id=reader_id)
    for tag, at in session.execute(known.where(period, TagRead.tag.in_(times_of))):
        insort(times_of[tag], at)
    new = []
    for tag, at in in_order:
        times = times_of[tag]
        place = bisect(times, at)
        if all(abs(at - other) > REPEAT_WITHIN for other in times[max(0, place - 1) : place + 1]):
            times.insert(place, at)
            new.append({"tag": tag, "read_at": at})
    if new:
        shared = insert(TagRead).values(
            reader_id=reader_id, received_at=now, due_at=now + PAIR_AFTER
        )
        session.execute(shared, new)
    return len(new)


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
    for kind in (READER_OFFLINE, LINES_NOT_UNDERSTOOD, NOT_PAIRING):
        resolve_problem(session, kind, reader.id, now)
    session.execute(delete(TagRead).filter_by(reader_id=reader.id))
    session.delete(reader)


def remove_reader_of(session: Session, camera_id: str, now: datetime) -> None:
    if reader := session.scalar(select(TagReader).filter_by(camera_id=camera_id)):
        remove_reader(session, reader, now)


def drop_reads(session: Session, received_before: datetime) -> None:
    session.execute(delete(TagRead).where(TagRead.received_at < received_before))


def settle_conflicts(session: Session, cow_id: str, now: datetime) -> None:
    """Close the alert that this cow's coat was seen with another's tag."""
    resolve_problem(session, TAG_CONFLICT, cow_id, now)


def set_source(
    session: Session, reader: TagReader, source: str | None, baud: int, now: datetime
) -> None:
    """A reader whose camera has been removed gives its source up."""
    others = select(TagReader, Camera).join(Camera).where(TagReader.id != reader.id)
    for other, camera in session.execute(others.where(TagReader.source == (source or ""))).all():
        if not camera.removed:
            raise HerdConflictError(f"The tag reader of {camera.name} already uses that source.")
        remove_reader(session, other, now)
    reader.source, reader.baud = source, baud
    note_reader(session, reader, None, now)


def state_delay(session: Session, reader: TagReader, delay_s: float | None, now: datetime) -> None:
    """A new delay replaces what was learned, and reads that have no pass are tried again."""
    if delay_s != reader.delay_s:
        reader.delay_s, reader.timings = delay_s, {}
        waiting = update(TagRead).filter_by(reader_id=reader.id, pass_id=None)
        session.execute(waiting.where(TagRead.received_at < now - PAIR_AFTER).values(due_at=now))


def page_of_readers(session: Session, paging: Paging) -> tuple[list[TagReader], str | None]:
    return paging.fetch(
        session, select(TagReader).join(Camera).where(~Camera.removed), TagReader.id
    )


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
