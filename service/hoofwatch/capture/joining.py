"""Reads a recorder's consecutive files as one stream, so that no cow is cut in two."""

from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from datetime import timedelta
from itertools import pairwise
from pathlib import Path

import numpy as np

from hoofwatch.arrays import Floats
from hoofwatch.capture.dating import Start
from hoofwatch.capture.frame import Frame
from hoofwatch.capture.gate import Wanted, cells_of
from hoofwatch.capture.runs import in_number_order, is_next
from hoofwatch.capture.video import Survey, read_frames
from hoofwatch.errors import InputError

_CLOCK_ERROR_S = 2.5  # names and modification times are only so exact
_SEAMLESS_S = 0.15  # a smaller gap cannot be told from none by the pictures
_LONGEST_LOSS_S = 0.5  # of video, between two files; the tracker would lose a cow over more
_NOISE_LEVELS = 4
_LEAST_CHANGE = 0.05  # in mean grey levels beyond the noise: about a hoof's worth


@dataclass(frozen=True)
class VideoFile:
    path: Path
    name: str  # for errors
    survey: Survey | None = None  # None if it cannot be read, or need not be joined
    start: Start | None = None


@dataclass
class Part:
    file: VideoFile
    offset_s: float  # of its first frame, in the stream
    first_index: int = 0  # known once the stream has reached it
    fault: str | None = None  # why it could not be read to its end

    @property
    def end_s(self) -> float:
        return self.offset_s + (self.file.survey.length_s if self.file.survey else np.inf)


@dataclass(frozen=True)
class Stream:
    parts: list[Part]

    def part_at(self, time_s: float) -> Part:
        return next((p for p in reversed(self.parts) if p.offset_s <= time_s), self.parts[0])

    def frames(self, wanted: Wanted, from_s: float = 0) -> Iterator[Frame]:
        """A part that breaks off gets its `fault`, and the stream goes on with the next."""
        index, time_s = -1, -np.inf
        for part in (part for part in self.parts if part.end_s > from_s):
            part.first_index, file = index + 1, part.file
            try:
                for frame in read_frames(file.path, file.name, wanted, from_s - part.offset_s):
                    if part.offset_s + frame.time_s > time_s + 1e-4:  # files may overlap
                        index, time_s = part.first_index + frame.index, part.offset_s + frame.time_s
                        yield replace(frame, index=index, time_s=time_s)
            except InputError as error:
                part.fault = str(error)


def streams_of(run: Sequence[VideoFile]) -> list[Stream]:
    """Splits a run wherever a file does not in fact go on from the one before."""
    streams = [Stream([Part(run[0], 0.0)])]
    for before, after in pairwise(run):
        parts, seam_s = streams[-1].parts, _seam_s(before, after)
        if seam_s is None:
            streams.append(Stream([Part(after, 0.0)]))
        else:
            parts.append(Part(after, parts[-1].offset_s + seam_s))
    return streams


def date_by_neighbours(files: Mapping[str, VideoFile], settled: set[str]) -> dict[str, Start]:
    """New starts for numbered files whose own times say only when they were copied or exported.

    `files` are by their paths. The times of those in `settled` are kept.
    """
    chains: list[list[tuple[str, float]]] = []  # each path, and its time from the first
    for name in sorted(files, key=in_number_order):
        last, at_s = chains[-1][-1] if chains else ("", 0.0)
        seam_s = _unclocked_seam_s(files[last], files[name]) if is_next(last, name) else None
        if seam_s is None:
            chains.append([(name, 0.0)])
        else:
            chains[-1].append((name, at_s + seam_s))
    starts = {}
    for chain in chains:
        first = files[chain[0][0]].start
        # A modification time marks the end, so the last file's is the nearest to the truth.
        usual = chain[-1] if first and first.source == "modified" else chain[0]
        anchor, anchor_s = next((link for link in chain if link[0] in settled), usual)
        for name, at_s in chain:
            if (start := files[anchor].start) and name != anchor and name not in settled:
                at = start.at + timedelta(seconds=at_s - anchor_s)
                starts[name] = Start(at, "adjoining_file")
    return starts


