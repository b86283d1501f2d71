"""Runs the product's pipeline with some sampler, and measures that sampler's best guesses."""

import time
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np

from hoofwatch.arrays import Floats
from hoofwatch.evaluation.tracking.variants import Variant
from hoofwatch.shape import skeleton, topology
from hoofwatch.shape.model import COMPONENTS, ShapeModel
from hoofwatch.simulation.lane import Camera, Scene, Shot
from hoofwatch.simulation.traffic import drawn_entries, single_file
from hoofwatch.tracking.condensation import BUILD, Particles
from hoofwatch.tracking.lane import LaneTracker
from hoofwatch.tracking.refine import Fit
from hoofwatch.tracking.track import TrackedFrame

_SIZE, _WIDTH = (640, 360), 5.5
_LEGS_APART = 0.1  # back lengths; closer hooves cannot be said to be exchanged


class Trial:
    """Errors are in % of the back's length, over the frames that show the whole cow."""

    def __init__(self, folder: Path, variant: Variant) -> None:
        self._sampler = variant.sampler
        self._models = replace(variant, sampler=self._sample).load(folder)
        self._guess: Fit | None = None
        self.errors: list[Floats] = []  # of the best sample's landmarks, for each step
        self.exchanged: list[bool] = []  # for each pair of legs that stood apart
        self.final_errors: list[float] = []  # of the keypoints after the local search
        self.step_times_s: list[float] = []

    def run(self, shots: Sequence[Shot], seed: int) -> None:
        models, tracks, truths = self._models, [], {}
        lane = LaneTracker(models.searcher, models.finder, models.mapper, seed=seed)
        for shot in shots:
            self._guess = None
            tracks += lane.update(shot.frame.index, shot.frame.time_s, shot.frame.picture)
            if _shows_all_of_her(shot):
                truths[shot.frame.index] = shot.cows[0][1]
                for follower in lane.followers[:1]:
                    self._judge_guess(follower.track.frames[-1], shot.cows[0][1])
            elif truths:
                break
        self.final_errors += [
            _gaps(frame.keypoints, truths[frame.index], topology.JOINTS).mean()
            for track in tracks + lane.finish()
            for frame in track.every_frame()
            if frame.index in truths
        ]

    def _sample(self, *arguments: Floats) -> Particles:
        started_s = time.thread_time()
        particles = self._sampler(*arguments)
        self.step_times_s.append(time.thread_time() - started_s)
        *_, frame, _, _ = arguments
        self._guess = best_sample(self._models.searcher.model, particles, tilt=frame[3])
        return particles

    def _judge_guess(self, fitted: TrackedFrame, truth: Floats) -> None:
        if self._guess and fitted.search:
            # The particles live in a picture that is widened to suit her proportions.
            across, down = np.linalg.norm(fitted.search.to_picture[:, :2], axis=1)
            shape = self._guess.shape * (across / down, 1)
            self.errors.append(_gaps(shape[topology.LANDMARKS], truth, topology.LANDMARKS))
            self.exchanged += exchanged_legs(shape[topology.JOINTS], truth[topology.JOINTS])


def film_cow(folder: Path, number: int, rng: np.random.Generator) -> list[Shot]:
    """A generated cow in a lane of her own. Her mobility score is `number` modulo 4."""
    scene = Scene(seed=int(rng.integers(2**31)), size=_SIZE, width=_WIDTH)
    entry = islice(drawn_entries(folder, rng, group=4), number % 4, number % 4 + 1)
    return list(Camera(scene).film(single_file(entry, ShapeModel.load(folder), scene, rng)))


def best_sample(model: ShapeModel, particles: Particles, tilt: float) -> Fit:
    best = particles.weights.argmax()
    prototypes = zip(particles.genes[best, BUILD:], COMPONENTS, strict=True)
    coefficients = np.concatenate([model.prototypes[number, part] for number, part in prototypes])
    x, y, scale, _ = particles.places[best]
    return Fit(model, np.array([*coefficients, tilt, np.log(scale), x, y]))


def exchanged_legs(keypoints: Floats, truth: Floats) -> list[bool]:
    """For each pair of hooves that are apart, whether the wrong one is ahead."""
    found, real = (np.diff(at[skeleton.HOOVES, 0].reshape(2, 2)) for at in (keypoints, truth))
    apart = np.abs(real) > _LEGS_APART * skeleton.back_length(truth)
    return list((found * real < 0)[apart])


def _shows_all_of_her(shot: Shot) -> bool:
    return any(((shape > 0) & (shape < _SIZE)).all() for _, shape in shot.cows)


def _gaps(points: Floats, truth: Floats, part: slice) -> Floats:
    gaps: Floats = np.linalg.norm(points - truth[part], axis=1)
    return 100 * gaps / skeleton.back_length(truth[topology.JOINTS])
