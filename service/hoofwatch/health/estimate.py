"""How much of a herd is lame, allowing for the scorer's errors.

Counting the cows that score 2 or 3 overstates a sound herd, because alerts lean towards looking at
a cow, and some sound cows always read high. Instead, each cow gives a likelihood ratio: how much
likelier her passes are if she is lame than if she is not. The estimate is the share of lame cows
under which all those passes together are likeliest.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

STEP = 0.5  # evidence is a log likelihood ratio in whole steps, so that SQL can count cows by it
STRONGEST = 14
EVEN_LEVEL = -0.95  # equally likely in lame and other cows; 0.1 higher takes 2 points off
LASTING_SHARE = 0.45  # of the scorer's error, the part that more passes of one cow do not remove
SCORER_DOUBT = 0.45  # the standard deviation of an error that all the log ratios share
COVERAGE = 0.9

_SHARES = np.linspace(0, 1, 201)
_DOUBTS = np.array([0.0, -2, -1.5, -1, -0.5, 0.5, 1, 1.5, 2])  # in standard deviations
_RATIOS = np.exp(STEP * np.arange(-STRONGEST, STRONGEST + 1) + SCORER_DOUBT * _DOUBTS[:, None])
_LOG_LIKELIHOODS = np.log(1 + _SHARES[:, None] * (_RATIOS[:, None] - 1))  # doubt, share, evidence


@dataclass(frozen=True)
class Estimate:
    share: float
    low: float  # the true share lies between these two nine times in ten
    high: float


def evidence_of(level: float, readings: float) -> int:
    """From a cow's mean level, and the number of readings that it rests on."""
    ratio = (level - EVEN_LEVEL) / (LASTING_SHARE + (1 - LASTING_SHARE) / readings)
    return max(-STRONGEST, min(round(ratio / STEP), STRONGEST))


def estimate(cows: Mapping[int, int]) -> Estimate | None:
    """From the number of cows with each `evidence_of`. None if there are none."""
    if not cows:
        return None
    fit = _LOG_LIKELIHOODS @ [cows.get(step, 0) for step in range(-STRONGEST, STRONGEST + 1)]
    chances = np.exp(fit - fit.max(axis=1, keepdims=True))
    below = np.exp(-(_DOUBTS**2) / 2) @ (chances / chances.sum(axis=1, keepdims=True)).cumsum(1)
    ends = np.searchsorted(below / below[-1], [(1 - COVERAGE) / 2, (1 + COVERAGE) / 2])
    best = fit[0].argmax()
    return Estimate(*_SHARES[[best, min(best, ends[0]), max(best, ends[1])]].round(3).tolist())
