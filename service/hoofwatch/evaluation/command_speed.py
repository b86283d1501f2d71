"""Times the commands that take files, as installed, on a small and a large simulated input."""

import tempfile
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from hoofwatch.capture.video import probe
from hoofwatch.evaluation.endurance.footage import HD, cut, film_lane, photo_from, repeated
from hoofwatch.evaluation.table import Table
from hoofwatch.evaluation.testbed.timing import time_command
from hoofwatch.gait.keypoint_file import write_walk
from hoofwatch.gait.walk import GaitScore, Walk
from hoofwatch.intake.ingest import Origin, ingest
from hoofwatch.pipeline.finished import FinishedPass, Viewpoint
from hoofwatch.resources import SHIPPED_MODELS
from hoofwatch.settings import load_settings
from hoofwatch.simulation.gaits import draw_walk
from hoofwatch.store.tables.calibrations import VetScore
from hoofwatch.upkeep.startup import opened, prepare

LARGER = 10
WALKS = 300
LARGE_PHOTO = (5120, 2880)
PIECE_S = 4
_SCORE, _VIEW = GaitScore(probabilities=(0.6, 0.38, 0.015, 0.005)), Viewpoint(0.2, 0.8, 0)

_Trial = tuple[str, Sequence[object]]  # what it is given, and its arguments


def time_commands() -> Table:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        run = partial(time_command, folder / "data")
        rows = []
        for command, *trials in _trials(folder):
            # A view that falls short makes `doctor` exit with 1.
            seconds = [
                run(*command.removesuffix(" FOLDER").split(), *arguments, check=command != "doctor")
                for _, arguments in (trials[0], *trials)  # the first try fills the caches
            ][1:]
            cells = (f"{s:.1f} s for {what}" for s, (what, _) in zip(seconds, trials, strict=True))
            rows.append([f"`{command}`", *cells])
        small, large = (_learn_from_a_farm(folder, count) for count in (WALKS // LARGER, WALKS))
        rows += [[f"`{command}`", small[command], large[command]] for command in small]
    return Table(
        "Commands on simulated input, start-up included", ["Command", "Small", "Large"], rows
    )


def _trials(folder: Path) -> Iterator[tuple[str, _Trial, _Trial]]:
    film = film_lane(folder, HD)
    short = f"{film.duration_s:.0f} s of 720p", [film.path]
    long = f"{LARGER * film.duration_s:.0f} s", [repeated(film, LARGER)]
    yield "analyse", short, long
    yield "analyse", (f"2 files of {short[0]}", short[1] * 2), (f"2 of {long[0]}", long[1] * 2)
    yield "analyse --json --outlines", short, long
    yield "analyse FOLDER", _recorded_in_pieces(film.path), _recorded_in_pieces(*long[1])
    overlay = folder / "overlay.mp4"
    yield "analyse --overlay", (short[0], [overlay, *short[1]]), (long[0], [overlay, *long[1]])
    photo = photo_from(film)
    photos = folder / "small.jpg", folder / "large.jpg"
    for path, size in zip(photos, (HD, LARGE_PHOTO), strict=True):
        cv2.imwrite(str(path), cv2.resize(photo, size))
    yield "analyse", ("a 1-megapixel photo", photos[:1]), ("15 megapixels", photos[1:])
    yield "doctor", short, (long[0], [*long[1], "--seconds", LARGER * film.duration_s])
    walks = [_write_walk(folder / f"{seed}.csv", seed) for seed in range(WALKS)]
    for command in ("score", "score --one-camera"):
        yield command, ("1 walk", walks[:1]), (f"{WALKS} walks", walks)
    out = ["--out", folder / "lane.mp4", "--cows"]
    for command in ("simulate", "simulate --camera 3 3 110"):
        yield command, ("1 cow at 720p", [*out, 1]), (f"{LARGER} cows", [*out, LARGER])


def _recorded_in_pieces(video: Path) -> _Trial:
    """A folder of the files that a recorder would have made of this video."""
    (folder := video.with_suffix("")).mkdir()
    for start_s in range(0, int(probe(video).duration_s or 0) - 2, PIECE_S):
        name = f"20250301-06{start_s // 60:02}{start_s % 60:02}.mp4"
        cut(video, folder / name, start_s, start_s + PIECE_S, -start_s)
    return f"{len(list(folder.iterdir()))} files of {PIECE_S} s", [folder]


def _learn_from_a_farm(folder: Path, count: int) -> dict[str, str]:
    """Exports this many scored tracks from a farm of their own, and relearns the scorer."""
    data_dir, walks = folder / f"farm-{count}", folder / f"walks-{count}"
    with opened(load_settings(data_dir=data_dir, database_url=None)) as service:
        prepare(service)
        for seed in range(count):
            now, pass_id, walk = service.clock(), f"pass-{seed}", _walk(seed)
            finished = FinishedPass(0, 7, "right", _SCORE, (), b"", _VIEW, "bench", walk=walk)
            ingest(service, finished, Origin(pass_id, "bench", now, False))
            with service.database.write() as session:
                session.add(VetScore(pass_id=pass_id, scored_at=now, mobility_score=seed % 4))
    trials: dict[str, list[object]] = {
        "export-walks": [walks],
        "train --walks": [walks, "--datasets", folder, "--out", folder / f"models-{count}"],
    }
    return {
        command: f"{time_command(data_dir, *command.split(), *given):.1f} s for {count} walks"
        for command, given in trials.items()
    }


def _walk(seed: int) -> Walk:
    walk = draw_walk(SHIPPED_MODELS, seed % 4, 7.0, np.random.default_rng(seed))
    pixels = 100 * (walk.keypoints - walk.keypoints.min(axis=(0, 1)))
    return Walk(walk.times_s, pixels, np.ones(pixels.shape[:2]), HD)


def _write_walk(path: Path, seed: int) -> Path:
    write_walk(path, _walk(seed))
    return path
