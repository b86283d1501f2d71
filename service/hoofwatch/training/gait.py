"""Trains everything that judges or draws a gait."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from hoofwatch.arrays import Ints
from hoofwatch.errors import InputError
from hoofwatch.gait.hmm import CyclicHmm
from hoofwatch.gait.mobility import LAME_FROM
from hoofwatch.gait.ordinal import as_row
from hoofwatch.gait.scorer import Measured, Scorer, measure
from hoofwatch.gait.streams import LAME, SOUND, GaitModels, lameness_evidence
from hoofwatch.training.disturbances import as_if_tracked
from hoofwatch.training.gait_models import PRIOR, fit_gait_models
from hoofwatch.training.gait_styles import fit_styles
from hoofwatch.training.ordinal import Examples, fit_ordinal
from hoofwatch.training.walks import ScoredWalk

COPIES = 4


@dataclass(frozen=True)
class Lesson:
    """A scored walk, measured as it was recorded and as the tracker might have given it."""

    cow: str
    mobility: int
    original: Measured
    copies: tuple[Measured, ...]


def train_gait(walks: Sequence[ScoredWalk], out: Path, seed: int = 0) -> None:
    """Write the gait model files to a folder."""
    lessons = [lesson for lesson in prepare_lessons(walks, seed) if lesson]
    fit_scorer(lessons, seed).save(out)
    mobility = np.array([lesson.mobility for lesson in lessons])
    fit_styles([lesson.original.strides for lesson in lessons], mobility).save(out)


def prepare_lessons(walks: Sequence[ScoredWalk], seed: int) -> list[Lesson | None]:
    """One for each walk, or None where it cannot be scored."""
    rng = np.random.default_rng(seed)
    return [_lesson(walk, rng) for walk in walks]


def fit_scorer(lessons: Sequence[Lesson], seed: int) -> Scorer:
    for score in range(LAME_FROM + 1):
        if len({each.cow for each in lessons if min(each.mobility, LAME_FROM) == score}) < 2:
            more = " or more" if score == LAME_FROM else ""
            raise InputError(
                f"training needs walks of two cows with Sprecher score {score + 1}{more}"
            )
    sound = [each.original.strides for each in lessons if not each.mobility]
    lame = [each.original.strides for each in lessons if each.mobility]
    models = fit_gait_models(sound, lame, seed)
    return Scorer(models, fit_ordinal(_examples(lessons, models)))


def _lesson(scored: ScoredWalk, rng: np.random.Generator) -> Lesson | None:
    original = measure(scored.walk)
    if isinstance(original, str):
        return None
    copies = [measure(as_if_tracked(scored.walk, rng)) for _ in range(COPIES)]
    usable = tuple(copy for copy in copies if isinstance(copy, Measured))
    return Lesson(scored.cow, scored.mobility, original, usable)


def _examples(lessons: Sequence[Lesson], models: GaitModels) -> Examples:
    """Each cow is judged by HMMs fitted without her own walks, as a new cow would be."""
    cows = sorted({lesson.cow for lesson in lessons})
    sound = _without_each(cows, [each for each in lessons if not each.mobility], models, SOUND)
    lame = _without_each(cows, [each for each in lessons if each.mobility], models, LAME)
    table = []
    for lesson in lessons:
        hmms = sound[lesson.cow], lame[lesson.cow]
        # Half of a walk's weight goes to the recording, and half to its copies together.
        weights = [0.5] + [0.5 / COPIES] * len(lesson.copies)
        for each, weight in zip((lesson.original, *lesson.copies), weights, strict=True):
            evidence = lameness_evidence(*hmms, models.readings(each.strides))
            row = as_row(each.traits | {"gait_model_evidence": evidence})
            table.append((row, weight, lesson.mobility, cows.index(lesson.cow)))
    return Examples(*map(np.array, zip(*table, strict=True)))


def _without_each(
    cows: list[str], lessons: list[Lesson], models: GaitModels, model: int
) -> dict[str, CyclicHmm]:
    sequences: dict[str, list[Ints]] = {cow: [] for cow in cows}
    for lesson in lessons:
        stretches = lesson.original.strides.stretches
        sequences[lesson.cow] += [models.symbols(stretch.poses) for stretch in stretches]
    hmm = models.hmm(model)
    everyone = hmm.counts([each for own in sequences.values() for each in own])
    return {cow: (everyone - hmm.counts(own)).model(PRIOR) for cow, own in sequences.items()}
