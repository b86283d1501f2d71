"""Pictures and clips for the demo's past, with the simulator's own outlines drawn on.

Those passes never went through the tracker. A cow's passes at one score share a picture and a clip.
"""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from hoofwatch.arrays import Image
from hoofwatch.capture.encode import VideoWriter
from hoofwatch.coat.flank import warp_flank
from hoofwatch.evidence.maps import crop_around
from hoofwatch.gait.mobility import SCORES
from hoofwatch.pipeline.overlay import draw_cow
from hoofwatch.shape import topology
from hoofwatch.shape.model import ShapeModel
from hoofwatch.shape.raster import bounds_of
from hoofwatch.shape.view import View
from hoofwatch.simulation.demo.lane import SCENE, WALK_S, Turn, walker_of
from hoofwatch.simulation.gaits import draw_walk
from hoofwatch.simulation.lane import Camera
from hoofwatch.simulation.walkers import Walker
from hoofwatch.store.media import Media

CLIP_SCENE = replace(SCENE, fps=15, noise=0)
CLIP_CRF = 26
PICTURE_SIZE = (480, 300)
OUT_OF_VIEW = 0.15  # the share at each end of a crossing


def picture_of(turn: Turn) -> str:
    return f"demo/{turn.number}-{turn.mobility}.jpg"


def clip_of(turn: Turn) -> str:
    return f"demo/{turn.number}-{turn.mobility}.mp4"


class Album:
    def __init__(self, models: Path, media: Media) -> None:
        rng = np.random.default_rng(SCENE.seed)
        self._walks = [draw_walk(models, mobility, WALK_S, rng) for mobility in range(SCORES)]
        self._shapes, self._camera, self._media = ShapeModel.load(models), Camera(CLIP_SCENE), media

    def photograph(self, turn: Turn) -> Image:
        """Stores her picture, and returns her flank."""
        shot = next(self._camera.film([self._walker(turn, 0.45, 0.55)]))
        ((_, shape),) = shot.cows
        portrait = shot.frame.picture.bgr(PICTURE_SIZE, crop_around(bounds_of(shape)))
        self._media.write(picture_of(turn), cv2.imencode(".jpg", portrait)[1].tobytes())
        return warp_flank(View(shot.bgr, shape[topology.LANDMARKS], shape[topology.JOINTS], 1.0))

    def film(self, turn: Turn) -> None:
        walker = self._walker(turn, OUT_OF_VIEW, 1 - OUT_OF_VIEW)
        with (
            self._media.writing(clip_of(turn)) as path,
            VideoWriter(path, CLIP_SCENE.fps, crf=CLIP_CRF) as writer,
        ):
            for shot in self._camera.film([walker]):
                if shot.frame.time_s > walker.end_s:
                    break
                for _, truth in shot.truths():
                    draw_cow(shot.bgr, truth)
                writer.write(shot.bgr)

    def _walker(self, turn: Turn, start: float, end: float) -> Walker:
        """The part of her crossing between two shares of it."""
        walker = walker_of(turn, self._walks[turn.mobility], self._shapes)
        count = len(walker.shapes)
        return replace(walker, shapes=walker.shapes[round(start * count) : round(end * count)])
