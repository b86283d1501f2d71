"""Times the commands that take files, as installed, on a small and a large simulated input."""

import tempfile
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from hoofwatch.evaluation.endurance.footage import HD, film_lane, photo_from, repeated
from hoofwatch.evaluation.table import Table
from hoofwatch.evaluation.testbed.timing import time_command
from hoofwatch.resources import SHIPPED_MODELS
from hoofwatch.shape.skeleton import KEYPOINTS
from hoofwatch.simulation.gaits import draw_walk

LARGER = 10
WALKS = 300
LARGE_PHOTO = (5120, 2880)

_Trial = tuple[str, Sequence[object]]  # what it is given, and its arguments


def time_commands() -> Table:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        run = partial(time_command, folder / "data")
        rows = []
        for command, *trials in _trials(folder):
            # A view that falls short makes `doctor` exit with 1.
            seconds = [
                run(*command.split(), *arguments, check=command != "doctor")
                for _, arguments in (trials[0], *trials)  # the first try fills the caches
            ][1:]
            cells = (f"{s:.1f} s for {what}" for s, (what, _) in zip(seconds, trials, strict=True))
            rows.append([f"`{command}`", *cells])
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
    overlay = folder / "overlay.mp4"
    yield "analyse --overlay", (short[0], [overlay, *short[1]]), (long[0], [overlay, *long[1]])
    photo = photo_from(film)
    photos = folder / "small.jpg", folder / "large.jpg"
    for path, size in zip(photos, (HD, LARGE_PHOTO), strict=True):
        cv2.imwrite(str(path), cv2.resize(photo, size))
    yield "analyse", ("a 1-megapixel photo", photos[:1]), ("15 megapixels", photos[1:])
    yield "doctor", short, (long[0], [*long[1], "--seconds", LARGER * film.duration_s])
    walks = [_write_walk(folder / f"{seed}.csv", seed) for seed in range(WALKS)]
    yield "score", ("1 walk", walks[:1]), (f"{WALKS} walks", walks)
    out = ["--out", folder / "lane.mp4", "--cows"]
    yield "simulate", ("1 cow at 720p", [*out, 1]), (f"{LARGER} cows", [*out, LARGER])


def _write_walk(path: Path, seed: int) -> Path:
    walk = draw_walk(SHIPPED_MODELS, seed % 4, 7.0, np.random.default_rng(seed))
    header = ",".join(f"{name}_{axis}" for name in KEYPOINTS for axis in "xy")
    pixels = 200 * walk.keypoints.reshape(len(walk.times_s), -1)
    np.savetxt(path, pixels, "%.2f", ",", header=header, comments="")
    return path
