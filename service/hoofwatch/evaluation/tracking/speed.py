"""Time for each frame on one core: the product, decoding alone, and a pose network."""

import cProfile
import pstats
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from hoofwatch.capture.video import probe, read_frames
from hoofwatch.evaluation.endurance.footage import film_as_camera
from hoofwatch.evaluation.table import Table
from hoofwatch.evidence.network import open_session
from hoofwatch.pipeline.finished import FinishedPass
from hoofwatch.pipeline.models import Models
from hoofwatch.pipeline.tracker import Pipeline
from hoofwatch.pipeline.watcher import Watch, Watcher
from hoofwatch.resources import SHIPPED_MODELS
from hoofwatch.simulation.coats import draw_coat
from hoofwatch.simulation.gaits import draw_walk
from hoofwatch.simulation.lane import Scene
from hoofwatch.simulation.walkers import Walker, crossing

_LANES = {  # size, cows in view, seconds, codec
    "720p, one cow": ((1280, 720), 1, 20, "libx264"),
    "720p, three cows": ((1280, 720), 3, 10, "libx264"),
    "720p in H.265, one cow": ((1280, 720), 1, 10, "libx265"),
    "1080p, one cow": ((1920, 1080), 1, 10, "libx264"),
    "4K, one cow": ((3840, 2160), 1, 5, "libx264"),
}
_STAGES = {
    "Finder": ("network.py", "find_cows"),
    "Crop and mapper": ("follower.py", "_maps"),
    "Particles": ("fitter.py", "_step"),
    "Refinement": ("fitter.py", "_refined"),
    "Settling her legs": ("follower.py", "finish"),
    "Scoring and coat": ("tracker.py", "_passes"),
}
_ROUNDS, _PEER_FRAMES = 5, 50
DAY_NOISE = 3.0  # grey levels
_BACKS_FOR_EACH_COW = 2.6


def speed_tables(
    models: Models, peer: Path | None, clips: Sequence[Path], seed: int, footage: Path | None = None
) -> list[Table]:
    models.warm_up()
    run_peer = _peer(peer) if peer else None
    with TemporaryDirectory() as scratch:
        videos = {f"{path.name} (given)": path for path in clips}
        videos = dict(_film_lanes(models, footage or Path(scratch), seed)) | videos
        rows = [[name, *_timings(models, path, run_peer)] for name, path in videos.items()]
        stages = _stages(models, next(iter(videos.values())))
    columns = ["Video", "Mb/s", "Decoding", "Hoofwatch", "Over decoding"]
    columns += ["Decoding and peer", "Speed-up"]
    return [
        Table("Milliseconds of one core for each frame, decoding included", columns, rows),
        Table("Shares of the time for 720p with one cow", ["Stage", "Share"], stages),
    ]


def _film_lanes(models: Models, folder: Path, seed: int) -> Iterator[tuple[str, Path]]:
    for name, (size, cows, seconds, codec) in _LANES.items():
        rng = np.random.default_rng(seed)
        scene = Scene(seed, size, width=max(6.5, cows * _BACKS_FOR_EACH_COW), noise=DAY_NOISE)
        walk = draw_walk(SHIPPED_MODELS, 1, 7.0, rng)
        shapes = crossing(walk, models.searcher.model.draw_build(rng), scene.width)
        first = Walker("", "", draw_coat(rng), 0.0, shapes)
        # One cow's back enters the view as another's leaves it.
        interval_s = first.end_s * scene.width / np.ptp(shapes[:, -1, 0]) / cows
        starts_s = np.arange(-first.end_s / 2 - cows * interval_s, seconds, interval_s)
        walkers = [replace(first, coat=draw_coat(rng), start_s=start_s) for start_s in starts_s]
        path = folder / f"frames-{size[1]}-{cows}-{codec}-{seed}.mp4"
        yield f"{name} (simulated)", film_as_camera(path, scene, walkers, seconds, codec)


def passes_in(models: Models, path: Path, *, gated: bool = True) -> list[FinishedPass]:
    """As a recording's are found, or else with every frame of an empty lane decoded too."""
    watcher = Watcher(Watch(lambda *_: Pipeline(models.with_plain_outlines())))
    frames = read_frames(path, wanted=lambda: watcher.busy or not gated)
    return [found.finished for found in watcher.run(frames)]


def _peer(path: Path) -> Callable[[], object]:
    session = open_session(path)
    (feed,) = session.get_inputs()
    sides = [side if isinstance(side, int) else 1 for side in feed.shape]
    pixels = np.random.default_rng(0).random(sides, np.float32)
    return lambda: session.run(None, {feed.name: pixels})


def _timings(models: Models, path: Path, run_peer: Callable[[], object] | None) -> list[str]:
    """The jobs take turns, and the least of each one's rounds counts."""
    frames = sum(1 for _ in read_frames(path))
    jobs: list[Callable[[], object]] = [
        lambda: deque(read_frames(path), 0),
        lambda: passes_in(models, path),
    ]
    if run_peer:
        # For about as long as the product runs, or a quiet instant would favour the shorter job.
        jobs.append(lambda: [run_peer() for _ in range(_PEER_FRAMES)])
    least = np.min([[cpu_ms(job) for job in jobs] for _ in range(_ROUNDS)], axis=0)
    decoding, ours = least[:2] / frames
    megabits = 8e-6 * path.stat().st_size * probe(path).fps / frames
    cells = [f"{megabits:.1f}", f"{decoding:.2f}", f"{ours:.2f}", f"{ours / decoding:.2f}x"]
    if not run_peer:
        return [*cells, "", ""]
    theirs = decoding + least[2] / _PEER_FRAMES
    return [*cells, f"{theirs:.1f}", f"{theirs / ours:.1f}x"]


def cpu_ms(job: Callable[[], object]) -> float:
    began = time.process_time()
    job()
    return 1000 * (time.process_time() - began)


def _stages(models: Models, path: Path) -> list[list[str]]:
    with cProfile.Profile() as profile:
        passes_in(models, path)
    stats = pstats.Stats(profile)
    spent = {
        (Path(file).name, name): row[3] for (file, _, name), row in vars(stats)["stats"].items()
    }
    shares = {
        stage: spent.get(where, 0) / vars(stats)["total_tt"] for stage, where in _STAGES.items()
    }
    shares["Decoding"] = spent["video.py", "read_frames"] / vars(stats)["total_tt"]
    shares["The rest"] = 1 - sum(shares.values())
    return [[stage, f"{share:.0%}"] for stage, share in shares.items()]
