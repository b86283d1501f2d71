"""A thread that follows one run of recordings through its process, and stores the passes."""

import logging
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy.orm import Session

from hoofwatch.intake.ingest import Origin, ingest, ingest_named
from hoofwatch.intake.planning import Plan
from hoofwatch.pipeline.children import Child, ChildLostError, ChildStartError
from hoofwatch.pipeline.replay import Ended, Placed, Progress, replay
from hoofwatch.runtime.service import Service
from hoofwatch.store.database import DATABASE_AWAY
from hoofwatch.store.tables.sources import Recording

HUNG_AFTER_S = 600.0  # the first start compiles the kernels

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Stuck:
    """The service failed on one recording. Its file is kept, and tried again later."""

    recording_id: str
    cause: str


class Analysis(threading.Thread):
    """Once it has stopped, `outcome` says how. It is None if the analysis was abandoned."""

    def __init__(self, service: Service, plan: Plan) -> None:
        super().__init__(name=f"recording-{plan.due[0].id}", daemon=True)
        self._service, self.plan = service, plan
        self.abandoned = threading.Event()
        self.progress = Progress(plan.due[0].id, 0.0)
        self._number = plan.due[0].cow_number
        self.started = False  # its process has loaded the models
        self.stored = 0
        self.subject_is_unclear = False
        self.outcome: Ended | Stuck | ChildStartError | None = None

    def run(self) -> None:
        try:
            with Child(replay, self.plan.job) as child:
                self.outcome = self._follow(child)
        except ChildStartError as error:
            self.outcome = error
        except ChildLostError as error:
            self.outcome = Stuck(self.progress.recording_id, f"the analysis {error}")
        except Exception:
            log.exception("recording %s failed", self.progress.recording_id)
            cause = "its passes could not be stored; the service's log has the cause"
            self.outcome = Stuck(self.progress.recording_id, cause)

    def _is_wanted(self) -> bool:
        return not (self._service.stopping.is_set() or self.abandoned.is_set())

    def _follow(self, child: Child) -> Ended | None:
        held, heard_at = list[Placed](), time.monotonic()
        while self._is_wanted():
            match child.receive(0.2):
                case Ended() as ending:
                    self._store(held)
                    return ending if self._is_wanted() else None
                case Progress() as progress:
                    self.progress, self.started = progress, True
                case Placed() as placed:
                    held.append(placed)
                    if not self._number:  # or else she is picked out from all of them
                        self._store(held)
                        held.clear()
                case _ if time.monotonic() - heard_at > HUNG_AFTER_S:
                    raise ChildLostError("hung")
                case _:
                    continue
            heard_at = time.monotonic()
        return None

    def _store(self, passes: Sequence[Placed]) -> None:
        """Waits while the disk is full or the database is away, which also pauses the child."""
        while passes and self._is_wanted():
            try:
                with self._service.database.read() as session:
                    found = [
                        (one.found.finished, origin)
                        for one in passes
                        if (origin := _origin(session, one, self._number))
                    ]
                if self._number:
                    self.subject_is_unclear = not ingest_named(self._service, found)
                elif found:
                    ingest(self._service, *found[0])
                self.stored += len(passes)
                return
            except (*DATABASE_AWAY, OSError) as error:
                log.warning("%s waits: %s", self.name, str(error).splitlines()[0])
                self._service.stopping.wait(2)


def _origin(session: Session, placed: Placed, cow_number: str | None) -> Origin | None:
    """From the recording as it is now, since it may have been changed or removed meanwhile."""
    recording, found = session.get(Recording, placed.recording_id), placed.found
    if recording is None:
        return None
    began = recording.recorded_at
    return Origin(
        pass_id=found.pass_id,
        source=recording.name,
        observed_at=began + timedelta(seconds=found.finished.start_s)
        if began
        else recording.created_at,
        moves_state=bool(recording.camera_id and began),
        camera_id=recording.camera_id,
        recording_id=recording.id,
        cow_number=cow_number,
        clip=found.clip,
        replaces=placed.replaces,
    )
