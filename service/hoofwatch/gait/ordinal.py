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
from hoofwatch.model_file import StoredArrays

INPUTS = tuple(name for name, trait in TRAITS.items() if trait.in_score)
DIRECTIONS = np.array([TRAITS[name].direction for name in INPUTS])
FROM_LEGS = np.isin(
    INPUTS,
    [
        "stride_length",
        "tracking_up",
        "stance_share",
        "hoof_lift",
        "front_asymmetry",
        "hind_asymmetry",
    ],
)
# Badly followed legs look short-striding and uneven, so their traits fade as regularity falls.
TRUSTED_REGULARITY = (0.7, 0.95)
LIMIT = 2.5  # standard deviations; one badly measured trait cannot outvote all the rest
MIN_PUSH = 0.25  # log-odds that a trait must add to be named


def as_row(traits: Mapping[str, float]) -> Floats:
    """The inputs, and then how far those from the legs can be trusted."""
    trust = np.interp(traits["leg_regularity"], TRUSTED_REGULARITY, [0, 1])
    return np.array([*(traits[name] for name in INPUTS), trust])


def signs(rows: Floats, centre: Floats, scale: Floats) -> Floats:
    """Traits in standard deviations towards lameness, softly limited and scaled by trust."""
    limited = LIMIT * np.tanh(DIRECTIONS * (rows[..., :-1] - centre) / scale / LIMIT)
    trusted: Floats = limited * np.where(FROM_LEGS, rows[..., -1:], 1)
    return trusted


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

    def probabilities(self, rows: Floats) -> Floats:
        """From (..., inputs) to (..., 4)."""
        log_odds = signs(rows, self.centre, self.scale) @ self.weights + self.intercepts
        imperfect, lame, severe = np.moveaxis(1 / (1 + np.exp(-log_odds)), -1, 0)
        sound, mild = (1 - lame) * (1 - imperfect), (1 - lame) * imperfect
        # Only the split between 1 and lame moves with the herd; the chance of 0 stays as fitted.
        moved = mild * (1 - (mild + lame) / (mild + lame * self.lame_odds))
        mild, lame = mild - moved, lame + moved
        return single_peaked(np.stack([sound, mild, lame * (1 - severe), lame * severe], axis=-1))

    def drivers(self, row: Floats, lame: bool) -> tuple[str, ...]:
        """Up to three traits that pushed her furthest from the average cow towards this answer."""
        pushes = signs(row, self.centre, self.scale) * self.weights[:, int(lame)]
        return tuple(INPUTS[each] for each in np.argsort(-pushes)[:3] if pushes[each] > MIN_PUSH)
