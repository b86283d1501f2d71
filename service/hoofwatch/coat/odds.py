"""The fitted numbers that turn the likeness of two coats into odds that they are one cow."""

import json
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path

import numpy as np

from hoofwatch.arrays import Floats
from hoofwatch.resources import SHIPPED_MODELS

FILE = SHIPPED_MODELS / "coat" / "odds.json"
CROWD = slice(2, 6)  # places among the nearest coats; the first two may both be hers


@dataclass(frozen=True)
class OddsModel:
    """A logistic model, which `hoofwatch train-coats` fits.

    The log odds are a weighted sum of 1, the likeness, the crowd's likeness, and the logarithm of
    the number of coats that the crowd was picked from. Solid coats are compared by little but their
    bones, so they have weights of their own, and most coats get a blend of the two sets.
    """

    trait_costs: list[float]  # the likeness lost when each of `traits.TRAITS` differs wholly
    pied: list[float]
    solid: list[float]
    half_solid: float  # the markings at which the two sets count equally
    usual_crowd: float  # the crowd's likeness in most herds
    small_herd: float  # among this many coats, the usual crowd counts as much as the one found
    least_markings: float = 0.0  # a plainer coat is known again less than half the time

    def log_odds(
        self, likeness: Floats, nearest: Floats, compared: Floats | int, markings: Floats | float
    ) -> Floats:
        """How much likelier each likeness is if she is that cow than if she is an unknown one.

        `nearest` has the likenesses of the nearest coats, best first, and NaN in empty places.
        The last axis of it and of `likeness` is the cows; any axes before that are look-ups.
        """
        crowd = np.where(np.isnan(nearest), self.usual_crowd, nearest)[..., CROWD].mean(axis=-1)
        crowd += (self.usual_crowd - crowd) * self.small_herd / (self.small_herd + compared)
        solid = np.exp2(np.divide(markings, -self.half_solid))[..., None]
        base, slope, for_crowd, for_herd = (solid * self.solid + (1 - solid) * self.pied).T
        base = base + for_crowd * crowd + for_herd * np.log(np.maximum(compared, 1))
        log_odds: Floats = base[..., None] + slope[..., None] * likeness
        return log_odds

    def save(self, path: Path) -> None:
        path.write_text(json.dumps(asdict(self)) + "\n")


@cache
def odds_model() -> OddsModel:
    return OddsModel(**json.loads(FILE.read_bytes()))
