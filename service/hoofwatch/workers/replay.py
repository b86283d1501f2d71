"""A recording's process: reads the file once, in flat memory, and sends what it finds."""

import hashlib
import itertools
import os
import threading
import time
from dataclasses import dataclass
from pathlib import Path

from hoofwatch.capture.video import probe, read_frames
from hoofwatch.errors import InputError
from hoofwatch.workers.children import Send
from hoofwatch.workers.watcher import Watch, Watcher

_PROGRESS_EVERY_S = 0.5
_BEHIND_CAMERAS = 5  # niceness: a file can wait, and a live frame cannot


@dataclass(frozen=True)
class ReplayJob:
    recording_id: str
    path: Path
    name: str
    watch: Watch


@dataclass(frozen=True)
class Progress:
    share: float


@dataclass(frozen=True)
class Ended:
    error: str | None


def replay(job: ReplayJob, send: Send, _: threading.Event) -> None:
    os.nice(_BEHIND_CAMERAS)
    try:
        _find_passes(job, send)
    except InputError as error:
        send(Ended(str(error)))
    else:
        send(Ended(None))


def _find_passes(job: ReplayJob, send: Send) -> None:
    duration_s = probe(job.path, job.name).duration_s
    # The pipeline is seeded, so a second run after a crash finds the same passes under these ids.
    ids = (f"{job.recording_id}/{number}".encode() for number in itertools.count())
    watcher = Watcher(job.watch, lambda: hashlib.sha256(next(ids)).hexdigest()[:24], live=False)
    told_at = 0.0
    try:
        for frame in read_frames(job.path, job.name):
            for found in watcher.see(frame):
                send(found)
            if time.monotonic() - told_at > _PROGRESS_EVERY_S:
                send(Progress(min(0.99, frame.time_s / duration_s) if duration_s else 0.0))
                told_at = time.monotonic()
    finally:
        for found in watcher.end():
            send(found)
        if watcher.clips:
            watcher.clips.wait()
