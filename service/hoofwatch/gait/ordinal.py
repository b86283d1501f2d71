"""From traits to the four probabilities, by three logistic models.

One asks whether she is lame; one whether, if not, she is still imperfect; and one whether, if so,
she is severe. Posture answers the second, but the first needs the legs and the head's rhythm too,
so a single set of weights for every boundary fits worse.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from hoofwatch.arrays import Floats
from hoofwatch.gait.vocabulary import TRAITS

INPUTS = tuple(name for name, trait in TRAITS.items() if trait.in_score)
DIRECTIONS = np.array([TRAITS[name].direction for name in INPUTS])
LIMIT = 2.5  # standard deviations; one badly measured trait cannot outvote all the rest
MIN_PUSH = 0.25  # log-odds that a trait must add to be named


def as_row(traits: Mapping[str, float]) -> Floats:
    return np.array([traits[name] for name in INPUTS])


def signs(rows: Floats, centre: Floats, scale: Floats) -> Floats:
    """Traits in standard deviations towards lameness, softly limited."""
    limited: Floats = LIMIT * np.tanh(DIRECTIONS * (rows - centre) / scale / LIMIT)
    return limited


@dataclass(frozen=True)
class OrdinalModel:
    centre: Floats  # (inputs,)
    scale: Floats
    weights: Floats  # (inputs, 3): imperfect, lame, severe; never negative
    intercepts: Floats  # (3,)
    lame_odds: float  # how much likelier an imperfect cow is to be lame on farms than in training

    def probabilities(self, rows: Floats) -> Floats:
        """From (..., inputs) to (..., 4)."""
        log_odds = signs(rows, self.centre, self.scale) @ self.weights + self.intercepts
        imperfect, lame, severe = np.moveaxis(1 / (1 + np.exp(-log_odds)), -1, 0)
        sound, mild = (1 - lame) * (1 - imperfect), (1 - lame) * imperfect
        # Only the split between 1 and lame moves with the herd; the chance of 0 stays as fitted.
        moved = mild * (1 - (mild + lame) / (mild + lame * self.lame_odds))
        mild, lame = mild - moved, lame + moved
        return np.stack([sound, mild, lame * (1 - severe), lame * severe], axis=-1)

    def drivers(self, row: Floats, lame: bool) -> tuple[str, ...]:
        """Up to three traits that pushed her furthest from the average cow towards this answer."""
        pushes = signs(row, self.centre, self.scale) * self.weights[:, int(lame)]
        return tuple(INPUTS[each] for each in np.argsort(-pushes)[:3] if pushes[each] > MIN_PUSH)
