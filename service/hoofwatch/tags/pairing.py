"""Finds the pass that goes with each waiting tag read.

By time alone, cows that overtake get each other's tags. So a pairing that no well-known coat has
confirmed is weighed again at doubling intervals, as the galleries fill.
"""

from collections.abc import Sequence
from dataclasses import asdict
from datetime import datetime, timedelta

import numpy as np
from sqlalchemy import or_, select
from sqlalchemy.orm import Session

from hoofwatch.arrays import Floats
from hoofwatch.cows.retries import NEXT_DAY, next_try
from hoofwatch.runtime.service import Service
from hoofwatch.store.tables.gallery import Sighting
from hoofwatch.store.tables.passes import Pass
from hoofwatch.store.tables.tags import TagRead, TagReader
from hoofwatch.store.tags import PAIR_AFTER
from hoofwatch.tags import delays
from hoofwatch.tags.delays import Timing
from hoofwatch.tags.reader_faults import check_pairing
from hoofwatch.tags.verdicts import TagJudge, is_settled

BATCH = 60
BATCH_LASTS = timedelta(minutes=10)
CONTEXT, CONTEXT_LASTS = 30, timedelta(minutes=30)  # reads on each side that help find the offset
NEIGHBOURS_WITHIN_S = 30.0

_WORTH_A_LOOK = 0.5  # odds by time alone, below which the coat cannot make a pair


def pair_due_reads(service: Service) -> None:
    """Each batch is a transaction of its own, so that cameras never wait long."""
    now = service.clock()
    due = select(TagRead).where(TagRead.due_at <= now).order_by(TagRead.read_at)
    reader_ids: set[str] = set()
    while not service.stopping.is_set():
        with service.database.write() as session:
            first = session.scalar(due.limit(1))
            if first is None:
                for reader in session.scalars(
                    select(TagReader).where(TagReader.id.in_(reader_ids))
                ):
                    check_pairing(session, reader, now)
                return
            reader_ids.add(first.reader_id)
            batch = due.where(
                TagRead.reader_id == first.reader_id, TagRead.read_at < first.read_at + BATCH_LASTS
            )
            reads = session.scalars(batch.limit(BATCH)).all()
            _pair(service, session, session.get_one(TagReader, first.reader_id), reads)
            for read in reads:
                again = next_try(read.received_at, now, NEXT_DAY if read.pass_id else PAIR_AFTER)
                read.due_at = None if is_settled(session, read) else again


def _pair(service: Service, session: Session, reader: TagReader, due: Sequence[TagRead]) -> None:
    reads = _with_context(session, due)
    start_s, end_s = (due[at].read_at.timestamp() for at in (0, -1))
    expected = {
        pass_id: timing
        for pass_id, timing in _expected_reads(session, reader, reads).items()
        if start_s - NEIGHBOURS_WITHIN_S < timing[0] < end_s + NEIGHBOURS_WITHIN_S
    }
    open_to_reads = or_(Sighting.tag.is_(None), Sighting.method.not_in(("conflict", "farmer")))
    nearby = select(Pass, Sighting).join(Sighting, Sighting.pass_id == Pass.id)
    passes = session.execute(nearby.where(Pass.id.in_(expected), open_to_reads)).all()
    if not passes:
        return
    rows = {pass_.id: row for row, (pass_, _) in enumerate(passes)}
    reads = [read for read in reads if read.pass_id is None or read.pass_id in rows]
    expected_s, spreads_s = np.array([expected[pass_id] for pass_id in rows]).T
    odds = delays.time_odds(expected_s, spreads_s, _seconds([read.read_at for read in reads]))
    judge = TagJudge(service, session, {read.tag for read in reads})
    # Until a cow has a gallery, her reads are taken by time alone, or she would never get one.
    sides = {pass_.direction for pass_, _ in passes}
    known = np.array([judge.knows_coat(read.tag, sides) for read in reads], bool)
    odds += known * delays.exchange_odds(expected_s, odds)
    odds[odds < _WORTH_A_LOOK] = 0
    for row, column in np.argwhere(odds):
        pass_, sighting = passes[row]
        odds[row, column] *= judge.coat_odds(pass_, sighting, reads[column].tag)
    chances, waiting = delays.pair_chances(odds), set(due)
    chances[known & (chances.sum(axis=0) - chances > delays.MAY_BE_ANOTHERS)] = 0
    for column, read in enumerate(reads):
        if read.pass_id and chances[rows[read.pass_id], column] < delays.STILL_A_PAIR:
            judge.release(*passes[rows[read.pass_id]])
            read.pass_id, read.due_at = None, service.clock() + PAIR_AFTER
            waiting.add(read)
    for row, column in np.argwhere(chances >= delays.SURE_PAIR):
        (pass_, sighting), read = passes[row], reads[column]
        if read in waiting and read.pass_id is None and sighting.tag is None:
            read.pass_id = pass_.id
            judge.accept(pass_, sighting, read.tag)


def _with_context(session: Session, due: Sequence[TagRead]) -> list[TagRead]:
    start, end, at = due[0].read_at, due[-1].read_at, TagRead.read_at
    reads = select(TagRead).filter_by(reader_id=due[0].reader_id)
    before = reads.where(at < start, at > start - CONTEXT_LASTS).order_by(at.desc()).limit(CONTEXT)
    after = reads.where(at > end, at < end + CONTEXT_LASTS).order_by(at).limit(CONTEXT)
    during = reads.where(at.between(start, end))
    found = [read for query in (before, during, after) for read in session.scalars(query)]
    return sorted(found, key=lambda read: read.read_at)


def _expected_reads(
    session: Session, reader: TagReader, reads: Sequence[TagRead]
) -> dict[str, tuple[float, float]]:
    """For each pass, when its read should come and how nearly. Each direction has its offset."""
    reach = timedelta(seconds=delays.LARGEST_OFFSET_S)
    start, end = (reads[at].read_at - timedelta(seconds=reader.delay_s or 0) for at in (0, -1))
    nearby = select(Pass.id, Pass.direction, Pass.observed_at, Pass.end_s - Pass.start_s).where(
        Pass.camera_id == reader.camera_id,
        Pass.observed_at.between(start - reach, end + reach),
        Pass.moves_state,
    )
    middles_s: dict[str, dict[str, float]] = {}
    for pass_id, direction, began, duration_s in session.execute(nearby):
        middles_s.setdefault(direction, {})[pass_id] = began.timestamp() + duration_s / 2
    reads_s, expected = _seconds([read.read_at for read in reads]), {}
    for direction, middles in middles_s.items():
        last = Timing(**reader.timings[direction]) if direction in reader.timings else None
        if timing := delays.find_timing(
            np.sort(list(middles.values())), reads_s, last, reader.delay_s
        ):
            if last is None or timing.found_at_s > last.found_at_s - delays.LARGEST_OFFSET_S:
                reader.timings = reader.timings | {direction: asdict(timing)}
            for pass_id, middle_s in middles.items():
                expected[pass_id] = (middle_s + timing.offset_s, timing.spread_s)
    return expected


def _seconds(times: Sequence[datetime]) -> Floats:
    return np.array([time.timestamp() for time in times])
