"""Compares the temporal predictors on real sound cows (Magee 2000, figures 6.9-6.13)."""

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
from matplotlib.figure import Figure

from hoofwatch.arrays import Floats, Ints
from hoofwatch.evaluation.scoring.baselines import in_real_time
from hoofwatch.evaluation.studies.findings import Findings, beside, panels
from hoofwatch.evaluation.studies.predictors_methods import (
    Predictor,
    cyclic_hmm,
    history_classifier,
    markov_chain,
)
from hoofwatch.evaluation.table import Table
from hoofwatch.gait.measuring import find_strides
from hoofwatch.gait.streams import quantise
from hoofwatch.gait.strides import Stretch
from hoofwatch.training.gait_models import PROTOTYPES, fit_codebooks, fit_hmm
from hoofwatch.training.walks import ScoredWalk

FEW_COWS = 12
WARM_UP = 4  # samples, so that every method has its whole history
# Drop-out for front and rear legs, mean prediction for each, and predictions a second.
THESIS: dict[str, tuple[float | None, ...]] = {
    "History, 1 space, 1-D": (0.079, 0.129, 0.092, 0.078, 900),
    "History, 1 space, 2-D": (0.038, 0.126, 0.173, 0.164, 350),
    "History, 1 space, 3-D": (0.079, 0.167, 0.187, 0.184, 135),
    "History, 1 space, 4-D": (0.085, 0.191, 0.195, 0.188, 91),
    "History, 2 space, 1-D": (0.07, 0.082, 0.079, 0.069, None),
    "History, 2 space, 2-D": (0.065, 0.111, 0.18, 0.147, None),
    "History, 2 space, 3-D": (0.085, 0.164, 0.182, 0.156, None),
    "History, 2 space, 4-D": (0.103, 0.155, 0.188, 0.164, None),
    "Cyclic HMM, order 1": (0.061, 0.094, 0.233, 0.199, 1700),
    "Cyclic HMM, order 2": (0.078, 0.131, 0.266, 0.221, 1667),
    "Cyclic HMM, order 3": (0.064, 0.128, 0.271, 0.228, 1225),
    "Cyclic HMM, order 4": (0.059, 0.13, 0.275, 0.233, 1200),
    "Markov, 1 space, order 1": (0.097, 0.176, 0.313, 0.205, 4350),
    "Markov, 1 space, order 2": (0.221, 0.364, 0.341, 0.319, 65),
    "Markov, 2 space, order 1": (0.252, 0.305, 0.33, 0.3, 65),
    "Markov, 2 space, order 2": (0.349, 0.326, 0.197, 0.289, None),
}


@dataclass
class Trial:
    """The chance that one method gave to each symbol that really came next: (samples, 2) each."""

    chances: list[Floats] = field(default_factory=list)
    symbols: list[Ints] = field(default_factory=list)
    cpu_s: float = 0.0

    def add(self, predict: Predictor, symbols: Ints) -> None:
        started = time.process_time()
        predictions = predict(symbols[:-1])
        self.cpu_s += time.process_time() - started
        given = np.take_along_axis(predictions, symbols[1:, :, None], axis=2)[..., 0]
        self.chances.append(given[WARM_UP:])
        self.symbols.append(symbols[1 + WARM_UP :])

    def drop_out(self) -> Floats:
        """How often it did worse than a uniform guess, for each stream."""
        share: Floats = (np.concatenate(self.chances) < 1 / PROTOTYPES).mean(axis=0)
        return share

    def mean_prediction(self) -> Floats:
        """Averaged for each symbol and then over symbols, as in the thesis."""
        streams = zip(np.concatenate(self.chances).T, np.concatenate(self.symbols).T, strict=True)
        return np.array([np.mean([c[s == k].mean() for k in np.unique(s)]) for c, s in streams])

    def rate(self) -> float:
        return sum(len(each) + WARM_UP for each in self.chances) / max(self.cpu_s, 1e-6)


def study_predictors(walks: Sequence[ScoredWalk], seed: int) -> Findings:
    by_cow = defaultdict(list)
    for walk in walks:
        if walk.mobility == 0:
            by_cow[walk.cow].append(in_real_time(find_strides(walk.walk)))
    cows = [by_cow[cow] for cow in np.random.default_rng(seed).permutation(sorted(by_cow))]
    few = _cross_validate([own[0] for own in cows[:FEW_COWS]], FEW_COWS // 2, seed)
    many = _cross_validate([[each for walk in own for each in walk] for own in cows], 3, seed)
    return Findings([_table(few, many, len(cows))], _plot(few, many))


def _cross_validate(cows: list[list[Stretch]], folds: int, seed: int) -> dict[str, Trial]:
    trials: dict[str, Trial] = defaultdict(Trial)
    for fold in range(folds):
        train = [each for place, own in enumerate(cows) if place % folds != fold for each in own]
        test = [each for own in cows[fold::folds] for each in own]
        codebooks = fit_codebooks(np.concatenate([each.poses for each in train]), seed)
        legs = [quantise(each.poses, codebooks)[:, :2].copy() for each in (*train, *test)]
        for name, predict in _methods(train, legs[: len(train)]):
            for symbols in legs[len(train) :]:
                trials[name].add(predict, symbols)
    return trials


def _methods(stretches: list[Stretch], sequences: list[Ints]) -> Iterator[tuple[str, Predictor]]:
    for spaces in (1, 2):
        for size in range(1, 5):
            yield f"History, {spaces} space, {size}-D", history_classifier(sequences, spaces, size)
    yield "History, 1 space, 2-D, raw densities", history_classifier(sequences, 1, 2, False)
    hmm = fit_hmm(stretches, sequences)
    for order in range(1, 5):
        yield f"Cyclic HMM, order {order}", cyclic_hmm(hmm, order)
    for spaces in (1, 2):
        for order in (1, 2):
            yield f"Markov, {spaces} space, order {order}", markov_chain(sequences, spaces, order)


def _table(few: dict[str, Trial], many: dict[str, Trial], cows: int) -> Table:
    rows = []
    for name, trial in few.items():
        *published, rate = THESIS.get(name, (None,) * 5)
        ours = [*trial.drop_out(), *trial.mean_prediction()]
        cells = [beside(figure, theirs, 3) for figure, theirs in zip(ours, published, strict=True)]
        more = [f"{f.mean():.3f}" for f in (many[name].drop_out(), many[name].mean_prediction())]
        rows.append([name, *cells, beside(round(trial.rate(), -3), rate, 0), *more])
    columns = ["Predictor", "Drop-out, front", "Drop-out, rear", "Mean, front", "Mean, rear"]
    columns += ["A second", f"Drop-out, {cows} cows", f"Mean, {cows} cows"]
    title = (
        f"Real sound cows: one walk from each of {FEW_COWS}, leaving two out (thesis in brackets)"
    )
    return Table(title, columns, rows)


def _plot(few: dict[str, Trial], many: dict[str, Trial]) -> Figure:
    plot, axes = panels([f"{FEW_COWS} cows", "Every sound cow"])
    for panel, trials in zip(axes, (few, many), strict=True):
        for family in ("History", "Cyclic HMM", "Markov"):
            own = [trial for name, trial in trials.items() if name.startswith(family)]
            places = [(trial.drop_out().mean(), trial.mean_prediction().mean()) for trial in own]
            panel.plot(*zip(*places, strict=True), "o", label=family)
        panel.set(xlabel="Drop-out rate (lower is better)", ylabel="Mean prediction")
        panel.set(xlim=(0, None), ylim=(0, None))
    axes[0].legend(frameon=False, fontsize=8)
    return plot
