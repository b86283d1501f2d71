"""Writes a simulated lane as a video and a file of truth."""

import json
from collections.abc import Iterable
from pathlib import Path

from hoofwatch.capture.encode import VideoWriter
from hoofwatch.errors import InputError
from hoofwatch.simulation.lane import Camera, Scene
from hoofwatch.simulation.walkers import Walker
from hoofwatch.tracking.track import TrackedFrame

Truth = list[tuple[Walker, list[TrackedFrame]]]


def record(scene: Scene, walkers: Iterable[Walker], video: Path) -> Truth:
    """Each cow, and every frame in which the middle of her back is in view."""
    seen: dict[str, tuple[Walker, list[TrackedFrame]]] = {}
    with VideoWriter(video, scene.fps) as writer:
        for shot in Camera(scene).film(walkers):
            writer.write(shot.bgr, shot.frame.time_s)
            for walker, frame in shot.truths():
                seen.setdefault(walker.cow, (walker, []))[1].append(frame)
    return list(seen.values())


def write_truth(truth: Truth, path: Path) -> None:
    cows = (
        {
            "walk": walker.walk,
            "cow": walker.cow,
            "start_s": round(frames[0].time_s, 3),
            "end_s": round(frames[-1].time_s, 3),
            "frames": [frame.as_fields() for frame in frames],
        }
        for walker, frames in truth
    )
    try:
        path.write_text(f"[{', '.join(map(json.dumps, cows))}]\n")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
