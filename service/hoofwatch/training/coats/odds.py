"""Fits the odds of a match by maximum likelihood.

Each look-up is scored twice: as it is, and with her own gallery taken away, so that she is unknown.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from hoofwatch.arrays import Floats
from hoofwatch.coat.odds import OddsModel
from hoofwatch.cows.matching import SURE, unknown_cows
from hoofwatch.training.coats.look_ups import LookUp

# The share of pictures that show nothing useful. Allowing for them keeps a few from flattening the
# whole fit.
USELESS = 1e-3

_START = np.array([0.1, 0.1, 0.1, 0.1, -25, 100, -90, 3, -1, 20, -15, 0.5, 0.03, 0.25, 2])
_SCALES = np.array([0.1, 0.1, 0.1, 0.1, 10, 30, 30, 1, 3, 10, 10, 1, 0.03, 0.25, 2])


class LookUps:
    """Many look-ups, as arrays."""

    def __init__(self, look_ups: Sequence[LookUp]) -> None:
        self.correlations = np.array([each.correlations.T for each in look_ups])
        self.mismatches = np.array([each.mismatches.swapaxes(0, 1) for each in look_ups])
        self.markings = np.array([each.markings for each in look_ups])
        self.herds = np.array([each.herd for each in look_ups])

    def log_chances(self, model: OddsModel) -> tuple[Floats, Floats]:
        """Of each cow, and last of an unknown one: with her own gallery first, then without it."""
        costs = (self.mismatches.reshape(-1, len(model.trait_costs)) @ model.trait_costs).reshape(
            self.correlations.shape
        )
        likeness = np.fmax.reduce(np.maximum(self.correlations - costs, 0), axis=1)
        return (
            self._log_chances(model, likeness, self.herds),
            self._log_chances(model, likeness[:, 1:], self.herds - 1),
        )

    def _log_chances(self, model: OddsModel, likeness: Floats, herds: Floats) -> Floats:
        log_odds = model.log_odds(likeness, -np.sort(-likeness), herds, self.markings)
        odds = np.nan_to_num(np.exp(np.minimum(log_odds, 50)) + USELESS, nan=1e-30)
        chances: Floats = log_softmax(np.log(np.column_stack([odds, unknown_cows(herds)])), axis=1)
        return chances


def fit_odds(look_ups: LookUps) -> OddsModel:
    unknown = unknown_cows(look_ups.herds)
    is_unknown = unknown / (unknown + look_ups.herds)

    def surprise(steps: Floats) -> float:
        known, left_out = look_ups.log_chances(_model(steps))
        return -float(np.mean((1 - is_unknown) * known[:, 0] + is_unknown * left_out[:, -1]))

    # Only the two sets of weights may be negative.
    bounds = [(None if 4 <= at < 12 else -0.99, None) for at in range(len(_START))]
    best = minimize(surprise, np.zeros(len(_START)), bounds=bounds, options={"ftol": 1e-6})
    model, by_markings = _model(best.x, digits=4), np.argsort(look_ups.markings)
    is_sure = np.exp(look_ups.log_chances(model)[0][by_markings, 0]) >= SURE / (1 + SURE)
    turning = by_markings[np.argmax(np.cumsum(0.5 - is_sure))]
    return replace(model, least_markings=round(float(look_ups.markings[turning]), 4))


def _model(steps: Floats, digits: int = 15) -> OddsModel:
    values = np.round(_START + steps * _SCALES, digits).tolist()
    return OddsModel(values[:4], values[4:8], values[8:12], *values[12:])