def _clock_s(before: VideoFile, after: VideoFile) -> float | None:
    return (
        (after.start.at - before.start.at).total_seconds() if before.start and after.start else None
    )


def _unclocked_seam_s(before: VideoFile, after: VideoFile) -> float | None:
    """Where their times do not already join them, and are not to be trusted."""
    clock_s = _clock_s(before, after)
    if not (before.survey and after.survey and before.start and after.start) or clock_s is None:
        return None
    copied = "modified" in (before.start.source, after.start.source)
    exported = clock_s == 0 or "adjoining_file" in (before.start.source, after.start.source)
    if not (copied or exported) or abs(clock_s - before.survey.length_s) <= min(
        _CLOCK_ERROR_S, before.survey.length_s / 2
    ):
        return None
    by_stamps = _seam_by_stamps_s(before.survey, after.survey)
    return by_stamps or _seam_by_pictures_s(before, after, _SEAMLESS_S, must_move=True)


def _seam_s(before: VideoFile, after: VideoFile) -> float | None:
    """The time in `before` at which `after` begins, if it goes on from there."""
    clock_s = _clock_s(before, after)
    if not (before.survey and after.survey) or clock_s is None:
        return None
    if by_stamps := _seam_by_stamps_s(before.survey, after.survey):
        return by_stamps
    # An export may open on a key frame that the file before it also holds.
    shared_s = before.survey.last_keys_s.get(after.survey.opening)
    gap_s = clock_s - before.survey.length_s
    if shared_s and gap_s < 0.5 and abs(shared_s - clock_s) < 1.5:
        return shared_s
    longest_loss_s = _LONGEST_LOSS_S if abs(gap_s) <= _CLOCK_ERROR_S else _SEAMLESS_S
    # Any two films of one empty lane look joined, and files that were copied together look timely.
    copied = all(file.start and file.start.source == "modified" for file in (before, after))
    must_move = copied and not is_next(before.name, after.name)
    return _seam_by_pictures_s(before, after, longest_loss_s, must_move=must_move)


def _seam_by_stamps_s(before: Survey, after: Survey) -> float | None:
    if before.stamps_s and after.stamps_s and 0 < after.stamps_s[0] - before.stamps_s[1] <= 1:
        return before.length_s - 1 / before.facts.fps + after.stamps_s[0] - before.stamps_s[1]
    return None


def _seam_by_pictures_s(
    before: VideoFile, after: VideoFile, longest_loss_s: float, *, must_move: bool
) -> float | None:
    """The seam is as long as the picture took to change as much, just before it."""
    assert before.survey
    length_s = before.survey.length_s
    tail: deque[tuple[float, Floats]] = deque(maxlen=100)
    first = None
    with suppress(InputError):
        from_s = length_s - _LONGEST_LOSS_S - 0.1
        frames = read_frames(before.path, from_s=from_s)
        tail.extend((one.time_s, cells_of(one.picture)) for one in frames if one.time_s >= from_s)
    with suppress(InputError), closing(read_frames(after.path)) as frames:
        first = cells_of(next(frames).picture)
    if first is None or not tail:
        return None
    last_s, last = tail[-1]
    if must_move and _change(tail[0][1], last) < 2 * _LEAST_CHANGE:
        return None
    across = _change(last, first) - _LEAST_CHANGE
    lost_s = next((last_s - t for t, cells in reversed(tail) if _change(cells, last) >= across), 9)
    if lost_s > longest_loss_s:
        return None
    return length_s if lost_s <= _SEAMLESS_S else last_s + lost_s


def _change(before: Floats, after: Floats) -> float:
    return float(np.maximum(np.abs(after - before) - _NOISE_LEVELS, 0).mean())
