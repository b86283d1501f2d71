"""The one driver from frames to passes, for `analyse`, recordings and cameras alike."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from hoofwatch.capture.frame import Frame
from hoofwatch.errors import InputError
from hoofwatch.pipeline.clips import ClipMaker, ClipStore
from hoofwatch.pipeline.finished import FinishedPass
from hoofwatch.pipeline.status import ViewSample
from hoofwatch.pipeline.view_check import view_sample_of
from hoofwatch.pipeline.vision import Lane, MakeTracker, Tracker
from hoofwatch.settings import GIGABYTE, Settings
from hoofwatch.store.media import Media, clip_name

NameOf = Callable[[FinishedPass], str | None]
"""Gives a pass its id, or None to drop it."""


@dataclass(frozen=True)
class Watch:
    """How to watch one camera or video: the tracker, the lane, and where clips are kept."""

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

    def new_tracker(self) -> Tracker:
        return self.make_tracker(self.models_dir, self.lane)


def shifted(finished: FinishedPass, start_s: float, first_index: int) -> FinishedPass:
    """With its times and frame numbers counted from a later frame of the stream."""
    frames = tuple(
        replace(frame, index=frame.index - first_index, time_s=frame.time_s - start_s)
        for frame in finished.frames
    )
    return replace(
        finished, start_s=finished.start_s - start_s, end_s=finished.end_s - start_s, frames=frames
    )


@dataclass(frozen=True)
class Found:
    """A finished pass, with the id and the clip that it will be stored with."""

    pass_id: str
    finished: FinishedPass
    clip: str | None
    view_sample: ViewSample

    def without_frames(self) -> "Found":
        """Small enough to send to another process: her outlines are most of its size."""
        return replace(self, finished=replace(self.finished, frames=()))


class Watcher:
    """Call `run` for a whole video. A live camera calls `see` and `end` between other duties."""

    def __init__(self, watch: Watch, name_of: NameOf = lambda _: "", *, live: bool = False) -> None:
        self._new_tracker, self._name_of = watch.new_tracker, name_of
        self.tracker = self._new_tracker()
        self.clips = watch.clips and ClipMaker(watch.clips, live=live)
        self._size: tuple[int, int] | None = None

    @property
    def busy(self) -> bool:
        """Whether a cow is being followed, so that every frame is needed."""
        return self.tracker.busy

    def run(self, frames: Iterable[Frame]) -> Iterator[Found]:
        """Every pass. If the frames end in an error, the passes before it still come first."""
        try:
            for frame in frames:
                yield from self.see(frame)
        except InputError:
            yield from self.end()
            raise
        yield from self.end()

    def see(self, frame: Frame) -> list[Found]:
        """The passes that end with this frame."""
        # Tracks are in pixels, so none can outlive a change of size.
        ended = self.end() if self._size != frame.picture.size else []
        self._size = frame.picture.size
        passes = self.tracker.feed(frame)
        if self.clips and self.tracker.busy:
            self.clips.see(frame)
        return ended + self._name(passes)

    def end(self) -> list[Found]:
        """The passes of the cows still in view. Later frames may start their clock again."""
        if self._size is None:
            return []
        passes = self.tracker.finish()
        self.tracker, self._size = self._new_tracker(), None
        return self._name(passes)

    def _name(self, passes: list[FinishedPass]) -> list[Found]:
        found = []
        for finished in passes:
            if (pass_id := self._name_of(finished)) is None:
                continue
            clip = clip_name(pass_id)
            made = self.clips and self.clips.order(clip, finished)
            found.append(Found(pass_id, finished, clip if made else None, view_sample_of(finished)))
        if self.clips and not self.tracker.busy:
            self.clips.forget()
        return found
