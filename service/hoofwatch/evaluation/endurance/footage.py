"""Simulated videos for the trials, which cameras play in a loop."""

import struct
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import av
import numpy as np

from hoofwatch.arrays import Image
from hoofwatch.capture.video import probe, read_frames
from hoofwatch.resources import SHIPPED_MODELS
from hoofwatch.shape.model import ShapeModel
from hoofwatch.simulation.gaits import draw_walk
from hoofwatch.simulation.lane import Scene
from hoofwatch.simulation.recording import record
from hoofwatch.simulation.traffic import Entry, single_file
from hoofwatch.simulation.walkers import Walker

HD, SMALL = (1280, 720), (640, 360)


@dataclass(frozen=True)
class Film:
    path: Path
    fps: float
    duration_s: float
    exits_s: list[float]  # when the last of each cow leaves the picture
    busy_share: float  # of the time, with some of a cow in the picture


def film_lane(
    folder: Path,
    size: tuple[int, int],
    *,
    cows: int = 1,
    mobility: int = 0,
    idle_s: float = 0,
    seed: int = 0,
) -> Film:
    """Cows in single file, after `idle_s` of empty lane. The seed chooses their coats."""
    rng, scene = np.random.default_rng(seed), Scene(size=size)
    gaits = rng.spawn(cows)  # so that a cow keeps her coat and build whatever her mobility
    entries = [Entry("walk", draw_walk(SHIPPED_MODELS, mobility, 7.0, gait)) for gait in gaits]
    walkers = [
        replace(walker, start_s=walker.start_s + idle_s)
        for walker in single_file(entries, ShapeModel.load(SHIPPED_MODELS), scene, rng)
    ]
    path = folder / f"lane-{size[1]}-{cows}-{mobility}-{idle_s:g}-{seed}.mp4"
    record(scene, walkers, path)
    duration_s = (probe(path).frames or 0) / scene.fps
    spans = [_in_picture_s(walker, scene) for walker in walkers]
    busy_s = sum(left - came for came, left in spans)
    return Film(path, scene.fps, duration_s, [left for _, left in spans], busy_s / duration_s)


def _in_picture_s(walker: Walker, scene: Scene) -> tuple[float, float]:
    times_s = np.arange(walker.start_s, walker.end_s, 1 / scene.fps)
    shown = [t for t in times_s if np.abs(walker.shape_at(t)[:, 0]).min() < scene.width / 2]
    return float(shown[0]), float(shown[-1])


def photo_from(film: Film) -> Image:
    """Its middle frame, which shows a lone cow whole."""
    middle = round(film.duration_s * film.fps / 2)
    return next(islice(read_frames(film.path), middle, None)).picture.bgr()


def variant(video: Path, number: int) -> bytes:
    """The same MP4 with a numbered empty box at its end, so that it is a new recording."""
    return video.read_bytes() + struct.pack(">I4sI", 12, b"free", number)


def repeated(film: Film, times: int) -> Path:
    path = film.path.with_stem(f"{film.path.stem}-x{times}")
    with av.open(film.path) as source, av.open(path, "w") as output:
        original = source.streams.video[0]
        stream = output.add_stream_from_template(original, opaque=True)
        for loop in range(times):
            source.seek(0)
            for packet in source.demux(original):
                if packet.pts is not None and packet.dts is not None:
                    ticks = round(loop * film.duration_s / packet.time_base)
                    packet.pts, packet.dts = packet.pts + ticks, packet.dts + ticks
                    packet.stream = stream
                    output.mux(packet)
    return path
