"""Trains everything that judges or draws a gait."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from hoofwatch.arrays import Floats, Ints
from hoofwatch.errors import InputError
from hoofwatch.gait.geometry_fit import measure_through
from hoofwatch.gait.hmm import CyclicHmm
from hoofwatch.gait.measuring import Measured
from hoofwatch.gait.mobility import LAME_FROM
from hoofwatch.gait.ordinal import as_row
from hoofwatch.gait.scorer import Scorer
from hoofwatch.gait.streams import LAME, SOUND, GaitModels, lameness_evidence
from hoofwatch.gait.strides import Strides
from hoofwatch.training.disturbances import as_if_tracked
from hoofwatch.training.gait_models import PRIOR, fit_gait_models
from hoofwatch.training.gait_styles import fit_styles
from hoofwatch.training.ordinal import Example, fit_judges
from hoofwatch.training.walks import ScoredWalk, cut_to

COPIES = 4
CUT_STRIDES = (1.0, 2.0)  # the shortest and longest parts that teach what a short walk is worth


@dataclass(frozen=True)
class Lesson:
    """A scored walk, measured as it was recorded and as the tracker might have given it."""

    farm: str
    cow: str
    mobility: int
    strides: Strides
    versions: tuple[Measured, ...]  # the recording first
    cuts: tuple[tuple[int, Measured], ...]  # short parts, each with its version's place


def train_gait(walks: Sequence[ScoredWalk], out: Path, seed: int = 0) -> None:
    """Write the gait model files to a folder. The scorer is set for the first walk's farm."""
    lessons = [lesson for lesson in prepare_lessons(walks, seed) if lesson]
    home = [lesson for lesson in lessons if lesson.farm == walks[0].farm]
    fit_scorers(lessons, seed)[walks[0].farm].save(out)
    mobility = np.array([lesson.mobility for lesson in home])
    fit_styles([lesson.strides for lesson in home], mobility).save(out)


def prepare_lessons(walks: Sequence[ScoredWalk], seed: int) -> list[Lesson | None]:
    """One for each walk, or None where it has no steady stride."""
    rng = np.random.default_rng(seed)
    return [_lesson(walk, rng) for walk in walks]


def fit_scorers(
    lessons: Sequence[Lesson], seed: int, models: GaitModels | None = None, taught: bool = True
) -> dict[str, Scorer]:
    """A scorer for each farm. They share their weights, and each has its own offsets.

    Farms mark their keypoints in different places, so the gait models learn from the first farm
    alone. Given `models`, those are kept; `taught` says whether the first farm taught them.
    """
    for farm in {lesson.farm for lesson in lessons}:
        _require_every_score([lesson for lesson in lessons if lesson.farm == farm])
    home = [lesson for lesson in lessons if lesson.farm == lessons[0].farm]
    sound = [lesson for lesson in home if not lesson.mobility]
    lame = [lesson for lesson in home if lesson.mobility]
    models = models or fit_gait_models(
        [each.strides for each in sound], [each.strides for each in lame], seed
    )
    # Each cow is judged by HMMs fitted without her own walks, as a new cow would be.
    without_sound = _without_each(sound if taught else [], models, SOUND)
    without_lame = _without_each(lame if taught else [], models, LAME)
    examples = []
    for lesson in lessons:
        cow = lesson.farm, lesson.cow
        hmms = without_sound.get(cow, models.hmm(SOUND)), without_lame.get(cow, models.hmm(LAME))
        rows = [_row(version, models, hmms) for version in lesson.versions]
        # Half of a walk's weight goes to the recording, and half to its copies together.
        weights = [0.5] + [0.5 / COPIES] * (len(rows) - 1)
        for place, version in enumerate(lesson.versions):
            cuts = [(_row(cut, models, hmms), cut.seen) for of, cut in lesson.cuts if of == place]
            examples.append(
                Example(
                    lesson.farm, lesson.mobility, rows[place], version.seen, weights[place], cuts
                )
            )
    ordinals, partial = fit_judges(examples)
    return {farm: Scorer(models, ordinal, partial) for farm, ordinal in ordinals.items()}


def _require_every_score(lessons: list[Lesson]) -> None:
    for score in range(LAME_FROM + 1):
        if len({each.cow for each in lessons if min(each.mobility, LAME_FROM) == score}) < 2:
            more = " or more" if score == LAME_FROM else ""
            raise InputError(
                f"training needs walks of two cows with Sprecher score {score + 1}{more}"
            )


def _lesson(scored: ScoredWalk, rng: np.random.Generator) -> Lesson | None:
    original = measure_through(scored.walk, None)
    if isinstance(original, str) or not original.strides:
        return None
    versions, cuts = [original], []
    for walk in [scored.walk, *(as_if_tracked(scored.walk, rng) for _ in range(COPIES))]:
        whole = original if walk is scored.walk else measure_through(walk, None)
        if isinstance(whole, str) or not whole.strides:
            continue
        versions += [whole] * (whole is not original)
        if len(versions) <= 2:
            seconds = rng.uniform(*CUT_STRIDES) * whole.strides.duration_s
            if not isinstance(cut := measure_through(cut_to(walk, seconds, rng), None), str):
                cuts.append((len(versions) - 1, cut))
    return Lesson(
        scored.farm, scored.cow, scored.mobility, original.strides, tuple(versions), tuple(cuts)
    )


def _row(measured: Measured, models: GaitModels, hmms: tuple[CyclicHmm, CyclicHmm]) -> Floats:
    if not measured.strides:
        return as_row(measured.traits)
    evidence = lameness_evidence(*hmms, models.readings(measured.strides))
    return as_row(measured.traits | {"gait_model_evidence": evidence})


def _without_each(
    lessons: list[Lesson], models: GaitModels, model: int
) -> dict[tuple[str, str], CyclicHmm]:
    sequences: dict[tuple[str, str], list[Ints]] = {}
    for lesson in lessons:
        own = sequences.setdefault((lesson.farm, lesson.cow), [])
        own += [models.symbols(stretch.poses) for stretch in lesson.strides.stretches]
    hmm = models.hmm(model)
    everyone = hmm.counts([each for own in sequences.values() for each in own])
    return {cow: (everyone - hmm.counts(own)).model(PRIOR) for cow, own in sequences.items()}
