"""Notices a reader that is connected but of no use: its lines mean nothing, or never pair."""

from collections.abc import Sequence
from dataclasses import asdict
from datetime import datetime, timedelta

from sqlalchemy import select
from sqlalchemy.orm import Session

from hoofwatch.herd.tag_lines import Line, may_hold_a_tag
from hoofwatch.store.problems import raise_problem, resolve_problem
from hoofwatch.store.tables.passes import Pass
from hoofwatch.store.tables.sources import Camera
from hoofwatch.store.tables.tags import TagRead, TagReader
from hoofwatch.store.tags import LINES_NOT_UNDERSTOOD, NOT_PAIRING, PAIR_AFTER, add_reads
from hoofwatch.tags.delays import LARGEST_OFFSET_S

LINES_KEPT = 20
FEWEST_BAD_LINES = 5  # of those kept; with fewer, a power-on message could raise a problem
READS_JUDGED, FEWEST_JUDGED = 40, 10  # the latest; with fewer, one slow start raises a problem
LEAST_PAIRED = 0.2  # a share of them; set higher, a crowded lane looks like a fault


def take_lines(
    session: Session, reader: TagReader, lines: Sequence[tuple[Line, datetime]], now: datetime
) -> None:
    """Stores the lines' reads, and keeps the latest distinct lines to show."""
    add_reads(session, reader.id, [(line.tag, at) for line, at in lines if line.tag], now)
    reader.lines_not_understood += sum(not line.understood for line, _ in lines)
    latest = {kept["text"]: kept for kept in reversed(reader.latest_lines)}
    for line, at in lines:
        latest.pop(line.text, None)
        latest[line.text] = asdict(line) | {"at": at.isoformat()}
    reader.latest_lines = kept = list(reversed(latest.values()))[:LINES_KEPT]
    bad = [one["text"] for one in kept if not one["understood"] and may_hold_a_tag(one["text"])]
    good = sum(bool(one["tag"]) for one in kept)
    if len(bad) >= max(FEWEST_BAD_LINES, good):
        message = (
            f"{_name(session, reader)} sends lines that are not understood, such as {bad[0]!r}. "
            "Check its baud rate, and set it to send the 15 digits of each tag."
        )
        raise_problem(session, LINES_NOT_UNDERSTOOD, reader.id, message, now)
    elif good > 2 * len(bad):
        resolve_problem(session, LINES_NOT_UNDERSTOOD, reader.id, now)


def check_pairing(session: Session, reader: TagReader, now: datetime) -> None:
    """Says why the reader's latest reads have no passes, if so few of them have."""
    tried = (
        select(TagRead)
        .filter_by(reader_id=reader.id)
        .where(TagRead.received_at <= now - PAIR_AFTER)
    )
    latest = tried.order_by(TagRead.received_at.desc(), TagRead.read_at.desc()).limit(READS_JUDGED)
    reads = session.scalars(latest).all()
    paired = sum(bool(read.pass_id) for read in reads)
    if len(reads) < FEWEST_JUDGED or paired >= LEAST_PAIRED * len(reads):
        reader.not_pairing = None
        resolve_problem(session, NOT_PAIRING, reader.id, now)
        return
    last = reads[0]
    count = f"{len(reads) - paired} of its last {len(reads)} reads match no pass"
    if _has_pass_near(session, reader, last.read_at - timedelta(seconds=reader.delay_s or 0)):
        cause = (
            "No one delay from camera to reader stands out. "
            "State the delay, and check that the reader is on this camera's lane."
        )
    elif _has_pass_near(session, reader, last.received_at):
        cause = (
            f"The last is dated {last.read_at:%Y-%m-%d %H:%M} UTC, when no cow passed. "
            "Check its clock and time zone."
        )
    else:  # the recordings may come later, and a camera that is down has a problem of its own
        reader.not_pairing = f"{count}. The camera has no passes from that time."
        return
    reader.not_pairing = f"{count}. {cause}"
    raise_problem(
        session, NOT_PAIRING, reader.id, f"{_name(session, reader)}: {reader.not_pairing}", now
    )


def _has_pass_near(session: Session, reader: TagReader, time: datetime) -> bool:
    reach = timedelta(seconds=LARGEST_OFFSET_S)
    passes = select(Pass.id).where(Pass.camera_id == reader.camera_id, Pass.moves_state)
    return bool(
        session.scalar(passes.where(Pass.observed_at.between(time - reach, time + reach)).limit(1))
    )


def _name(session: Session, reader: TagReader) -> str:
    return f"The tag reader of {session.get_one(Camera, reader.camera_id).name}"
