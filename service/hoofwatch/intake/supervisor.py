"""Makes the running cameras match the database: starts, stops, takes over and reports them."""

import logging
import threading
import time

from sqlalchemy.orm import Session

from hoofwatch.capture.address import kind_of
from hoofwatch.intake.camera_alerts import CameraAlerts
from hoofwatch.intake.folder import FolderRunner
from hoofwatch.intake.pass_writer import PassWriter
from hoofwatch.intake.runner import Runner, StreamRunner
from hoofwatch.runtime.background import keep_running
from hoofwatch.runtime.leases import Leases
from hoofwatch.runtime.owner import owner_name
from hoofwatch.runtime.service import Service
from hoofwatch.store.cameras import LEASE_JOB, all_cameras
from hoofwatch.store.database import DATABASE_AWAY
from hoofwatch.store.tables.sources import Camera

TICK_S = 0.5

log = logging.getLogger(__name__)


def supervise(service: Service) -> None:
    writer = PassWriter(service)
    threading.Thread(target=keep_running, args=(service, "keeper", writer.run), daemon=True).start()
    with owner_name(service.settings.data_dir, LEASE_JOB) as owner:
        supervisor = Supervisor(service, writer, Leases(LEASE_JOB, owner))
        try:
            # Cameras go on through any fault of the database; only this bookkeeping restarts.
            keep_running(service, LEASE_JOB, supervisor.run)
        finally:
            supervisor.stop()


class Supervisor:
    def __init__(self, service: Service, writer: PassWriter, leases: Leases) -> None:
        self._service, self._writer, self._leases = service, writer, leases
        self._running: dict[str, tuple[Runner, CameraAlerts]] = {}

    def run(self, service: Service) -> None:
        for _ in service.ticks(TICK_S):
            with service.database.write() as session:
                cameras = self._hold(session)
                for camera in cameras:
                    if self._is_current(camera):
                        runner, alerts = self._running[camera.id]
                        alerts.record(session, camera, runner, service.clock(), time.monotonic())
            self._match(cameras)

    def _hold(self, session: Session) -> list[Camera]:
        """This worker's cameras. It claims one more each tick, so that workers share them."""
        wanted = {camera.id: camera for camera in all_cameras(session) if self._may_run(camera)}
        held = self._leases.look(session)
        for camera_id in held - wanted.keys():
            self._leases.release(session, camera_id)
        free = (camera_id for camera_id in wanted if camera_id not in held)
        claimed = next((one for one in free if self._leases.claim(session, one)), None)
        return [camera for camera in wanted.values() if camera.id in held or camera.id == claimed]

    def _may_run(self, camera: Camera) -> bool:
        only = self._service.settings.only_cameras
        return not only or camera.name in only

    def _is_current(self, camera: Camera) -> bool:
        if camera.id not in self._running:
            return False
        runner = self._running[camera.id][0]
        same = (runner.camera.source, runner.camera.lane) == (camera.source, camera.lane)
        return same and runner.is_alive() and not runner.stopping.is_set()

    def _match(self, cameras: list[Camera]) -> None:
        current = {camera.id for camera in cameras if self._is_current(camera)}
        for camera_id in self._running.keys() - current:
            runner = self._running[camera_id][0]
            runner.stopping.set()
            if not runner.is_alive():  # some cameras take one connection only
                del self._running[camera_id]
        for camera in cameras:
            if camera.id not in self._running:
                runner = self._runner(camera)
                runner.start()
                self._running[camera.id] = runner, CameraAlerts()

    def _runner(self, camera: Camera) -> Runner:
        if kind_of(camera.source) == "folder":
            return FolderRunner(self._service, camera)
        return StreamRunner(self._service, camera, self._writer)

    def stop(self) -> None:
        """Stores the passes under way, and frees the cameras for another worker at once."""
        runners = [runner for runner, _ in self._running.values()]
        for runner in runners:
            runner.stopping.set()
        for runner in runners:
            runner.join()
        self._writer.drain()
        try:
            with self._service.database.write() as session:
                for camera_id in self._leases.look(session):
                    self._leases.release(session, camera_id)
                    camera = session.get_one(Camera, camera_id)
                    camera.state = "connecting" if camera.state == "online" else camera.state
        except DATABASE_AWAY:
            log.warning("the database is away, so the cameras' leases are left to lapse")
