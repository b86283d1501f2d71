"""Runs `analyse` over its files, a stream to each core, and prints what it finds in order."""

import json
import os
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path
from queue import SimpleQueue
from threading import Event

from rich.console import Console
from rich.markup import escape
from rich.progress import Progress
from rich.table import Column, Table
from rich.text import Text

from hoofwatch.capture.files import videos_in
from hoofwatch.capture.frame import Frame
from hoofwatch.capture.gate import always
from hoofwatch.capture.joining import Part, Stream
from hoofwatch.capture.runs import in_number_order
from hoofwatch.capture.still import is_still, read_still
from hoofwatch.capture.video import VideoFacts, probe
from hoofwatch.errors import InputError
from hoofwatch.gait.report import as_fields, as_sentence
from hoofwatch.pipeline.examine import streams_among
from hoofwatch.pipeline.finished import FinishedPass
from hoofwatch.pipeline.judging import straightened
from hoofwatch.pipeline.models import Models
from hoofwatch.pipeline.overlay_files import write_still_overlay, write_video_overlay
from hoofwatch.pipeline.tracker import Pipeline
from hoofwatch.pipeline.watcher import Watch, Watcher, shifted


@dataclass(frozen=True)
class Request:
    as_json: bool
    outlines: bool
    overlay: Path | None
    models: Path | None
    seed: int


def analyse_files(paths: Sequence[Path], request: Request) -> bool:
    """Returns whether every file was read to its end. A bad file does not stop the others."""
    faults: list[str] = []
    files = [file for path in paths for file in _files_in(path, faults)]
    overlays = dict(zip(files, _overlay_paths(files, paths, request.overlay), strict=True))
    for fault in faults:
        print(f"hoofwatch: {fault}", file=sys.stderr)
    console = Console(stderr=True)
    progress = Progress(
        console=console,
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
        disable=not console.is_terminal,
    )
    table = Table(Column("File", overflow="fold"), "From", "To", "Towards", "Gait", box=None)
    analyst, all_read = _Analyst(request, progress, overlays), not faults
    with progress, ThreadPoolExecutor(os.cpu_count()) as pool:
        try:
            jobs = [(stream, SimpleQueue[list[str] | None]()) for stream in streams_among(files)]
            futures = [pool.submit(analyst.run, *job) for job in jobs]
            for future, (stream, rows) in zip(futures, jobs, strict=True):
                for row in iter(rows.get, None):
                    print(*row, flush=True) if request.as_json else table.add_row(*map(Text, row))
                for message in filter(None, [*future.result(), *(p.fault for p in stream.parts)]):
                    print(f"hoofwatch: {message}", file=sys.stderr)
                all_read &= not any(part.fault for part in stream.parts)
        finally:
            analyst.stopping.set()
    if not request.as_json and (table.rows or all_read):
        Console().print(table if table.rows else "No cows found.")
    return all_read


def _files_in(path: Path, faults: list[str]) -> list[Path]:
    if not path.is_dir():
        return [path]
    videos = videos_in(path, lambda error: faults.append(f"{error.filename}: {error.strerror}"))
    files = sorted(
        (one for one in videos if not one.name.endswith(".overlay.mp4")),
        key=lambda one: in_number_order(str(one)),
    )
    faults += [] if files else [f"{path}: holds no video"]
    return files


class _Analyst:
    def __init__(
        self, request: Request, progress: Progress, overlays: Mapping[Path, Path | None]
    ) -> None:
        self._request, self._progress, self._overlays = request, progress, overlays
        models, drawn = Models.load(request.models), request.outlines or request.overlay
        self._models = models if drawn else models.with_plain_outlines()
        self.stopping = Event()

    def run(self, stream: Stream, rows: SimpleQueue[list[str] | None]) -> list[str]:
        """Returns warnings. A file that cannot be read gets its `fault`."""
        first, facts = stream.parts[0], None
        try:
            if is_still(first.file.path):
                passes: Iterable[FinishedPass] = self._in_photo(first.file.path)
            else:
                facts = probe(first.file.path)
                passes = self._in_video(stream, facts)
            for finished in passes:
                part = stream.part_at(finished.start_s)
                own = shifted(finished, part.offset_s, part.first_index)
                rows.put(self._row(part.file.path, own, facts.stretch if facts else 1.0))
        except InputError as error:
            first.fault = str(error)
        finally:
            rows.put(None)
        if facts and facts.fps_is_assumed:
            return [
                f"{first.file.name}: states no frame rate, so is timed at {facts.fps:g} a second"
            ]
        return []

    def _in_photo(self, path: Path) -> Iterator[FinishedPass]:
        bgr = read_still(path)
        passes = Pipeline(self._models, seed=self._request.seed).still(bgr)
        yield from passes
        if overlay := self._overlays[path]:
            write_still_overlay(bgr, passes, overlay)

    def _in_video(self, stream: Stream, facts: VideoFacts) -> Iterator[FinishedPass]:
        watcher = Watcher(Watch(lambda *_: Pipeline(self._models, seed=self._request.seed)))
        frames, passes = stream.frames(lambda: watcher.busy), []
        found = watcher.run(self._shown(frames, stream.parts[0], stream.parts[-1], facts))
        for finished in straightened(self._models.scorer, (one.finished for one in found)):
            passes += [finished] if self._request.overlay else []
            yield finished
        for part in stream.parts:
            if (overlay := self._overlays[part.file.path]) and not self.stopping.is_set():
                alone = replace(part, offset_s=0.0)
                frames = self._shown(Stream([alone]).frames(always), alone, alone, facts)
                own = [shifted(one, part.offset_s, part.first_index) for one in passes]
                write_video_overlay(frames, facts.fps, own, overlay)

    def _shown(
        self, frames: Iterator[Frame], first: Part, last: Part, facts: VideoFacts
    ) -> Iterator[Frame]:
        """The same frames, with a progress bar."""
        total_s = last.end_s if last.file.survey else facts.duration_s
        task = self._progress.add_task(escape(first.file.path.name), total=total_s)
        try:
            for frame in takewhile(lambda _: not self.stopping.is_set(), frames):
                self._progress.update(task, completed=frame.time_s)
                yield frame
        finally:
            self._progress.remove_task(task)

    def _row(self, path: Path, finished: FinishedPass, stretch: float) -> list[str]:
        if not self._request.as_json:
            times = (f"{seconds:.1f} s" for seconds in (finished.start_s, finished.end_s))
            return [str(path), *times, finished.direction, as_sentence(finished.gait)]
        fields = {
            "source": str(path),
            "start_s": round(finished.start_s, 3),
            "end_s": round(finished.end_s, 3),
            "direction": finished.direction,
            **as_fields(finished.gait),
            "model_version": finished.model_version,
        }
        if self._request.outlines:
            fields["frames"] = [frame.as_fields(stretch) for frame in finished.frames]
        return [json.dumps(fields)]


def _overlay_paths(
    files: Sequence[Path], given: Sequence[Path], out: Path | None
) -> Sequence[Path | None]:
    if out is None or not files:
        return [None] * len(files)
    paths = [out]
    if len(files) > 1 or out.is_dir() or given[0].is_dir():
        endings = (".overlay.jpg" if is_still(path) else ".overlay.mp4" for path in files)
        paths = [out / (path.stem + ending) for path, ending in zip(files, endings, strict=True)]
    taken = [path.resolve() for path in files]
    for path in paths:
        if path.resolve() in taken:
            raise InputError(f"{path}: the overlay would overwrite another file of this run")
        taken.append(path.resolve())
    try:
        paths[0].parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{paths[0].parent}: {error.strerror}") from None
    return paths
