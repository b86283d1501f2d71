"""Writes a running camera's status, and decides which of its troubles the farm must hear of."""

from collections import deque
from datetime import datetime

from sqlalchemy.orm import Session

from hoofwatch.intake.runner import Runner
from hoofwatch.pipeline.status import CameraStatus
from hoofwatch.store import cameras
from hoofwatch.store.problems import raise_problem, resolve_problem
from hoofwatch.store.tables.sources import Camera

SAVE_EVERY_S = 3.0
DARK_ALERT_AFTER_S = 18 * 3600  # a lane is dark each night, but never through a whole milking
OVERLOAD_SHARE = 0.2
_OVERLOAD_WINDOW = 40  # saves: two minutes
_VIEW_FAULTS = {
    "blocked": "sees nothing but one plain surface: check the lens",
    "frozen": "sends the same picture again and again: restart it",
    "dark": "has been too dark to see a cow for 18 hours: check the lane's lights",
}


def _file_fault(status: CameraStatus) -> str | None:
    if not status.files_unreadable:
        return None
    return f"has files that cannot be read ({status.files_unreadable}): {status.detail}"


class CameraAlerts:
    def __init__(self) -> None:
        self._saved_s = -float("inf")
        self._lit_s: float | None = None
        self._counts: deque[tuple[int, int]] = deque(maxlen=_OVERLOAD_WINDOW)

    def record(
        self, session: Session, camera: Camera, runner: Runner, at: datetime, now_s: float
    ) -> None:
        state, status = runner.state, runner.status.model_copy()
        if state == "connecting":  # an offline camera stays so until it has shown a frame
            camera.state = "connecting" if camera.state == "online" else camera.state
            return
        if state == camera.state and now_s - self._saved_s < SAVE_EVERY_S:
            return
        self._saved_s = now_s
        before = CameraStatus.model_validate(camera.status)
        status.width, status.height = status.width or before.width, status.height or before.height
        camera.status = status.model_dump(mode="json")
        cameras.note_start_fault(session, camera.id, runner.start_fault, at)
        if state == "offline":
            cameras.set_offline(session, camera, status.detail or "it sends no frames", at)
            return
        cameras.set_online(session, camera, at)
        if before.width and (before.width, before.height) != (status.width, status.height):
            change = f"{before.width}x{before.height} to {status.width}x{status.height}"
            cameras.announce_new_size(session, camera, change, at)
        for kind, fault in (
            (cameras.UNREADABLE_FILES, _file_fault(status)),
            (cameras.BAD_VIEW, self._view_fault(status, now_s)),
            (cameras.OVERLOADED, self._load_fault(status)),
        ):
            if fault:
                raise_problem(session, kind, camera.id, f"{camera.name} {fault}.", at)
            else:
                resolve_problem(session, kind, camera.id, at)

    def _view_fault(self, status: CameraStatus, now_s: float) -> str | None:
        if status.view != "dark" or self._lit_s is None:
            self._lit_s = now_s
        if status.view == "dark" and now_s - self._lit_s < DARK_ALERT_AFTER_S:
            return None
        return _VIEW_FAULTS.get(status.view)

    def _load_fault(self, status: CameraStatus) -> str | None:
        self._counts.append((status.frames, status.dropped_frames))
        frames, dropped = (
            now - then for now, then in zip(self._counts[-1], self._counts[0], strict=True)
        )
        if len(self._counts) < _OVERLOAD_WINDOW or dropped <= OVERLOAD_SHARE * frames:
            return None
        return "sends more than this computer can analyse: lower its resolution or frame rate"
