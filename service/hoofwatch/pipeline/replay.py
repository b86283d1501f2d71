"""A recording's process: reads the file frame by frame, and sends each pass that it finds."""

import hashlib
import os
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from hoofwatch.capture.frame import Frame
from hoofwatch.capture.video import probe, read_frames
from hoofwatch.errors import InputError
from hoofwatch.pipeline.children import Send
from hoofwatch.pipeline.watcher import Watch, Watcher

_PROGRESS_EVERY_S = 0.5
_NICENESS = 5  # below the cameras: a file can wait, and a live frame cannot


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
    os.nice(_NICENESS)
    # The pipeline is seeded, so a second run finds the same passes in turn, and so the same ids.
    chain = hashlib.sha256(job.series.encode())

    def next_id() -> str:
        chain.update(b"next")
        return chain.hexdigest()[:24]

    def frames() -> Iterator[Frame]:
        duration_s, told_at = probe(job.path, job.name).duration_s, None
        for frame in read_frames(job.path, job.name):
            if told_at is None:
                chain.update(frame.picture.y.tobytes())
            yield frame
            if told_at is None or time.monotonic() - told_at > _PROGRESS_EVERY_S:
                send(Progress(min(0.99, frame.time_s / duration_s) if duration_s else 0.0))
                told_at = time.monotonic()

    try:
        watcher, fault = Watcher(job.watch, next_id), None
    except InputError as error:
        send(Ended(str(error), retry=True))
        return
    try:
        for found in watcher.run(frames()):
            send(found.without_frames())
    except InputError as error:
        fault = str(error)
    if watcher.clips:
        watcher.clips.wait()
    send(Ended(fault))
