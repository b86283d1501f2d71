"""A recording's process: reads a run of files as one stream, and sends each new pass in it.

Files beside the new ones may have been analysed before, when a cow's walk seemed to begin or end at
the cut. Enough of them is read again to see her whole, and her whole pass replaces the pieces.
"""

import hashlib
import os
import threading
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from hoofwatch.capture.dating import Start
from hoofwatch.capture.frame import Frame
from hoofwatch.capture.joining import Part, Stream, VideoFile, streams_of
from hoofwatch.capture.video import survey
from hoofwatch.errors import InputError
from hoofwatch.pipeline.children import Send
from hoofwatch.pipeline.finished import FinishedPass
from hoofwatch.pipeline.watcher import Found, Watch, Watcher, shifted

_PROGRESS_EVERY_S = 0.5
_NICENESS = 5  # below the cameras: a file can wait, and a live frame cannot
_NEAR_S = 1.0  # two passes that begin or end this close together are one cow's
_SAME_S = 0.3  # at each end; a pass that is no longer than this beyond a stored one adds nothing
_RUN_UP_S = 4.0  # before and after a pass, for the tracker to find her and to lose her


@dataclass(frozen=True)
class StoredPass:
    pass_id: str
    start_s: float
    end_s: float


@dataclass(frozen=True)
class Piece:
    recording_id: str
    path: Path
    name: str
    start: Start | None
    stored: Sequence[StoredPass]
    due_from_s: float | None  # where its analysis starts; None if it is only a neighbour


@dataclass(frozen=True)
class ReplayJob:
    pieces: Sequence[Piece]  # in order, with the due ones together
    watch: Watch
    more_has_come: bool = False  # the folder has later files, which have yet to be taken
    is_fresh: bool = False  # the last piece has only just been filmed


@dataclass(frozen=True)
class Progress:
    recording_id: str
    share: float


@dataclass(frozen=True)
class Placed:
    recording_id: str  # in which she began, and from whose start her times run
    found: Found
    replaces: tuple[str, ...]


@dataclass(frozen=True)
class Ended:
    faults: dict[str, str]  # of the files, by recording
    unfinished_from_s: float | None = None  # in the last piece: these cows wait for the next file


def replay(job: ReplayJob, send: Send, _: threading.Event) -> None:
    os.nice(_NICENESS)
    job.watch.new_tracker()  # so that a fault of the models is not blamed on a file
    pieces = {piece.path: piece for piece in job.pieces}
    due = [piece for piece in job.pieces if piece.due_from_s is not None]
    files = []
    for piece in job.pieces:
        send(Progress((piece if piece in due else due[0]).recording_id, 0.0))
        files.append(VideoFile(piece.path, piece.name, None, piece.start))
        with suppress(InputError):  # reading its frames will fail in the same way
            files[-1] = replace(files[-1], survey=survey(piece.path))
    faults, unfinished_from_s = dict[str, str](), None
    for stream in streams_of(files):
        if own := [part for part in stream.parts if pieces[part.file.path] in due]:
            goes_on = job.more_has_come or (job.is_fresh and len(stream.parts) > 1)
            reading = _Reading(stream, pieces, own, goes_on and own[-1].file is files[-1])
            reading.run(job.watch, send)
            faults |= {pieces[p.file.path].recording_id: p.fault for p in own if p.fault}
            unfinished_from_s = reading.unfinished_from_s
    send(Ended(faults, unfinished_from_s))


class _Reading:
    """All its times are the stream's."""

    def __init__(
        self, stream: Stream, pieces: dict[Path, Piece], own: list[Part], goes_on: bool
    ) -> None:
        self._stream, self._pieces, self._own, self._goes_on = stream, pieces, own, goes_on
        self._stored = [
            StoredPass(one.pass_id, part.offset_s + one.start_s, part.offset_s + one.end_s)
            for part in stream.parts
            for one in pieces[part.file.path].stored
        ]
        resume_s = pieces[own[0].file.path].due_from_s or 0
        self._from_s = own[0].offset_s + resume_s - _NEAR_S
        self._until_s = own[-1].end_s + _NEAR_S
        self._ended = False
        self._named: Counter[str] = Counter()
        self._replaced: dict[str, tuple[str, ...]] = {}
        self.unfinished_from_s: float | None = None

    def run(self, watch: Watch, send: Send) -> None:
        watcher = Watcher(watch, self._name)
        for found in watcher.run(self._frames(watcher, send)):
            part, light = self._stream.part_at(found.finished.start_s), found.without_frames()
            placed = replace(light, finished=shifted(light.finished, part.offset_s, 0))
            send(Placed(self._id_of(part), placed, self._replaced.pop(found.pass_id)))
        if watcher.clips:
            watcher.clips.wait()

    def _id_of(self, part: Part) -> str:
        return self._pieces[part.file.path].recording_id

    def _is_due(self, walk: StoredPass | FinishedPass) -> bool:
        return walk.end_s >= self._from_s and walk.start_s <= self._until_s

    def _frames(self, watcher: Watcher, send: Send) -> Iterator[Frame]:
        cut = [one for one in self._stored if self._is_due(one)]
        from_s = min([self._from_s, *(one.start_s for one in cut)]) - _RUN_UP_S
        until_s = max([self._until_s, *(one.end_s for one in cut)]) + _RUN_UP_S
        told_at, told_of = 0.0, None
        for frame in self._stream.frames(lambda: watcher.busy, from_s):
            if frame.time_s > until_s:
                return
            part = Stream(self._own).part_at(frame.time_s)
            if part is not told_of or time.monotonic() - told_at > _PROGRESS_EVERY_S:
                share = (frame.time_s - part.offset_s) / (part.end_s - part.offset_s)
                send(Progress(self._id_of(part), min(max(share, 0), 0.99)))
                told_at, told_of = time.monotonic(), part
            yield frame
        self._ended = True

    def _name(self, finished: FinishedPass) -> str | None:
        """The same walk always gets the same id. None if it is not to be stored now."""
        if not self._is_due(finished):
            return None
        if self._ended and self._goes_on:
            start_s = finished.start_s - self._own[-1].offset_s
            self.unfinished_from_s = min(start_s, self.unfinished_from_s or start_s)
            return None
        if holders := [one for one in self._stored if _is_piece_of(finished, one)]:
            self._stored.remove(min(holders, key=lambda one: one.end_s - one.start_s))
            return None
        stubs = [one for one in self._stored if _is_piece_of(one, finished, self._cuts_s())]
        self._stored = [one for one in self._stored if one not in stubs]
        part = self._stream.part_at(finished.start_s)
        times = (f"{time_s - part.offset_s:.2f}" for time_s in (finished.start_s, finished.end_s))
        mark = "/".join([self._id_of(part), *times])
        self._named[mark] += 1
        pass_id = hashlib.sha256(f"{mark}/{self._named[mark]}".encode()).hexdigest()[:24]
        self._replaced[pass_id] = tuple(one.pass_id for one in stubs)
        return pass_id

    def _cuts_s(self) -> list[float]:
        return [part.offset_s for part in self._stream.parts[1:]]


def _is_piece_of(
    piece: StoredPass | FinishedPass, whole: StoredPass | FinishedPass, cuts_s: Sequence[float] = ()
) -> bool:
    """Whether it lies within the other, and shares an end with it or begins at a cut."""
    late_s, early_s = piece.start_s - whole.start_s, whole.end_s - piece.end_s
    at_a_cut = any(0 <= piece.start_s - cut_s < _NEAR_S for cut_s in cuts_s)
    return min(late_s, early_s) > -_SAME_S and (min(late_s, early_s) < _NEAR_S or at_a_cut)
