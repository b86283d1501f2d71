"""How a scorer's probabilities stray from a cow's true mobility.

On the log-odds scale a pass reads as the mean for her true score, plus a part that stays with the
cow, plus a part that is new each time. Both are in units of that score's own scatter.
"""

from dataclasses import dataclass

import numpy as np

from hoofwatch.arrays import Floats, Ints
from hoofwatch.errors import InputError
from hoofwatch.gait.mobility import SCORES, from_log_odds, to_log_odds


@dataclass(frozen=True)
class ScoreErrors:
    means: Floats  # (4 true scores, 3 boundaries)
    scatter: Floats  # (4,)
    lasting: Floats  # (n, 3), drawn once for each cow
    passing: Floats  # (m, 3), drawn for each pass

    @property
    def lasting_share(self) -> float:
        """Of the errors' variance."""
        return float(self.lasting.var() / (self.lasting.var() + self.passing.var()))

    def draw(self, mobility: Ints, rng: np.random.Generator) -> Floats:
        """From true scores (cows, passes), probabilities (cows, passes, 4)."""
        lasting = self.lasting[rng.integers(len(self.lasting), size=(len(mobility), 1))]
        passing = self.passing[rng.integers(len(self.passing), size=mobility.shape)]
        return from_log_odds(
            self.means[mobility] + self.scatter[mobility, None] * (lasting + passing)
        )


def measured_errors(probabilities: Floats, mobility: Ints, cows: Ints) -> ScoreErrors:
    """From held-out scores (repeats, walks, 4) of real walks, by one-way analysis of variance."""
    if np.bincount(mobility, minlength=SCORES).min() < 2 or len(set(cows)) == len(cows):
        raise InputError("this takes two walks at every score, and cows that walk more than once")
    log_odds = to_log_odds(probabilities)
    means = np.array([log_odds[:, mobility == score].mean(axis=(0, 1)) for score in range(SCORES)])
    errors = log_odds - means[mobility]
    scatter = np.array([errors[:, mobility == score].std() for score in range(SCORES)])
    errors /= scatter[mobility, None]

    _, cow, walks = np.unique(cows, return_inverse=True, return_counts=True)
    own_mean = np.stack([errors[:, cow == each].mean(axis=1) for each in range(len(walks))], axis=1)
    repeated = walks[cow] > 1
    n = walks[cow][repeated, None]
    passing = (errors - own_mean[:, cow])[:, repeated] * np.sqrt(n / (n - 1))
    # A cow's mean still holds some passing error, so the means are scaled to what is left of 1.
    lasting = own_mean - own_mean.mean()
    lasting *= np.sqrt(max(1 - passing.var(), 0) / lasting.var())
    return ScoreErrors(means, scatter, lasting.reshape(-1, 3), passing.reshape(-1, 3))


def made_up_errors(rng: np.random.Generator) -> ScoreErrors:
    """Believable errors that need no data, for the demo and the benchmarks."""
    boundaries = np.array([2.0, -1.5, -4.5])
    return ScoreErrors(
        means=np.array([-4.0, -0.8, 3.2, 6.5])[:, None] + boundaries,
        scatter=np.full(SCORES, 1.2),
        lasting=rng.normal(0, 0.55, (500, 1)).repeat(3, axis=1),
        passing=rng.normal(0, 0.83, (5000, 1)).repeat(3, axis=1),
    )
