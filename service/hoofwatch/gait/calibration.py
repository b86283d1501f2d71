"""Moves one camera's scores onto a vet's scale, and measures how well the two agree.

Another camera or farm mostly shifts every cow's log-odds by one amount, and a few scores can find
that. Stretching the scale or moving a single boundary takes more evidence.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, FiniteFloat

from hoofwatch.arrays import Bools, Floats, Ints
from hoofwatch.errors import InputError
from hoofwatch.gait.mobility import LAME_FROM, SCORES, from_log_odds, mobility_scores, to_log_odds

MIN_SCORES = 10
# Prior standard deviations: the shift, the log of the stretch, and each boundary's own offset.
_PRIOR_SD = np.array([3.0, 0.4, 0.7, 0.7, 0.7])

Probabilities = Sequence[Sequence[float]] | Floats  # (passes, 4)


class Calibration(BaseModel):
    """A straight line on the log-odds of each boundary. The default changes nothing."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    format: Literal[1] = 1
    slope: FiniteFloat = Field(default=1.0, gt=0)
    offsets: tuple[FiniteFloat, FiniteFloat, FiniteFloat] = (0.0, 0.0, 0.0)

    def apply(self, probabilities: Sequence[float]) -> tuple[float, ...]:
        return tuple(self.apply_all(np.asarray(probabilities)).tolist())

    def apply_all(self, probabilities: Floats) -> Floats:
        return from_log_odds(self.slope * to_log_odds(probabilities) + self.offsets)


@dataclass(frozen=True)
class Agreement:
    """Lame means mobility 2 or 3. A figure is None where the vet's scores cannot give it."""

    count: int
    exact: float
    accuracy: float
    sensitivity: float | None
    specificity: float | None
    weighted_kappa: float | None


def fit_calibration(probabilities: Probabilities, scores: Sequence[int] | Ints) -> Calibration:
    """The most probable calibration, from uncalibrated passes and the vet's 0-3 score for each."""
    from scipy.optimize import minimize  # slow to import, and scoring does not need it

    if len(scores) < MIN_SCORES:
        raise InputError(f"calibrating takes at least {MIN_SCORES} scored cows, not {len(scores)}")
    if len(set(scores)) < 2:
        raise InputError("every cow has the same score; include both sound and lame cows")
    log_odds = to_log_odds(np.asarray(probabilities))
    centre = log_odds.mean()

    def line(steps: Floats) -> tuple[float, Floats]:
        shift, stretch, *own = steps * _PRIOR_SD
        return np.exp(stretch), (1 - np.exp(stretch)) * centre + shift + np.array(own)

    def cost(steps: Floats) -> float:
        slope, offsets = line(steps)
        chances = from_log_odds(slope * log_odds + offsets)[np.arange(len(scores)), scores]
        return float(steps @ steps / 2 - np.log(chances + 1e-9).sum())

    start = np.array([(-1 - centre) / _PRIOR_SD[0], 0, 0, 0, 0])
    slope, offsets = line(minimize(cost, start, method="L-BFGS-B", bounds=[(-9, 9)] * 5).x)
    return Calibration(slope=slope, offsets=tuple(offsets))


def held_out_probabilities(
    probabilities: Probabilities, scores: Sequence[int] | Ints, cows: Sequence[object]
) -> Floats:
    """Each pass under a calibration fitted without its cow, for an honest figure of agreement.

    A pass stays as it was where the other cows are too few to calibrate on.
    """
    before, truth = np.asarray(probabilities, dtype=float), np.asarray(scores)
    numbers = {cow: number for number, cow in enumerate(dict.fromkeys(cows))}
    folds = np.array([numbers[cow] % 10 for cow in cows])
    after = before.copy()
    for fold in set(folds):
        others = folds != fold
        if others.sum() >= MIN_SCORES and len(set(truth[others])) > 1:
            calibration = fit_calibration(before[others], truth[others])
            after[~others] = calibration.apply_all(before[~others])
    return after


def agreement(probabilities: Probabilities, scores: Sequence[int] | Ints) -> Agreement:
    ours, theirs = mobility_scores(np.asarray(probabilities)), np.asarray(scores)
    lame = theirs >= LAME_FROM
    right = (ours >= LAME_FROM) == lame
    return Agreement(
        count=len(theirs),
        exact=float((ours == theirs).mean()),
        accuracy=float(right.mean()),
        sensitivity=_share(right[lame]),
        specificity=_share(right[~lame]),
        weighted_kappa=weighted_kappa(ours, theirs),
    )


def weighted_kappa(ours: Ints, theirs: Ints) -> float | None:
    """Cohen's kappa with linear weights."""
    apart = np.abs(np.arange(SCORES)[:, None] - np.arange(SCORES))
    by_chance = np.bincount(ours, minlength=SCORES) @ apart @ np.bincount(theirs, minlength=SCORES)
    return float(1 - np.abs(ours - theirs).sum() * len(ours) / by_chance) if by_chance else None


def _share(right: Bools) -> float | None:
    return float(right.mean()) if len(right) else None
