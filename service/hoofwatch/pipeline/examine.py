"""Measures and dates video files, so that a recorder's consecutive ones can be put in order."""

import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime, tzinfo
from pathlib import Path

from hoofwatch.capture.dating import Clues, Start, start_of
from hoofwatch.capture.files import VIDEO_ENDINGS
from hoofwatch.capture.joining import Stream, VideoFile, date_by_neighbours, streams_of
from hoofwatch.capture.runs import Span, runs_of
from hoofwatch.capture.video import survey
from hoofwatch.errors import InputError
from hoofwatch.pipeline.children import Send


@dataclass(frozen=True)
class Unexamined:
    path: Path
    clues: Clues
    start: Start | None = None  # if it is settled already


@dataclass(frozen=True)
class ExamineJob:
    files: Sequence[Unexamined]
    zone: tzinfo
    now: datetime


def examine_in_child(job: ExamineJob, send: Send, _: threading.Event) -> None:
    send("ready")
    send(examine(job))


def examine(job: ExamineJob) -> list[VideoFile]:
    """In the order given. A file that cannot be read has no survey."""
    files = []
    for one in job.files:
        found, clues = None, one.clues
        with suppress(InputError):
            found = survey(one.path)
            clues = replace(clues, made_at=found.facts.made_at, length_s=found.length_s)
        start = one.start or start_of(clues, job.zone, job.now)
        files.append(VideoFile(one.path, clues.name, found, start))
    by_name = {file.name: file for file in files}
    starts = date_by_neighbours(by_name, {one.clues.name for one in job.files if one.start})
    return [
        replace(file, start=starts.get(file.name, file.start))
        if by_name[file.name] is file
        else file
        for file in files
    ]


def streams_among(paths: Sequence[Path]) -> list[Stream]:
    """Every path is in one stream, and the streams are in the order of the paths."""
    videos = [path for path in dict.fromkeys(paths) if path.suffix.lower() in VIDEO_ENDINGS]
    clued = []
    for path in videos if len(videos) > 1 else ():
        with suppress(OSError):
            modified_at = datetime.fromtimestamp(path.stat().st_mtime, UTC)
            clued.append(Unexamined(path, Clues(str(path), modified_at=modified_at)))
    # Only the times between files matter here, so any zone will do.
    examined = examine(ExamineJob(clued, UTC, datetime.now(UTC)))
    spans = {
        Span(file.start.at.timestamp(), file.survey.length_s, file.name): file
        for file in examined
        if file.start and file.survey
    }
    runs = ([spans[span] for span in run] for run in runs_of(spans, lambda span: span))
    joined = [stream for run in runs for stream in streams_of(run) if len(stream.parts) > 1]
    stream_of = {part.file.path: stream for stream in joined for part in stream.parts}
    streams = (stream_of.get(path) or streams_of([VideoFile(path, str(path))])[0] for path in paths)
    return list({id(stream): stream for stream in streams}.values())
