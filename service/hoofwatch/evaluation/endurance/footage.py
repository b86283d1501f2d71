"""Simulated videos for the trials, which cameras play in a loop."""

import struct
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import av
import cv2
import numpy as np

from hoofwatch.arrays import Image
from hoofwatch.capture.encode import VideoWriter
from hoofwatch.capture.video import probe, read_frames
from hoofwatch.resources import SHIPPED_MODELS
from hoofwatch.shape.model import ShapeModel
from hoofwatch.simulation.gaits import draw_walk
from hoofwatch.simulation.lane import Camera, Scene
from hoofwatch.simulation.recording import record
from hoofwatch.simulation.traffic import Entry, single_file
from hoofwatch.simulation.walkers import Walker
from hoofwatch.store.durable import replacing

HD, SMALL = (1280, 720), (640, 360)
_BIT_RATES = {360: 800_000, 720: 2_000_000, 1080: 4_000_000, 2160: 8_000_000}  # by height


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
    as_camera: bool = False,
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
    if as_camera:
        film_as_camera(path, scene, walkers, max([idle_s, *(one.end_s + 1 for one in walkers)]))
    else:
        record(scene, walkers, path)
    duration_s = (probe(path).frames or 0) / scene.fps
    spans = [_in_picture_s(walker, scene) for walker in walkers]
    busy_s = sum(left - came for came, left in spans)
    return Film(path, scene.fps, duration_s, [left for _, left in spans], busy_s / duration_s)


def film_as_camera(
    path: Path, scene: Scene, walkers: Sequence[Walker], seconds: float, codec: str = "libx264"
) -> Path:
    """With a camera's bit rate, key frames and sensor noise. A file that exists is kept."""
    if path.exists():
        return path
    cv2.setRNGSeed(scene.seed)
    # The simulator's own grain repeats, so an encoder could predict it; and its light is even.
    camera = Camera(replace(scene, noise=0))
    latecomer = Walker("", "", np.empty(0), 2 * seconds, np.empty(0))  # keeps the camera running
    shots = islice(camera.film([*walkers, latecomer]), round(seconds * scene.fps))
    grain = np.empty(scene.size[::-1], np.float32)
    sunward = np.linspace(0, 1, scene.size[0], dtype=np.float32)[:, None] ** 2
    path.parent.mkdir(parents=True, exist_ok=True)
    with (
        replacing(path) as partial,
        VideoWriter(partial, scene.fps, bit_rate=_BIT_RATES[scene.size[1]], codec=codec) as writer,
    ):
        for shot in shots:
            sun = 0.2 * np.sin(shot.frame.time_s / 3, dtype=np.float32) * scene.light_changes
            bgr = cv2.convertScaleAbs(shot.bgr * (1 + sun * sunward)) if sun else shot.bgr
            cv2.randn(grain, np.zeros(1), np.full(1, scene.noise))
            writer.write(cv2.add(bgr, cv2.merge([grain] * 3), dtype=cv2.CV_8U))
    return path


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
    _copy_packets(film.path, path, [(0, np.inf, loop * film.duration_s) for loop in range(times)])
    return path


def cut(
    video: Path, path: Path, from_s: float = 0, until_s: float = 1e9, shift_s: float = 0
) -> Path:
    """From the first key frame at `from_s` or later, to the first at `until_s` or later."""
    _copy_packets(video, path, [(from_s, until_s, shift_s)])
    return path


def _copy_packets(video: Path, path: Path, spans: Sequence[tuple[float, float, float]]) -> None:
    with av.open(video) as source, av.open(path, "w") as output:
        original = source.streams.video[0]
        stream = output.add_stream_from_template(original, opaque=True)
        for from_s, until_s, shift_s in spans:
            source.seek(0)
            taking = False
            for packet in source.demux(original):
                if packet.pts is None or packet.dts is None:
                    continue
                if packet.is_keyframe:
                    taking = from_s <= packet.pts * packet.time_base < until_s
                if taking:
                    ticks = round(shift_s / packet.time_base)
                    packet.pts, packet.dts = packet.pts + ticks, packet.dts + ticks
                    packet.stream = stream
                    output.mux(packet)
