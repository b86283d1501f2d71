"""A camera's latest picture, passed through the media folder so that any host can serve it.

It is written several times a second only while someone asks for it, to spare the disk.
"""

from __future__ import annotations

import contextlib
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from hoofwatch.store.media import Media

if TYPE_CHECKING:
    from hoofwatch.evidence.picture import Picture
    from hoofwatch.pipeline.vision import Tracker

PREVIEW_WIDTH = 960
_WATCHED_EVERY_S = 0.15
_UNWATCHED_EVERY_S = 60.0
_WATCHED_FOR_S = 5.0


@dataclass(frozen=True)
class Preview:
    media: Media
    camera_id: str

    def path(self, ending: str = "jpg") -> Path:
        return self.media.path(f"previews/{self.camera_id}.{ending}")

    def read(self) -> bytes | None:
        with contextlib.suppress(OSError):
            self.path("wanted").touch()
        try:
            return self.path().read_bytes()
        except FileNotFoundError:
            return None

    def wanted_mark(self) -> int | None:
        """Changes whenever someone reads the preview. Not a time: hosts' clocks may differ."""
        try:
            return self.path("wanted").stat().st_mtime_ns
        except OSError:
            return None

    def write(self, jpeg: bytes) -> None:
        with contextlib.suppress(OSError):  # a full disk must not stop the camera
            self.path().parent.mkdir(parents=True, exist_ok=True)
            self.path("new").write_bytes(jpeg)
            self.path("new").replace(self.path())

    def remove(self) -> None:
        for ending in ("jpg", "new", "wanted"):
            self.path(ending).unlink(missing_ok=True)


class PreviewWriter:
    def __init__(self, preview: Preview) -> None:
        self._preview = preview
        self._mark = preview.wanted_mark()
        self._looked_s = self._wanted_s = self._written_s = -float("inf")
        self.is_watched = False

    def look_for_viewers(self, now_s: float) -> None:
        if now_s - self._looked_s >= _WATCHED_EVERY_S:
            self._looked_s, mark = now_s, self._preview.wanted_mark()
            if mark != self._mark:
                self._mark, self._wanted_s = mark, now_s
            self.is_watched = now_s - self._wanted_s < _WATCHED_FOR_S

    def see(self, picture: Picture, tracker: Tracker, now_s: float) -> None:
        if now_s - self._written_s >= (_WATCHED_EVERY_S if self.is_watched else _UNWATCHED_EVERY_S):
            self._written_s = now_s
            self._preview.write(_draw(picture, tracker))


def _draw(picture: Picture, tracker: Tracker) -> bytes:
    from hoofwatch.capture.encode import as_jpeg
    from hoofwatch.pipeline.overlay import draw_outline

    size = picture.size_within(PREVIEW_WIDTH)
    bgr = picture.bgr(size)
    for polygons in tracker.outlines():
        draw_outline(bgr, polygons, size[0] / picture.size[0])
    return as_jpeg(bgr, quality=80)
