"""Scores for real walks from models that never saw their cows."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from rich.console import Console
from rich.progress import track
from sklearn.model_selection import StratifiedGroupKFold

from hoofwatch.arrays import Bools, Floats, Ints
from hoofwatch.errors import InputError
from hoofwatch.gait.mobility import SCORES
from hoofwatch.gait.scorer import Scorer
from hoofwatch.gait.upright import LEGS
from hoofwatch.gait.walk import GaitScore, Walk
from hoofwatch.training.disturbances import as_if_tracked
from hoofwatch.training.gait import Lesson, fit_scorers, prepare_lessons
from hoofwatch.training.walks import ScoredWalk, cut_to

FOLDS = 5
MIN_COWS = 20

Change = Callable[[Walk, float, np.random.Generator], Walk]  # takes her stride's duration too


def without_legs(walk: Walk) -> Walk:
    keypoints = walk.keypoints.copy()
    keypoints[:, LEGS] = np.nan
    return replace(walk, keypoints=keypoints)


PARTS: dict[str, Change] = {
    "one stride": cut_to,
    "one second": lambda walk, _, rng: cut_to(walk, 1.0, rng),
    "legs hidden": lambda walk, *_: without_legs(walk),
}
DISTURBED: dict[str, Change] = {"disturbed": lambda walk, _, rng: as_if_tracked(walk, rng)}
ANY_PART: dict[str, Change] = {
    "partial": lambda walk, stride_s, rng: [*PARTS.values()][rng.integers(3)](walk, stride_s, rng)
}


@dataclass(frozen=True)
class Fold:
    repeat: int
    train: Ints  # places in the list of walks
    test: Ints


@dataclass(frozen=True)
class Scores:
    """Each array starts (repeats, walks). An unscored walk gets the herd's shares of each score."""

    probabilities: Floats
    weights: Floats  # each score's `evidence_weight`
    scored: Bools

    @classmethod
    def of(cls, scores: Sequence[Sequence[GaitScore]], mobility: Ints) -> "Scores":
        shares = np.bincount(mobility, minlength=SCORES) / len(mobility)
        return cls(
            np.array([[each.probabilities or shares for each in row] for row in scores]),
            np.array([[each.evidence_weight * each.scored for each in row] for row in scores]),
            np.array([[each.scored for each in row] for row in scores]),
        )


@dataclass(frozen=True)
class OutOfFold:
    cows: Ints  # (walks,), numbered from 0
    mobility: Ints  # (walks,), by the observers
    whole: Scores
    changed: dict[str, Scores]

    @property
    def probabilities(self) -> Floats:
        return self.whole.probabilities

    @property
    def scored(self) -> Bools:
        scored: Bools = self.whole.scored[0]
        return scored


def cow_numbers(walks: Sequence[ScoredWalk]) -> Ints:
    return np.unique([walk.cow for walk in walks], return_inverse=True)[1]


def of_farm(walks: Sequence[ScoredWalk], farm: str | None = None) -> list[ScoredWalk]:
    """By default, the walks of the first farm."""
    return [walk for walk in walks if walk.farm == (walks[0].farm if farm is None else farm)]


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
    """For each of five folds of the first farm, a scorer and the walks of cows it has not seen."""
    lessons, own = prepare_lessons(walks, seed), of_farm(walks)
    for fold in cow_folds(own, 1, seed):
        tested = [own[place] for place in fold.test]
        yield _scorer_without(tested, lessons, seed), tested


def out_of_fold(
    walks: Sequence[ScoredWalk],
    repeats: int = 1,
    seed: int = 0,
    changes: Mapping[str, Change] | None = None,
    farm: str | None = None,
    lessons: Sequence[Lesson | None] | None = None,
) -> OutOfFold:
    """Scores one farm's walks, whole and with each change. Other farms always help to train."""
    own, changes, rng = of_farm(walks, farm), changes or {}, np.random.default_rng([seed, 1])
    folds, lessons = cow_folds(own, repeats, seed), lessons or prepare_lessons(walks, seed)
    own_lessons = [
        lesson for lesson, walk in zip(lessons, walks, strict=True) if walk.farm == own[0].farm
    ]
    scores = np.empty((1 + len(changes), repeats, len(own)), object)
    for fold in track(folds, "Scorer", console=Console(stderr=True), transient=True):
        scorer = _scorer_without([own[place] for place in fold.test], lessons, seed)
        for place in fold.test:
            walk, lesson = own[place].walk, own_lessons[place]
            whole = scorer.judge(lesson.versions[0]) if lesson else scorer.score(walk)
            scores[:, fold.repeat, place] = [whole] + [
                scorer.score(change(walk, lesson.strides.duration_s, rng)) if lesson else whole
                for change in changes.values()
            ]
    mobility = np.array([walk.mobility for walk in own])
    as_recorded, *changed = (Scores.of(kind.tolist(), mobility) for kind in scores)
    return OutOfFold(
        cow_numbers(own), mobility, as_recorded, dict(zip(changes, changed, strict=True))
    )


def _scorer_without(
    tested: Sequence[ScoredWalk], lessons: Sequence[Lesson | None], seed: int
) -> Scorer:
    left_out = {(walk.farm, walk.cow) for walk in tested}
    kept = [each for each in lessons if each and (each.farm, each.cow) not in left_out]
    return fit_scorers(kept, seed)[tested[0].farm]
