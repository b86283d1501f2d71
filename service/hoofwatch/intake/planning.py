"""Chooses what to analyse next: a recording, with its camera's files before and after it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import takewhile
from typing import cast

from sqlalchemy import select
from sqlalchemy.orm import Session

from hoofwatch.capture.dating import Start, TimeSource
from hoofwatch.capture.runs import Span, runs_of
from hoofwatch.intake.kept_files import can_be_joined, file_of
from hoofwatch.intake.uploads import UNFINISHED
from hoofwatch.pipeline.replay import Piece, ReplayJob, StoredPass
from hoofwatch.pipeline.watcher import Watch
from hoofwatch.runtime.service import Service
from hoofwatch.store.tables.passes import Pass
from hoofwatch.store.tables.sources import Camera, Recording

UNEXAMINED = UNFINISHED & Recording.opening.is_(None)
_MOST_CONSIDERED = 1000
_MOST_IN_A_RUN = 200
_LONGEST_WALK_S = 60  # so much of the neighbouring video is at hand on each side
_FRESH = timedelta(minutes=2)


@dataclass(frozen=True)
class Plan:
    due: list[Recording]
    job: ReplayJob


def plans(service: Service, session: Session, is_busy: Callable[[str], bool]) -> Iterator[Plan]:
    """Oldest first. Two analyses never work on one run, as both would store a cow at the cut."""
    now = service.clock()
    query = select(Recording).where(UNFINISHED).order_by(Recording.created_at, Recording.id)
    waiting = session.scalars(query.limit(_MOST_CONSIDERED)).all()
    unsorted = {one.camera_id for one in waiting if one.opening is None and one.camera_id}
    considered: set[str] = set()
    for seed in waiting:
        if seed.id in considered or seed.opening is None or seed.camera_id in unsorted:
            continue
        if is_busy(seed.id) or _must_wait(seed, now):
            continue
        run = _run_around(session, seed)
        considered.update(one.id for one in run)
        if not any(is_busy(one.id) for one in run):
            yield _plan(service, session, run, run.index(seed))


def _must_wait(recording: Recording, now: datetime) -> bool:
    """A time that is over a day away was set by a clock that has since been put right."""
    return bool(recording.wait_until and now < recording.wait_until < now + timedelta(days=1))


def start_in(recording: Recording) -> Start | None:
    source = cast(TimeSource, recording.time_source or "given")
    return Start(recording.recorded_at, source) if recording.recorded_at else None


def earlier_versions(session: Session, recording: Recording) -> Sequence[Recording]:
    """Those that were taken from the same watched file while it was shorter, shortest first."""
    if not (recording.watched_path and recording.opening and recording.length_s):
        return []
    query = select(Recording).filter_by(camera_id=recording.camera_id, opening=recording.opening)
    query = query.filter_by(watched_path=recording.watched_path).order_by(Recording.length_s)
    shorter = Recording.length_s <= recording.length_s, Recording.id != recording.id
    return session.scalars(query.where(*shorter)).all()


def _run_around(session: Session, seed: Recording) -> list[Recording]:
    if not can_be_joined(seed):
        return [seed]
    own, at = select(Recording).filter_by(camera_id=seed.camera_id), Recording.recorded_at
    before = own.where(at < seed.recorded_at).order_by(at.desc())
    after = own.where(at >= seed.recorded_at).order_by(at)
    near = [one for side in (before, after) for one in session.scalars(side.limit(_MOST_IN_A_RUN))]
    # Of a file that has grown, the longest version.
    longest = {
        (one.watched_path or one.id, one.opening): one
        for one in sorted(filter(can_be_joined, near), key=lambda one: one.length_s or 0)
    }
    return next((run for run in runs_of(longest.values(), _span_of) if seed in run), [seed])


def _span_of(recording: Recording) -> Span:
    assert recording.recorded_at and recording.length_s
    name = recording.watched_path or recording.name
    return Span(recording.recorded_at.timestamp(), recording.length_s, name)


def _plan(service: Service, session: Session, run: list[Recording], at: int) -> Plan:
    def is_due(recording: Recording) -> bool:
        return recording.state in ("queued", "running")

    def at_hand(side: list[Recording]) -> Iterator[Recording]:
        length_s = 0.0
        for one in side:
            if length_s > _LONGEST_WALK_S or not file_of(service.settings, one).exists():
                return
            length_s += one.length_s or 0
            yield one

    first = at - len(list(takewhile(is_due, reversed(run[:at]))))
    due = list(takewhile(is_due, run[first:]))
    before, after = at_hand(run[:first][::-1]), at_hand(run[first + len(due) :])
    pieces = [
        _piece(service, session, one, due=one in due) for one in [*list(before)[::-1], *due, *after]
    ]
    camera = session.get(Camera, run[at].camera_id) if run[at].camera_id else None
    lane, last = camera.lane if camera else None, due[-1]
    watch = Watch.of(service.settings, service.media, service.vision.make_tracker, lane)
    if not (can_be_joined(last) and last.watched_path) or _has_waited(last, service.clock()):
        return Plan(due, ReplayJob(pieces, watch))
    clocked = all(one.time_source != "adjoining_file" for one in run)
    since_end_s = service.clock().timestamp() - sum(_span_of(last)[:2])
    is_fresh = clocked and abs(since_end_s) < _FRESH.total_seconds()
    return Plan(due, ReplayJob(pieces, watch, last.more_has_come, is_fresh))


def _has_waited(recording: Recording, now: datetime) -> bool:
    return recording.wait_until is not None and not _must_wait(recording, now)


def _piece(service: Service, session: Session, recording: Recording, *, due: bool) -> Piece:
    ids = [one.id for one in [recording, *earlier_versions(session, recording)]]
    stored = select(Pass.id, Pass.start_s, Pass.end_s).where(Pass.recording_id.in_(ids))
    return Piece(
        recording.id,
        file_of(service.settings, recording),
        recording.name,
        start_in(recording),
        [StoredPass(*row) for row in session.execute(stored)],
        recording.resume_s if due else None,
    )
