"""Keeps one camera's process alive, and judges the camera by the age of its last frame."""

import logging
import secrets
import threading
import time
from datetime import timedelta
from functools import partial

from hoofwatch.capture.live import paced
from hoofwatch.capture.stream import read_stream
from hoofwatch.intake.pass_writer import RUN_MARK_LENGTH, PassWriter
from hoofwatch.intake.spool import LivePass
from hoofwatch.pipeline.camera import CameraJob, Report, Seen, watch_camera
from hoofwatch.pipeline.children import Child, ChildLostError, ChildStartError
from hoofwatch.pipeline.preview import Preview
from hoofwatch.pipeline.status import KEPT_VIEW_SAMPLES, CameraStatus
from hoofwatch.pipeline.watcher import Watch
from hoofwatch.runtime.service import Service
from hoofwatch.store.tables.sources import Camera

OFFLINE_AFTER_S = 8.0
HUNG_AFTER_S = 30.0
START_WITHIN_S = 600.0  # the first start compiles the kernels
STOP_WITHIN_S = 8.0
_LONGEST_RESTART_S = 30.0

log = logging.getLogger(__name__)


class Runner(threading.Thread):
    """Watches one camera until `stopping` is set. The supervisor reads `state` and `status`."""

    def __init__(self, service: Service, camera: Camera) -> None:
        super().__init__(name=f"camera-{camera.id}", daemon=True)
        self.service, self.camera = service, camera
        self.stopping = threading.Event()
        self.start_fault: str | None = None  # why analysis cannot start, if it cannot
        sightings = CameraStatus.model_validate(camera.status).sightings
        self.status = CameraStatus(sightings=sightings)

    @property
    def state(self) -> str:
        raise NotImplementedError


class StreamRunner(Runner):
    def __init__(self, service: Service, camera: Camera, writer: PassWriter) -> None:
        super().__init__(service, camera)
        self._writer = writer
        self._last_frame_at: float | None = None
        self._ready_at: float | None = None
        self._counted: dict[str, int] = {}

    @property
    def state(self) -> str:
        now = time.monotonic()
        if self._last_frame_at is not None:
            return "online" if now - self._last_frame_at < OFFLINE_AFTER_S else "offline"
        waited_s = now - (self._ready_at or now)
        return "offline" if self.status.detail or waited_s > OFFLINE_AFTER_S else "connecting"

    def run(self) -> None:
        pause_s = 0.25
        while not self.stopping.is_set():
            started = time.monotonic()
            try:
                with Child(watch_camera, self._job()) as child:
                    self._follow(child)
            except (ChildLostError, ChildStartError) as error:
                if self.stopping.is_set():
                    return
                log.error("the process of camera %s: %s", self.camera.name, error)
                lost = isinstance(error, ChildLostError)
                self.start_fault = None if lost else str(error)
                restarted = f"its process {error} and is being restarted"
                self.status.detail = restarted if lost else f"analysis cannot start: {error}"
                self.status.restarts += 1
            steady = time.monotonic() - started > HUNG_AFTER_S
            pause_s = 0.5 if steady else min(2 * pause_s, _LONGEST_RESTART_S)
            self.stopping.wait(pause_s)

    def _job(self) -> CameraJob:
        service, camera = self.service, self.camera
        feed = service.vision.feeds.get(camera.source)
        return CameraJob(
            partial(paced, feed) if feed else partial(read_stream, camera.source),
            Watch.of(service.settings, service.media, service.vision.make_tracker, camera.lane),
            Preview(service.media, camera.id),
            secrets.token_hex(RUN_MARK_LENGTH // 2),
        )

    def _follow(self, child: Child) -> None:
        """Takes the child's messages until it dies, hangs or stops; each raises an error."""
        self._counted = {}
        deadline, asked = time.monotonic() + START_WITHIN_S, False
        while time.monotonic() < deadline:
            if self.stopping.is_set() and not asked:
                child.ask_to_stop()
                deadline, asked = time.monotonic() + STOP_WITHIN_S * bool(self._counted), True
            match child.receive(0.2):
                case Seen() as seen:
                    self._keep(seen)
                case Report() as report:
                    self._note(report)
                    deadline = deadline if asked else report.capture_alive_at + HUNG_AFTER_S
        raise ChildLostError("hung")

    def _keep(self, seen: Seen) -> None:
        found = seen.found
        observed_at = self.service.clock() - timedelta(seconds=time.monotonic() - seen.at)
        self._writer.add(
            LivePass(found.pass_id, self.camera.id, observed_at, found.clip, found.finished)
        )
        self.status.passes += 1
        self.status.sightings = [*self.status.sightings, found.view_sample][-KEPT_VIEW_SAMPLES:]

    def _note(self, report: Report) -> None:
        status = self.status
        for name, count in report.counts.items():
            setattr(status, name, getattr(status, name) + count - self._counted.get(name, 0))
        self._counted, self.start_fault = report.counts, None
        status.detail, status.view = report.fault, report.view
        if report.size:
            status.width, status.height = report.size
            status.light, status.fps = report.light, report.fps
            status.clock_rate = round(report.clock_rate, 2)
        self._ready_at = self._ready_at or time.monotonic()
        self._last_frame_at = report.last_frame_at or self._last_frame_at
