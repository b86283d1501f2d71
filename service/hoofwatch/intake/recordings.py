"""Works through the queue of recordings, several at once, each in a process of its own."""

import logging
import threading
import time
from datetime import timedelta

from sqlalchemy import select
from sqlalchemy.orm import Session

from hoofwatch.capture.address import kind_of
from hoofwatch.intake.ingest import Origin, ingest
from hoofwatch.intake.uploads import UNFINISHED, uploads_folder
from hoofwatch.pipeline.children import Child, ChildLostError
from hoofwatch.pipeline.replay import Ended, Progress, ReplayJob, replay
from hoofwatch.pipeline.watcher import Found, Watch
from hoofwatch.runtime.background import keep_running
from hoofwatch.runtime.leases import Leases
from hoofwatch.runtime.owner import owner_name
from hoofwatch.runtime.service import Service
from hoofwatch.store.database import DATABASE_AWAY
from hoofwatch.store.tables.sources import Camera, Recording

JOB = "recordings"
TICK_S = 0.25
HUNG_AFTER_S = 600.0  # the first start compiles the kernels
RETRY_AFTER_S = 30.0
_OTHERS_AT_MOST = 500  # recordings that other workers may hold

log = logging.getLogger(__name__)


def analyse_recordings(service: Service) -> None:
    with owner_name(service.settings.data_dir, JOB) as owner:
        queue = _Queue(service, Leases(JOB, owner))
        keep_running(service, JOB, queue.run)
        for analysis in queue.running.values():
            analysis.join()


class _Queue:
    def __init__(self, service: Service, leases: Leases) -> None:
        self._service, self._leases = service, leases
        self.running: dict[str, _Analysis] = {}

    def run(self, service: Service) -> None:
        for _ in service.ticks(TICK_S):
            with service.database.read() as session:
                if not session.scalar(select(Recording.id).where(UNFINISHED).limit(1)):
                    continue
            ended = {one for one, analysis in self.running.items() if not analysis.is_alive()}
            with service.database.write() as session:
                held = self._leases.look(session)
                for recording_id, analysis in self.running.items():
                    if recording_id in held:
                        self._record(session, analysis, ended=recording_id in ended)
                    else:
                        analysis.abandoned.set()
                started = self._claim(session, busy=len(self.running) - len(ended))
            for recording_id in ended:
                self._remove_file(self.running.pop(recording_id))
            for analysis in started:
                analysis.start()
                self.running[analysis.recording.id] = analysis

    def _record(self, session: Session, analysis: "_Analysis", *, ended: bool) -> None:
        recording = session.get_one(Recording, analysis.recording.id)
        recording.progress, recording.passes = analysis.progress, analysis.passes
        recording.error = analysis.waiting_for
        if ended and analysis.ending:
            recording.error = analysis.ending.error
            recording.state = "failed" if recording.error else "done"
            recording.progress = recording.progress if recording.error else 1.0
            self._leases.release(session, recording.id)

    def _claim(self, session: Session, busy: int) -> list["_Analysis"]:
        """A recording that is running without a living owner starts again from its beginning."""
        claimed: list[_Analysis] = []
        room = self._service.settings.recording_workers - busy
        waiting = select(Recording).where(UNFINISHED).order_by(Recording.created_at, Recording.id)
        for recording in session.scalars(waiting.limit(_OTHERS_AT_MOST)).all() if room > 0 else ():
            if len(claimed) == room:
                break
            if recording.id not in self.running and self._leases.claim(session, recording.id):
                recording.state = "running"
                camera = session.scalar(select(Camera).filter_by(id=recording.camera_id))
                claimed.append(_Analysis(self._service, recording, camera))
        return claimed

    def _remove_file(self, analysis: "_Analysis") -> None:
        with self._service.database.write() as session:
            if session.get_one(Recording, analysis.recording.id).state in ("done", "failed"):
                analysis.path.unlink(missing_ok=True)


class _Analysis(threading.Thread):
    def __init__(self, service: Service, recording: Recording, camera: Camera | None) -> None:
        super().__init__(name=f"recording-{recording.id}", daemon=True)
        self._service, self.recording = service, recording
        self.path = uploads_folder(service.settings) / recording.id
        lane = camera.lane if camera else None
        watch = Watch.of(service.settings, service.media, service.vision.make_tracker, lane)
        # A recorder that pauses within a file has it taken twice, the second time longer.
        watched = camera and kind_of(camera.source) == "folder"
        series = f"{recording.camera_id}/{recording.name}" if watched else recording.id
        self._job = ReplayJob(series, self.path, recording.name, watch)
        self.abandoned = threading.Event()
        self.progress, self.passes = 0.0, 0
        self.waiting_for: str | None = None
        self.ending: Ended | None = None

    def run(self) -> None:
        """A fault of the service's own never fails a recording, whose file would then be lost."""
        while self._is_wanted():
            ending = self._try_thrice()
            if not (ending and ending.retry):
                self.ending = ending
                return
            log.error("recording %s waits: %s", self.recording.id, ending.error)
            self.waiting_for = ending.error
            self._service.stopping.wait(RETRY_AFTER_S)

    def _try_thrice(self) -> Ended | None:
        for _ in range(3):
            try:
                with Child(replay, self._job) as child:
                    return self._follow(child)
            except ChildLostError as error:
                fault = f"the analysis {error}"
            except (OSError, EOFError) as error:
                return Ended(f"its process could not start: {error}", retry=True)
            except Exception:
                log.exception("recording %s failed", self.recording.id)
                fault = "its passes could not be stored; the service's log has the cause"
        return Ended(f"{self.recording.name}: {fault}")

    def _is_wanted(self) -> bool:
        return not (self._service.stopping.is_set() or self.abandoned.is_set())

    def _follow(self, child: Child) -> Ended | None:
        self.passes, heard_at = 0, time.monotonic()
        while self._is_wanted():
            match child.receive(0.2):
                case Ended() as ending:
                    return ending
                case Progress(share):
                    self.progress, self.waiting_for = round(share, 2), None
                case Found() as found:
                    self._store(found)
                case _ if time.monotonic() - heard_at > HUNG_AFTER_S:
                    raise ChildLostError("hung")
                case _:
                    continue
            heard_at = time.monotonic()
        return None

    def _store(self, found: Found) -> None:
        """Waits while the disk is full or the database is away, which also pauses the child."""
        recording = self.recording
        began = recording.recorded_at
        origin = Origin(
            pass_id=found.pass_id,
            source=recording.name,
            observed_at=began + timedelta(seconds=found.finished.start_s)
            if began
            else recording.created_at,
            moves_state=bool(recording.camera_id and began),
            camera_id=recording.camera_id,
            recording_id=recording.id,
            cow_number=recording.cow_number,
            clip=found.clip,
        )
        while self._is_wanted():
            try:
                ingest(self._service, found.finished, origin)
                self.passes += 1
                return
            except (*DATABASE_AWAY, OSError) as error:
                log.warning("recording %s waits: %s", recording.id, str(error).splitlines()[0])
                self._service.stopping.wait(2)
