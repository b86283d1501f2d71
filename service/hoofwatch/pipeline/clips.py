"""Evidence clips: a small copy of each pass with her outline and back line drawn on.

Frames wait as JPEGs, a tenth of their raw size, because her final outlines are known only when
she has left. Another thread then draws and encodes them, so that the pass need not wait.
"""

import logging
import queue
import shutil
import threading
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from hoofwatch.arrays import Image
from hoofwatch.capture.encode import VideoWriter
from hoofwatch.capture.frame import Frame
from hoofwatch.evidence.picture import Picture, resample
from hoofwatch.pipeline.finished import FinishedPass
from hoofwatch.store.media import Media

CLIP_WIDTH = 640
CLIP_FPS = 16  # at most: every second frame of 25 or 30 a second
LONGEST_CLIP_S = 30
_WAITING_CLIPS = 4
_JPEG = (cv2.IMWRITE_JPEG_QUALITY, 88)
_NEAREST_OUTLINE_S = 0.1

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ClipStore:
    media: Media
    min_free_bytes: float

    def has_room(self) -> bool:
        folder = self.media.folder
        usage = shutil.disk_usage(folder if folder.exists() else folder.parent)
        return usage.free > self.min_free_bytes


@dataclass(frozen=True)
class _Shot:
    """A frame's Y plane above its U and V planes, as one grey JPEG."""

    time_s: float
    jpeg: Image
    full_range: bool
    scale: float  # of the source's pixels

    @classmethod
    def of(cls, frame: Frame) -> "_Shot":
        picture = frame.picture
        width, height = picture.size_within(round(CLIP_WIDTH * picture.size[0] / max(picture.size)))
        colour = [_shrink(plane, width // 2, height // 2) for plane in (picture.u, picture.v)]
        planes = cv2.vconcat([_shrink(picture.y, width, height), cv2.hconcat(colour)])
        jpeg = cv2.imencode(".jpg", planes, _JPEG)[1]
        return cls(frame.time_s, jpeg, picture.full_range, width / picture.size[0])

    def bgr(self) -> Image:
        planes = cv2.imdecode(self.jpeg, cv2.IMREAD_GRAYSCALE)
        assert planes is not None
        height = len(planes) * 2 // 3
        u, v = np.hsplit(planes[height:], 2)
        if self.full_range:
            return Picture(planes[:height], u, v, full_range=True).bgr()
        packed = np.concatenate([planes[:height].ravel(), u.ravel(), v.ravel()])
        return cv2.cvtColor(packed.reshape(planes.shape), cv2.COLOR_YUV2BGR_I420)


def _shrink(plane: Image, width: int, height: int) -> Image:
    if plane.shape[1] <= 2 * width:
        return cv2.resize(plane, (width, height))
    return resample(plane, (0, 0, plane.shape[1], plane.shape[0]), (width, height), 0)


class ClipMaker:
    """When it falls behind, a live camera's clips are dropped and counted; a file's are awaited."""

    def __init__(self, store: ClipStore, *, live: bool) -> None:
        self.dropped = 0
        self._store, self._live = store, live
        self._shots: deque[_Shot] = deque(maxlen=LONGEST_CLIP_S * CLIP_FPS)
        self._orders: queue.Queue[tuple[str, FinishedPass, list[_Shot]]]
        self._orders = queue.Queue(_WAITING_CLIPS)
        threading.Thread(target=self._work, name="clips", daemon=True).start()

    def see(self, frame: Frame) -> None:
        """Call it for each frame in which a cow is tracked."""
        if not self._shots or frame.time_s - self._shots[-1].time_s >= 1 / CLIP_FPS:
            self._shots.append(_Shot.of(frame))

    def forget(self) -> None:
        """Drops the saved frames. Call it once no cow is tracked and each clip is ordered."""
        self._shots.clear()

    def order(self, name: str, finished: FinishedPass) -> bool:
        """Queues her clip to be encoded. Returns False if there will be none."""
        shots = [shot for shot in self._shots if finished.start_s <= shot.time_s <= finished.end_s]
        if len(shots) < 2:
            return False
        if not self._store.has_room() or (self._live and self._orders.full()):
            self.dropped += 1
            return False
        self._orders.put((name, finished, shots))
        return True

    def wait(self) -> None:
        self._orders.join()

    def _work(self) -> None:
        while True:
            try:
                self._write(*self._orders.get())
            except Exception:
                log.exception("a clip could not be saved")
                self.dropped += 1
            self._orders.task_done()

    def _write(self, name: str, finished: FinishedPass, shots: Sequence[_Shot]) -> None:
        from hoofwatch.pipeline.overlay import draw_cow  # here, to keep numba out of the parent

        times_s = np.array([tracked.time_s for tracked in finished.frames])
        fps = (len(shots) - 1) / (shots[-1].time_s - shots[0].time_s)
        with self._store.media.writing(name) as path, VideoWriter(path, fps, crf=26) as writer:
            for shot in shots:
                bgr, gaps_s = shot.bgr(), np.abs(times_s - shot.time_s)
                if gaps_s.size and gaps_s.min() <= _NEAREST_OUTLINE_S:
                    draw_cow(bgr, finished.frames[int(gaps_s.argmin())], shot.scale)
                writer.write(bgr, shot.time_s - shots[0].time_s)
