"""Works through the queue of recordings, several runs at once, each in a process of its own."""

import logging
import threading
import time
from collections import Counter
from datetime import timedelta
from itertools import islice

from sqlalchemy import func, select, update
from sqlalchemy.orm import Session

from hoofwatch.health.updates import catch_up
from hoofwatch.intake.analysis import Analysis, Stuck
from hoofwatch.intake.examining import examine_next
from hoofwatch.intake.kept_files import prune, put_away
from hoofwatch.intake.planning import earlier_versions, plans
from hoofwatch.intake.recording_edits import details_of, follow_details
from hoofwatch.intake.uploads import LEASE_JOB, STUCK, UNFINISHED, waiting_count
from hoofwatch.pipeline.children import ChildStartError
from hoofwatch.pipeline.replay import Ended
from hoofwatch.runtime.background import keep_running
from hoofwatch.runtime.leases import Leases
from hoofwatch.runtime.owner import owner_name
from hoofwatch.runtime.service import Service
from hoofwatch.store.cameras import note_start_fault
from hoofwatch.store.problems import raise_problem, resolve_problem
from hoofwatch.store.tables.passes import Pass
from hoofwatch.store.tables.sources import Recording

TICK_S = 0.25
RETRY_AFTER_S = 30.0
TRIES_AT_ONCE = 3
_LONGEST_RETRY_S = 6 * 3600
_NEXT_FILE_LATE_S = 30.0  # beyond the time that it takes to film
_PRUNE_EVERY_S = 60.0
_WAITS_FOR_NEXT = "a cow is in view at its end, so it waits for the recorder's next file"

log = logging.getLogger(__name__)


def analyse_recordings(service: Service) -> None:
    with owner_name(service.settings.data_dir, LEASE_JOB) as owner:
        queue = _Queue(service, Leases(LEASE_JOB, owner))
        examiner = threading.Thread(target=keep_running, args=(service, LEASE_JOB, queue.examine))
        examiner.start()
        keep_running(service, LEASE_JOB, queue.run)
        for thread in (examiner, *queue.running):
            thread.join()


