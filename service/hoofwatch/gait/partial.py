"""What a partly seen walk says about the whole one.

Traits go together: a cow with an arched back tends to take short steps. So the signs of a whole,
clear walk are taken to be jointly Gaussian, and each measurement to be one of them plus an error.
The error grows as less of the walk is seen and as the tracker is less sure. Conditioning gives the
likely signs and their remaining doubt, and the score is averaged over that doubt.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from hoofwatch.arrays import Floats
from hoofwatch.gait.measuring import Seen
from hoofwatch.gait.ordinal import INPUTS
from hoofwatch.model_file import StoredArrays

ENOUGH = 3.0  # strides, or seconds for posture; a longer walk measures no better
POSTURE = ("back_arch", "head_height", "nose_height")
_OF_POSTURE = np.isin(INPUTS, POSTURE)
# How much each trait relies on her back, her head and her legs being seen well. The rhythms of her
# back and head take only their timing from the legs, and the gait models read all three parts.
_RELIANCE = {
    "back_arch": (1, 0, 0),
    "head_height": (0, 1, 0),
    "nose_height": (0, 1, 0),
    "back_rock": (1, 0, 0.25),
    "head_nod": (0, 1, 0.25),
    "head_bob": (0, 1, 0.25),
    "gait_model_evidence": (1, 1, 0.25),
}
_RELIES_ON = np.array([_RELIANCE.get(name, (0, 0, 1)) for name in INPUTS])
_LEAST_TRUST = 0.02


def shortness(seen: Seen) -> Floats:
    """For each input: 0 in a whole walk, 2/3 from one stride or second, and more from less."""
    amounts = np.where(_OF_POSTURE, seen.seconds, seen.strides)
    short: Floats = 1 / np.clip(amounts, 0.5, ENOUGH) - 1 / ENOUGH
    return short


@dataclass(frozen=True)
class PartialModel(StoredArrays):
    """In the units of `ordinal.signs`."""

    FILE = "gait_partial.npz"

    covariance: Floats  # (inputs, inputs), among whole walks
    short_bias: Floats  # (inputs,): the mean error for each unit of `shortness`
    short_variance: Floats  # (inputs,): and its variance

    @classmethod
    def load(cls, folder: Path | None = None) -> Self:
        """A folder from before this model existed uses the shipped one."""
        return super().load(folder if folder and (folder / cls.FILE).exists() else None)

    def whole(self, signs: Floats, seen: Seen) -> tuple[Floats, Floats]:
        """The mean and covariance of her whole walk's signs. An unmeasured sign is NaN."""
        trust = np.maximum([seen.back, seen.head, seen.legs], _LEAST_TRUST)
        short, known = shortness(seen), np.isfinite(signs)
        errors = self.short_variance * short + _RELIES_ON @ (1 / trust - 1) + 1e-9
        shared = self.covariance[known]
        gain = np.linalg.solve(shared[:, known] + np.diag(errors[known]), shared).T
        return gain @ (signs - self.short_bias * short)[known], self.covariance - gain @ shared
