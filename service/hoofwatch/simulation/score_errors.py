"""How a scorer's probabilities stray from a cow's true mobility.

A simulated pass takes the very probabilities that some walk with her true score was given. Which
walk is decided by a rank, of which one part stays with the cow and one is new each time (a Gaussian
copula). So each score's errors have the measured distribution, and a cow that reads high keeps on.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from hoofwatch.arrays import Floats, Ints
from hoofwatch.errors import InputError
from hoofwatch.gait.mobility import LAME_FROM, SCORES, from_log_odds


@dataclass(frozen=True)
class ScoreErrors:
    readings: list[Floats]  # for each true score, (walks, 4) from the soundest-looking to the worst
    lasting_share: float  # of the variance of the ranks' normal scores
    # In the same order, (walks, 5): what a part of each walk was given, and its evidence weight.
    partial: list[Floats] | None = None

    def draw(self, mobility: Ints, rng: np.random.Generator) -> Floats:
        """From true scores (cows, passes), probabilities (cows, passes, 4)."""
        return _at_ranks(self.readings, mobility, self._ranks(mobility, rng))

    def draw_some_partial(
        self, mobility: Ints, share: float, rng: np.random.Generator
    ) -> tuple[Floats, Floats]:
        """The same, and each pass's weight, where a `share` of the passes show part of a walk."""
        ranks = self._ranks(mobility, rng)
        probabilities, weights = _at_ranks(self.readings, mobility, ranks), np.ones(mobility.shape)
        if share and self.partial:
            cut = rng.random(mobility.shape) < share
            parts = _at_ranks(self.partial, mobility, ranks)[cut]
            probabilities[cut], weights[cut] = parts[:, :SCORES], parts[:, SCORES]
        return probabilities, weights

    def _ranks(self, mobility: Ints, rng: np.random.Generator) -> Floats:
        lasting = rng.normal(0, np.sqrt(self.lasting_share), (len(mobility), 1))
        ranks: Floats = ndtr(
            lasting + rng.normal(0, np.sqrt(1 - self.lasting_share), mobility.shape)
        )
        return ranks


def _at_ranks(by_score: list[Floats], mobility: Ints, ranks: Floats) -> Floats:
    drawn = np.empty((*mobility.shape, by_score[0].shape[1]))
    for score, walks in enumerate(by_score):
        places = (ranks[mobility == score] * len(walks)).astype(int)
        drawn[mobility == score] = walks.take(places, axis=0, mode="clip")
    return drawn


def measured_errors(
    probabilities: Floats, mobility: Ints, cows: Ints, partial: Floats | None = None
) -> ScoreErrors:
    """From held-out scores (repeats, walks, 4) of real walks, and (repeats, walks, 5) of parts."""
    if np.bincount(mobility, minlength=SCORES).min() < 2 or len(set(cows)) == len(cows):
        raise InputError("this takes two walks at every score, and cows that walk more than once")
    lameness = probabilities[..., LAME_FROM:].sum(axis=-1)
    readings, parts, normal_scores = [], [], np.empty(lameness.shape)
    for score in range(SCORES):
        its = mobility == score
        order = lameness[:, its].argsort(axis=None)
        readings.append(probabilities[:, its].reshape(-1, SCORES)[order])
        if partial is not None:
            parts.append(partial[:, its].reshape(-1, SCORES + 1)[order])
        ranks = lameness[:, its].argsort().argsort()
        normal_scores[:, its] = ndtri((ranks + 0.5) / its.sum())
    return ScoreErrors(readings, _share_within_cows(normal_scores, cows), parts or None)


def _share_within_cows(errors: Floats, cows: Ints) -> float:
    """The intraclass correlation of errors (repeats, walks), by one-way analysis of variance."""
    _, cow, walks = np.unique(cows, return_inverse=True, return_counts=True)
    own_means = errors @ (cow[:, None] == cow) / walks[cow]
    passing = ((errors - own_means) ** 2).sum(axis=1).mean() / (len(cows) - len(walks))
    return float(max(1 - passing / errors.var(ddof=1), 0))


def made_up_errors() -> ScoreErrors:
    """A kinder scorer than the real one, which needs no data: for the demo and the benchmarks."""
    errors = 1.2 * ndtri(np.linspace(0, 1, 1002)[1:-1, None])
    boundaries = np.array([3.2, 0.0, -3.2])
    middles = (-5.2, -2.2, 1.6, 4.8)
    return ScoreErrors([from_log_odds(middle + boundaries + errors) for middle in middles], 0.3)
