"""A camera's process: a capture thread, a bounded queue, and tracking on the main thread."""

import secrets
import threading
import time
from dataclasses import dataclass

from hoofwatch.capture.live import Connect, LiveCapture
from hoofwatch.capture.view import ViewMonitor
from hoofwatch.pipeline.children import Send
from hoofwatch.pipeline.preview import Preview, PreviewWriter
from hoofwatch.pipeline.watcher import Found, Watch, Watcher

REPORT_EVERY_S = 0.5
_BREAK_S = 2.0  # without frames for this long, the cow that was being tracked has gone


@dataclass(frozen=True)
class CameraJob:
    connect: Connect
    watch: Watch
    preview: Preview
    run_mark: str  # ends the id of each pass


@dataclass(frozen=True)
class Seen:
    found: Found
    at: float  # when she entered, on the monotonic clock, which all processes share


@dataclass(frozen=True)
class Report:
    counts: dict[str, int]  # since the process started
    last_frame_at: float | None
    capture_alive_at: float
    fault: str | None
    view: str
    light: float | None
    size: tuple[int, int] | None
    fps: float | None
    clock_rate: float


def watch_camera(job: CameraJob, send: Send, stopping: threading.Event) -> None:
    watcher = Watcher(job.watch, lambda _: secrets.token_hex(8) + job.run_mark, live=True)
    view, preview = ViewMonitor(), PreviewWriter(job.preview)
    capture = LiveCapture(job.connect, lambda: watcher.busy or preview.is_watched)
    send(_report(capture, view, watcher))
    capture.start()
    connection, zero_at, reported_at, last_at = None, 0.0, 0.0, 0.0

    def hand_on(passes: list[Found]) -> None:
        for found in passes:
            send(Seen(found.without_frames(), zero_at + found.finished.start_s))

    while not stopping.is_set():
        arrival, now = capture.queue.get(REPORT_EVERY_S), time.monotonic()
        if arrival:
            if arrival.connection != connection:
                hand_on(watcher.end())
            # When the frames' clock read 0. It is worked out anew, as a camera's clock drifts.
            zero_at = arrival.at - arrival.frame.time_s
            connection, last_at = arrival.connection, now
            hand_on(watcher.see(arrival.frame))
            view.see(arrival.frame.picture, now, arrival.frame.is_key)
            preview.see(arrival.frame.picture, watcher.tracker, now)
        elif watcher.busy and now - last_at > _BREAK_S:
            hand_on(watcher.end())
        preview.look_for_viewers(now)
        if now - reported_at >= REPORT_EVERY_S:
            send(_report(capture, view, watcher))
            reported_at = now
    hand_on(watcher.end())
    if watcher.clips:
        watcher.clips.wait()


def _report(capture: LiveCapture, view: ViewMonitor, watcher: Watcher) -> Report:
    counts = {
        "frames": capture.frames,
        "dropped_frames": capture.queue.dropped,
        "dropped_clips": watcher.clips.dropped if watcher.clips else 0,
    }
    alive = capture.last_frame_at, capture.alive_at, capture.fault
    rates = capture.fps, capture.clock_rate
    return Report(counts, *alive, view.state, view.light, capture.size, *rates)
