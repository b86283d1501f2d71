"""From traits to the four probabilities, by three logistic models.

One asks whether she is lame; one whether, if not, she is still imperfect; and one whether, if so,
she is severe. Posture answers the second, but the first needs the legs and the head's rhythm too,
so a single set of weights for every boundary fits worse.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product

import numpy as np

from hoofwatch.arrays import Floats
from hoofwatch.gait.vocabulary import TRAITS
from hoofwatch.model_file import StoredArrays

INPUTS = tuple(name for name, trait in TRAITS.items() if trait.in_score)
DIRECTIONS = np.array([TRAITS[name].direction for name in INPUTS])
LIMIT = 2.5  # standard deviations; one badly measured trait cannot outvote all the rest
MIN_PUSH = 0.25  # log-odds that a trait must add to be named


# Gauss-Hermite points and weights for a standard normal in three dimensions.
_NODES, _SHARES = np.polynomial.hermite_e.hermegauss(5)
_GRID = np.array(list(product(_NODES, repeat=3)))
_GRID_SHARES = np.prod(list(product(_SHARES / _SHARES.sum(), repeat=3)), axis=1)


def as_row(traits: Mapping[str, float]) -> Floats:
    """The inputs; NaN where one was not measured."""
    return np.array([traits.get(name, np.nan) for name in INPUTS])


def signs(rows: Floats, centre: Floats, scale: Floats) -> Floats:
    """Traits in standard deviations towards lameness, softly limited."""
    limited: Floats = LIMIT * np.tanh(DIRECTIONS * (rows - centre) / scale / LIMIT)
    return limited


def single_peaked(chances: Floats) -> Floats:
    """Fill any dip between two scores: a cow that may be 0 or 2 is as likely to be 1."""
    filled = chances.copy()
    for score in (1, 2):
        lower = np.minimum(filled[..., :score].max(axis=-1), filled[..., score + 1 :].max(axis=-1))
        filled[..., score] = np.maximum(filled[..., score], lower)
    probabilities: Floats = filled / filled.sum(axis=-1, keepdims=True)
    return probabilities


@dataclass(frozen=True)
class OrdinalModel(StoredArrays):
    FILE = "gait_scorer.npz"

    centre: Floats  # (inputs,)
    scale: Floats
    weights: Floats  # (inputs, 3): imperfect, lame, severe; never negative
    intercepts: Floats  # (3,)
    lame_odds: float  # how much likelier an imperfect cow is to be lame on farms than in training

    def probabilities(self, likely: Floats, doubt: Floats) -> Floats:
        """The four chances, averaged over signs with this mean and covariance."""
        variances, axes = np.linalg.eigh(self.weights.T @ doubt @ self.weights)
        strays = _GRID * np.sqrt(np.maximum(variances, 0)) @ axes.T
        log_odds = likely @ self.weights + self.intercepts + strays
        imperfect, lame, severe = np.moveaxis(1 / (1 + np.exp(-log_odds)), -1, 0)
        sound, mild = (1 - lame) * (1 - imperfect), (1 - lame) * imperfect
        # Only the split between 1 and lame moves with the herd; the chance of 0 stays as fitted.
        moved = mild * (1 - (mild + lame) / (mild + lame * self.lame_odds))
        mild, lame = mild - moved, lame + moved
        chances = np.stack([sound, mild, lame * (1 - severe), lame * severe], axis=-1)
        return single_peaked(_GRID_SHARES @ chances)

    def lameness_variance(self, covariance: Floats) -> float:
        """Of the log-odds of lameness, among signs with this covariance."""
        return float(self.weights[:, 1] @ covariance @ self.weights[:, 1]) + 1e-9

    def drivers(self, likely: Floats, lame: bool) -> tuple[str, ...]:
        """Up to three traits that pushed her furthest from the average cow towards this answer."""
        pushes = likely * self.weights[:, int(lame)]
        return tuple(INPUTS[each] for each in np.argsort(-pushes)[:3] if pushes[each] > MIN_PUSH)
