"""Scores for real walks from models that never saw their cows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from rich.console import Console
from rich.progress import track
from sklearn.model_selection import StratifiedGroupKFold

from hoofwatch.arrays import Bools, Floats, Ints
from hoofwatch.errors import InputError
from hoofwatch.gait.mobility import SCORES
from hoofwatch.gait.scorer import Scorer
from hoofwatch.training.disturbances import as_if_tracked
from hoofwatch.training.gait import Lesson, fit_scorer, prepare_lessons
from hoofwatch.training.walks import ScoredWalk

FOLDS = 5
MIN_COWS = 20


@dataclass(frozen=True)
class Fold:
    repeat: int
    train: Ints  # places in the list of walks
    test: Ints


@dataclass(frozen=True)
class OutOfFold:
    cows: Ints  # (walks,), numbered from 0
    mobility: Ints  # (walks,), by the observers
    scored: Bools  # (walks,)
    probabilities: Floats  # (repeats, walks, 4); the training shares where a walk was not scored
    disturbed: Floats  # the same, for a copy of each walk with simulated tracking faults


def cow_numbers(walks: Sequence[ScoredWalk]) -> Ints:
    return np.unique([walk.cow for walk in walks], return_inverse=True)[1]


def cow_folds(walks: Sequence[ScoredWalk], repeats: int = 1, seed: int = 0) -> list[Fold]:
    """Five folds for each repeat, with all of a cow's walks in one of them."""
    cows, imperfect = cow_numbers(walks), [walk.mobility > 0 for walk in walks]
    if len(set(cows)) < MIN_COWS:
        raise InputError(f"cross-validation needs {MIN_COWS} cows or more, not {len(set(cows))}")
    splitter = StratifiedGroupKFold(FOLDS, shuffle=True, random_state=np.random.RandomState(seed))
    return [
        Fold(repeat, train, test)
        for repeat in range(repeats)
        for train, test in splitter.split(cows, imperfect, cows)
    ]


def fold_scorers(
    walks: Sequence[ScoredWalk], seed: int = 0
) -> Iterator[tuple[Scorer, list[ScoredWalk]]]:
    """For each of five folds, a scorer and the walks whose cows it has not seen."""
    lessons = prepare_lessons(walks, seed)
    for fold in cow_folds(walks, 1, seed):
        yield _scorer(lessons, fold, seed), [walks[place] for place in fold.test]


def out_of_fold(walks: Sequence[ScoredWalk], repeats: int = 1, seed: int = 0) -> OutOfFold:
    folds = cow_folds(walks, repeats, seed)
    lessons = prepare_lessons(walks, seed)
    mobility = np.array([walk.mobility for walk in walks])
    rng = np.random.default_rng([seed, 1])
    probabilities = np.empty((2, repeats, len(walks), SCORES))
    for fold in track(folds, "Scorer", console=Console(stderr=True), transient=True):
        scorer = _scorer(lessons, fold, seed)
        shares = np.bincount(mobility[fold.train], minlength=SCORES) / len(fold.train)
        for place in fold.test:
            walk = walks[place].walk
            copy = as_if_tracked(walk, rng) if lessons[place] else walk
            for kind, version in enumerate((walk, copy)):
                probabilities[kind, fold.repeat, place] = (
                    scorer.score(version).probabilities or shares
                )
    scored = np.array([lesson is not None for lesson in lessons])
    return OutOfFold(cow_numbers(walks), mobility, scored, *probabilities)


def _scorer(lessons: Sequence[Lesson | None], fold: Fold, seed: int) -> Scorer:
    return fit_scorer([lesson for place in fold.train if (lesson := lessons[place])], seed)
