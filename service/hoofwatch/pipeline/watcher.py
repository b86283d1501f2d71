"""What camera and recording processes both do with a frame: track, keep a clip, hand on passes."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from hoofwatch.capture.frame import Frame
from hoofwatch.pipeline.clips import ClipMaker, ClipStore
from hoofwatch.pipeline.finished import FinishedPass
from hoofwatch.pipeline.status import ViewSample
from hoofwatch.pipeline.view_check import view_sample_of
from hoofwatch.pipeline.vision import Lane, MakeTracker
from hoofwatch.settings import GIGABYTE, Settings
from hoofwatch.store.media import Media, clip_name


@dataclass(frozen=True)
class Watch:
    """How to watch one source."""

    make_tracker: MakeTracker
    models_dir: Path | None = None
    lane: Lane | None = None
    clips: ClipStore | None = None

    @classmethod
    def of(
        cls, settings: Settings, media: Media, make_tracker: MakeTracker, lane: Lane | None
    ) -> "Watch":
        clips = ClipStore(media, settings.min_free_gb * GIGABYTE)
        return cls(
            make_tracker, settings.models_dir, lane, clips if settings.evidence_clips else None
        )


@dataclass(frozen=True)
class Found:
    pass_id: str
    finished: FinishedPass  # without its frames
    clip: str | None
    view_sample: ViewSample


class Watcher:
    def __init__(self, watch: Watch, next_id: Callable[[], str], *, live: bool) -> None:
        self._watch, self._next_id = watch, next_id
        self.tracker = watch.make_tracker(watch.models_dir, watch.lane)
        self.clips = watch.clips and ClipMaker(watch.clips, live=live)
        self._size: tuple[int, int] | None = None

    def see(self, frame: Frame) -> list[Found]:
        # Tracks are in pixels, so none can outlive a change of size.
        found = self.end() if self._size not in (None, frame.picture.size) else []
        self._size = frame.picture.size
        passes = self.tracker.feed(frame)
        if self.clips and self.tracker.busy:
            self.clips.see(frame)
        return found + self._hand_on(passes)

    def end(self) -> list[Found]:
        """The passes under way when the frames break off. Later frames may start a new clock."""
        if self._size is None:
            return []
        passes = self.tracker.finish()
        self.tracker = self._watch.make_tracker(self._watch.models_dir, self._watch.lane)
        self._size = None
        return self._hand_on(passes)

    def _hand_on(self, passes: list[FinishedPass]) -> list[Found]:
        found = []
        for finished in passes:
            pass_id = self._next_id()
            clip = clip_name(pass_id)
            coming = self.clips and self.clips.order(clip, finished)
            light = replace(finished, frames=())
            found.append(Found(pass_id, light, clip if coming else None, view_sample_of(finished)))
        if self.clips and not self.tracker.busy:
            self.clips.forget()
        return found
