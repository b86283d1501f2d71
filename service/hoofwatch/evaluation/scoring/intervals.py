"""Figures with 95% intervals, by resampling cows, since one cow's walks are alike."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.stats import rankdata

from hoofwatch.arrays import Bools, Floats, Ints

RESAMPLES = 1000

Figure = Callable[[Ints], float]  # computed over the walks at these places


@dataclass(frozen=True)
class Calls:
    """A yes-or-no question put to each walk. Every figure is the mean over the repeats."""

    chances: Floats  # (repeats, walks); over 0.5 means yes
    truth: Bools  # (walks,)

    def accuracy(self, walks: Ints) -> float:
        right = (self.chances[:, walks] > 0.5) == self.truth[walks]
        return float(right.mean()) if len(walks) else np.nan

    def sensitivity(self, walks: Ints) -> float:
        return self.accuracy(walks[self.truth[walks]])

    def specificity(self, walks: Ints) -> float:
        return self.accuracy(walks[~self.truth[walks]])

    def auc(self, walks: Ints) -> float:
        truth = self.truth[walks]
        if truth.all() or not truth.any():
            return np.nan
        ranks = rankdata(self.chances[:, walks], axis=1)[:, truth]
        return float((ranks.mean() - (truth.sum() + 1) / 2) / (~truth).sum())


class Cows:
    """One set of resamples for every figure, so that differences between them are paired."""

    def __init__(self, cows: Ints, seed: int) -> None:
        own = [np.flatnonzero(cows == cow) for cow in np.unique(cows)]
        picks = np.random.default_rng(seed).integers(len(own), size=(RESAMPLES, len(own)))
        self.everyone = np.arange(len(cows))
        self.resamples = [np.concatenate([own[cow] for cow in pick]) for pick in picks]

    def interval(self, figure: Figure) -> tuple[float, float, float]:
        low, high = np.nanquantile([figure(walks) for walks in self.resamples], [0.025, 0.975])
        return figure(self.everyone), low, high

    def cell(self, figure: Figure, style: str) -> str:
        return "{:{style}} ({:{style}} to {:{style}})".format(*self.interval(figure), style=style)

    def cells(self, calls: Calls) -> list[str]:
        """Accuracy, AUC, sensitivity and specificity."""
        return [
            self.cell(calls.accuracy, ".1%"),
            self.cell(calls.auc, ".3f"),
            self.cell(calls.sensitivity, ".0%"),
            self.cell(calls.specificity, ".0%"),
        ]


CALL_COLUMNS = ("Accuracy", "AUC", "Sensitivity", "Specificity")


def difference(first: Figure, second: Figure) -> Figure:
    return lambda walks: first(walks) - second(walks)