class _Queue:
    def __init__(self, service: Service, leases: Leases) -> None:
        self._service, self._leases = service, leases
        self.running: dict[Analysis, int] = {}  # with how many of its passes have been counted
        self._failures: Counter[str] = Counter()
        self._resting_until_s = self._pruned_s = -float("inf")

    def examine(self, service: Service) -> None:
        for _ in service.ticks(TICK_S):
            try:
                examine_next(service)
            except ChildStartError as error:
                with service.database.write() as session:
                    self._cannot_start(session, error)
                service.stopping.wait(RETRY_AFTER_S)

    def run(self, service: Service) -> None:
        for _ in service.ticks(TICK_S):
            if time.monotonic() - self._pruned_s > _PRUNE_EVERY_S:
                prune(service.settings)
                self._pruned_s = time.monotonic()
            with service.database.read() as session:
                if not (self.running or waiting_count(session)):
                    continue
            ended = [analysis for analysis in self.running if not analysis.is_alive()]
            with service.database.write() as session:
                held = self._leases.look(session)
                for analysis in self.running:
                    self._record(session, analysis, held, ended=analysis in ended)
                started = [] if ended else self._claim(session)
            for analysis in ended:
                self._put_files_away(analysis)
                del self.running[analysis]
                catch_up(service)
            for analysis in started:
                analysis.start()
                self.running[analysis] = 0

    def _claim(self, session: Session) -> list[Analysis]:
        """A recording that is running without a living owner is analysed again."""
        room = self._service.settings.recording_workers - len(self.running)
        if room <= 0 or time.monotonic() < self._resting_until_s:
            return []
        busy = {one.id for analysis in self.running for one in analysis.plan.due}
        claimed = []
        for plan in islice(
            plans(self._service, session, lambda id: id in busy or self._leases.is_taken(id)), room
        ):
            for recording in plan.due:
                self._leases.claim(session, recording.id)
                recording.state = "running"
                busy.add(recording.id)
            claimed.append(Analysis(self._service, plan))
        return claimed

    def _record(self, session: Session, analysis: Analysis, held: set[str], *, ended: bool) -> None:
        ids = [one.id for one in analysis.plan.due]
        running = select(Recording).where(Recording.id.in_(held & set(ids)), UNFINISHED)
        due = sorted(session.scalars(running), key=lambda one: ids.index(one.id))
        if len(due) < len(ids):  # removed, outgrown, or taken over by another worker
            analysis.abandoned.set()
        if analysis.started:
            note_start_fault(session, LEASE_JOB, None, self._service.clock())
            reached = ids.index(analysis.progress.recording_id)
            for recording in due:
                behind = float(ids.index(recording.id) < reached) * 0.99
                is_current = recording.id == ids[reached]
                recording.progress = round(analysis.progress.share, 2) if is_current else behind
                recording.error = None
        if ended or analysis.stored != self.running[analysis]:
            self.running[analysis] = analysis.stored
            older = [one.id for each in due if ended for one in earlier_versions(session, each)]
            _count_passes(
                session, [piece.recording_id for piece in analysis.plan.job.pieces] + older
            )
        if ended:
            for recording_id in ids:
                self._leases.release(session, recording_id)
            before = {one.id: details_of(one) for one in analysis.plan.due}
            for recording in due:
                recording.state = "queued"
                recording.subject_is_unclear |= analysis.subject_is_unclear
                follow_details(self._service, session, recording, before[recording.id], "recording")
            self._conclude(session, analysis, due)

    def _conclude(self, session: Session, analysis: Analysis, due: list[Recording]) -> None:
        match analysis.outcome:
            case ChildStartError() as error:
                self._cannot_start(session, error)
            case Stuck(recording_id, cause):
                for recording in (one for one in due if one.id == recording_id):
                    self._put_off(session, recording, cause)
            case Ended(faults, unfinished_from_s):
                for recording in due:
                    self._finish(session, recording, faults.get(recording.id))
                if unfinished_from_s is not None and due and due[-1].id == analysis.plan.due[-1].id:
                    wait_s = max(one.length_s or 0 for one in due) + _NEXT_FILE_LATE_S
                    due[-1].wait_until = self._service.clock() + timedelta(seconds=wait_s)
                    due[-1].state, due[-1].error = "queued", _WAITS_FOR_NEXT
                    due[-1].resume_s, due[-1].progress = unfinished_from_s, 0.99

    def _finish(self, session: Session, recording: Recording, fault: str | None) -> None:
        recording.state, recording.error = "failed" if fault else "done", fault
        recording.progress = recording.progress if fault else 1.0
        recording.wait_until, recording.resume_s = None, 0.0
        self._failures.pop(recording.id, None)
        resolve_problem(session, STUCK, recording.id, self._service.clock())

    def _cannot_start(self, session: Session, error: ChildStartError) -> None:
        log.error("recordings wait: %s", error)
        self._resting_until_s = time.monotonic() + RETRY_AFTER_S
        note_start_fault(session, LEASE_JOB, str(error), self._service.clock())
        session.execute(update(Recording).filter_by(state="queued").values(error=str(error)))

    def _put_off(self, session: Session, recording: Recording, cause: str) -> None:
        """The fault may be the service's own, so the recording never fails and its file stays."""
        self._failures[recording.id] += 1
        if (further := self._failures[recording.id] - TRIES_AT_ONCE) < 0:
            return
        now, wait_s = (
            self._service.clock(),
            min(RETRY_AFTER_S * 2 ** min(further, 20), _LONGEST_RETRY_S),
        )
        recording.error = f"{recording.name}: {cause}"
        # Without a length it joins no run, and so holds up no other file.
        recording.wait_until, recording.length_s = now + timedelta(seconds=wait_s), None
        message = f"{recording.error}. It is kept and will be tried again, unless you remove it."
        raise_problem(session, STUCK, recording.id, message, now)

    def _put_files_away(self, analysis: Analysis) -> None:
        ids = [one.id for one in analysis.plan.due]
        with self._service.database.write() as session:
            for one in session.scalars(select(Recording).where(Recording.id.in_(ids), ~UNFINISHED)):
                put_away(self._service.settings, one)
        self._pruned_s = -float("inf")


def _count_passes(session: Session, recording_ids: list[str]) -> None:
    count = select(func.count()).where(Pass.recording_id == Recording.id).scalar_subquery()
    session.execute(update(Recording).where(Recording.id.in_(recording_ids)).values(passes=count))
