"""Invents walks of a chosen mobility score, from averages of the real ones."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from hoofwatch.arrays import Floats
from hoofwatch.gait.curves import resampled
from hoofwatch.gait.rhythm import waves
from hoofwatch.gait.scorer import Scorer
from hoofwatch.gait.walk import Walk
from hoofwatch.model_file import StoredArrays
from hoofwatch.shape import skeleton

FPS = 30
INDIVIDUALITY = 0.6  # as a share of the variation among real cows of one score
SEVERITIES = (-0.4, 1.1, 2.3, 3.8)  # for each mobility score, the severity that is tried first
TRIES = 8
SURE = (0.7, 0.5, 0.5, 0.6)  # the probability of each wanted score at which to stop trying
CREEP = 0.45  # a hoof that moves slower than this share of her speed is planted

_CYCLE = np.arange(121) / 120


@dataclass(frozen=True)
class Styles(StoredArrays):
    """How strides vary. Each array holds Fourier terms of poses, (terms, 17, 2), as in `Rhythm`."""

    FILE = "gait_styles.npz"

    sound: Floats
    worsening: Floats  # the change for each step up the mobility scale
    limp: Floats  # the commonest unevenness, for each step above 1; its sign picks the side
    individual: Floats  # (modes, ...): one standard deviation of each way that cows differ
    stride_s: Floats  # a sound cow's stride duration, and the change for each step


def draw_walk(
    models_folder: Path | None, mobility: int, duration_s: float, rng: np.random.Generator
) -> Walk:
    """A walk to the right that the scorer rates as asked, in back lengths, at 30 frames a second.

    Her back starts at x = 0 and the ground is y = 0.
    """
    styles, scorer = _models(models_folder)
    own = np.tensordot(rng.normal(0, INDIVIDUALITY, len(styles.individual)), styles.individual, 1)
    side, pace, start = rng.choice([-1, 1]), rng.lognormal(0, 0.05), rng.random()

    def walk(severity: float, length_s: float) -> Walk:
        terms = styles.sound + own + severity * styles.worsening
        terms += side * max(severity - 1, 0) * styles.limp
        stride_s = pace * (styles.stride_s[0] + severity * styles.stride_s[1])
        times_s = np.arange(round(length_s * FPS) + 1) / FPS
        return Walk(times_s, _over_ground(terms, start + times_s / stride_s))

    severity = SEVERITIES[mobility]
    for attempt in range(TRIES):
        chances = scorer.score(walk(severity, 5.0)).probabilities
        if chances is None or chances[mobility] >= SURE[mobility]:
            break
        severity += (sum(chances[:mobility]) - sum(chances[mobility + 1 :])) * 0.9**attempt
    return walk(severity, duration_s)


@lru_cache(maxsize=2)
def _models(folder: Path | None) -> tuple[Styles, Scorer]:
    return Styles.load(folder), Scorer.load(folder)


def _over_ground(terms: Floats, phases: Floats) -> Floats:
    cycle = np.tensordot(waves(_CYCLE), terms, axes=1)
    hooves_x = cycle[:, skeleton.HOOVES, 0]
    stride = -np.quantile(np.diff(hooves_x, axis=0), 0.3) * (len(_CYCLE) - 1)
    cycle[..., 1] -= np.median(cycle[:, skeleton.HOOVES, 1])
    slip = _planted(hooves_x + stride * _CYCLE[:, None], cycle[:, skeleton.HOOVES, 1])
    cycle[:, skeleton.HOOVES] += slip
    cycle[:, skeleton.ANKLES] += 0.8 * slip
    keypoints = resampled(_CYCLE, cycle, phases % 1)
    keypoints[..., 0] += stride * (phases - phases[0])[:, None]
    return keypoints


def _planted(ground_x: Floats, y: Floats) -> Floats:
    """The shifts (samples, 4, 2) that hold each hoof still through its stance."""
    steps = np.diff(ground_x, axis=0)
    moving = np.maximum(steps - CREEP * steps.mean(axis=0), 0)
    held_x = np.cumsum(moving * steps.sum(axis=0) / moving.sum(axis=0), axis=0)
    shift_x = np.concatenate([np.zeros((1, 4)), held_x]) - ground_x
    aloft = np.clip(np.concatenate([moving, moving[:1]]) / steps.mean(axis=0), 0, 1)
    floor = np.average(y, axis=0, weights=1 - aloft)
    return np.stack([shift_x - shift_x.mean(axis=0), (floor - y) * (1 - aloft)], axis=-1)
