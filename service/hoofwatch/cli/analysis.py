"""Runs `analyse` over its files, one to a core, and prints what it finds in their order."""

import json
import os
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from queue import SimpleQueue
from threading import Event

from rich.console import Console
from rich.markup import escape
from rich.progress import Progress
from rich.table import Column, Table
from rich.text import Text

from hoofwatch.capture.frame import Frame
from hoofwatch.capture.still import is_still, read_still
from hoofwatch.capture.video import probe, read_frames
from hoofwatch.errors import InputError
from hoofwatch.gait.report import as_fields, as_sentence
from hoofwatch.pipeline.finished import FinishedPass
from hoofwatch.pipeline.models import Models
from hoofwatch.pipeline.overlay_files import write_still_overlay, write_video_overlay
from hoofwatch.pipeline.tracker import Pipeline, find_passes


@dataclass(frozen=True)
class Request:
    as_json: bool
    outlines: bool
    overlay: Path | None
    models: Path | None
    seed: int


def analyse_files(files: Sequence[Path], request: Request) -> bool:
    """Returns whether every file was read to its end. A bad file does not stop the others."""
    overlays = _overlay_paths(files, request.overlay)
    console = Console(stderr=True)
    progress = Progress(
        console=console,
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
        disable=not console.is_terminal,
    )
    table = Table(Column("File", overflow="fold"), "From", "To", "Towards", "Gait", box=None)
    analyst, all_read = _Analyst(request, progress), True
    with progress, ThreadPoolExecutor(os.cpu_count()) as pool:
        try:
            results: list[SimpleQueue[list[str] | None]] = [SimpleQueue() for _ in files]
            jobs = [
                pool.submit(analyst.run, *job) for job in zip(files, overlays, results, strict=True)
            ]
            for job, rows in zip(jobs, results, strict=True):
                for row in iter(rows.get, None):
                    print(*row, flush=True) if request.as_json else table.add_row(*map(Text, row))
                try:
                    job.result()
                except InputError as error:
                    print(f"hoofwatch: {error}", file=sys.stderr)
                    all_read = False
        finally:
            analyst.stopping.set()
    if not request.as_json and (table.rows or all_read):
        Console().print(table if table.rows else "No cows found.")
    return all_read


class _Analyst:
    def __init__(self, request: Request, progress: Progress) -> None:
        self._request, self._progress = request, progress
        self._models = Models.load(request.models)
        self.stopping = Event()

    def run(self, path: Path, overlay: Path | None, rows: SimpleQueue[list[str] | None]) -> None:
        try:
            for finished, stretch in self._passes(path, overlay):
                rows.put(self._row(path, finished, stretch))
        finally:
            rows.put(None)

    def _passes(self, path: Path, overlay: Path | None) -> Iterator[tuple[FinishedPass, float]]:
        models, seed = self._models, self._request.seed
        if is_still(path):
            bgr = read_still(path)
            passes = Pipeline(models, seed=seed).still(bgr)
            yield from ((finished, 1.0) for finished in passes)
            if overlay:
                write_still_overlay(bgr, passes, overlay)
            return
        facts, passes = probe(path), []
        try:
            for finished in find_passes(models, self._frames(path, facts.frames), seed=seed):
                passes += [finished] if overlay else []
                yield finished, facts.stretch
        finally:
            if overlay and not self.stopping.is_set():
                write_video_overlay(self._frames(path, facts.frames), facts.fps, passes, overlay)

    def _frames(self, path: Path, count: int | None) -> Iterator[Frame]:
        task = self._progress.add_task(escape(path.name), total=count)
        try:
            for frame in read_frames(path):
                if self.stopping.is_set():
                    return
                self._progress.advance(task)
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


def _overlay_paths(files: Sequence[Path], out: Path | None) -> Sequence[Path | None]:
    if out is None:
        return [None] * len(files)
    paths = [out]
    if len(files) > 1 or out.is_dir():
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
