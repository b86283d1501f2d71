"""A recording's process: reads the file once, in flat memory, and sends what it finds."""

import hashlib
import os
import threading
import time
from dataclasses import dataclass
from pathlib import Path

from hoofwatch.capture.video import probe, read_frames
from hoofwatch.errors import InputError
from hoofwatch.pipeline.children import Send
from hoofwatch.pipeline.watcher import Watch, Watcher

_PROGRESS_EVERY_S = 0.5
_BEHIND_CAMERAS = 5  # niceness: a file can wait, and a live frame cannot


@dataclass(frozen=True)
class ReplayJob:
    series: str  # files of one series that open on the same frame are one video, perhaps grown
    path: Path
    name: str
    watch: Watch


@dataclass(frozen=True)
class Progress:
    share: float


@dataclass(frozen=True)
class Ended:
    error: str | None
    retry: bool = False  # the fault is the service's and not the file's


def replay(job: ReplayJob, send: Send, _: threading.Event) -> None:
    os.nice(_BEHIND_CAMERAS)
    # The pipeline is seeded, so a second run finds the same passes in turn, and so the same ids.
    chain = hashlib.sha256(job.series.encode())

    def next_id() -> str:
        chain.update(b"next")
        return chain.hexdigest()[:24]

    try:
        watcher = Watcher(job.watch, next_id, live=False)
    except InputError as error:
        send(Ended(str(error), retry=True))
        return
    fault, told_at = None, None
    try:
        duration_s = probe(job.path, job.name).duration_s
        for frame in read_frames(job.path, job.name):
            if told_at is None:
                chain.update(frame.picture.y.tobytes())
            for found in watcher.see(frame):
                send(found)
            if told_at is None or time.monotonic() - told_at > _PROGRESS_EVERY_S:
                send(Progress(min(0.99, frame.time_s / duration_s) if duration_s else 0.0))
                told_at = time.monotonic()
    except InputError as error:
        fault = str(error)
    for found in watcher.end():
        send(found)
    if watcher.clips:
        watcher.clips.wait()
    send(Ended(fault))
