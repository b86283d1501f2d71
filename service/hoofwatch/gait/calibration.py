"""Moves one camera's scores onto a vet's scale, and measures how well the two agree.

Another camera or farm mostly shifts every cow's log-odds by one amount, and a few scores can find
that. But a line drawn through a few noisy scores is worse than the scorer's own, which rests on
hundreds. So the line between sound and lame moves only once the scores show that it is misplaced.
"""

import math
from collections import Counter
from collections.abc import Sequence, Sized
from dataclasses import dataclass
from typing import Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, FiniteFloat

from hoofwatch.arrays import Bools, Floats, Ints
from hoofwatch.errors import InputError
from hoofwatch.gait.mobility import LAME_FROM, SCORES, from_log_odds, mobility_scores, to_log_odds

MIN_SCORES = 10
ODDS_TO_MOVE = 10  # that the line is misplaced; lowering it lets chance move a camera that is right
ALIKE = 0.45  # the correlation between the scorer's errors on two walks of one cow
Z_95 = 1.96
_SHIFTS = np.linspace(-12, 12, 241)
# Prior standard deviations: the shift, the log of the stretch, and each boundary's own offset.
_PRIOR_SD = np.array([3.0, 0.4, 0.7, 0.7, 0.7])
_LEAVE_THE_LAME_LINE = np.array([0, 0, 1, 0, 1])

FEWEST_TO_JUDGE = 15  # cows, before a camera's agreement with the vet can be judged
FEWEST_OF_EACH = 3  # of those, the lame ones, and the others
LEAST_LEAD = 0.1  # of sensitivity over the share of sound cows called lame, at its lower limit

Probabilities = Sequence[Sequence[float]] | Floats  # (passes, 4)
Cows = Sequence[object] | Ints  # for each pass, anything that tells its cow from the others
Interval = tuple[float, float]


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
    lame_cows: int = 0
    sound_cows: int = 0
    sensitivity_interval: Interval | None = None  # 95%, counting each cow once
    specificity_interval: Interval | None = None


def fit_calibration(
    probabilities: Probabilities, scores: Sequence[int] | Ints, cows: Cows | None = None
) -> Calibration:
    """The most probable calibration, from uncalibrated passes and the vet's 0-3 score for each.

    `cows` says whose each pass is. Without it, each is taken to be another cow's.
    """
    if len(scores) < MIN_SCORES:
        raise InputError(f"calibrating takes at least {MIN_SCORES} scored cows, not {len(scores)}")
    if len(set(scores)) < 2:
        raise InputError("every cow has the same score; include both sound and lame cows")
    return _fit(to_log_odds(np.asarray(probabilities)), np.asarray(scores), _weights(scores, cows))


def _weights(scores: Sized, cows: Cows | None) -> Floats:
    """Further walks of one cow mostly repeat what her first has shown."""
    if cows is None:
        return np.ones(len(scores))
    walks = Counter(cows)
    return np.array([1 / (1 + ALIKE * (walks[cow] - 1)) for cow in cows])


def _fit(log_odds: Floats, scores: Ints, weights: Floats) -> Calibration:
    from scipy.optimize import minimize  # slow to import, and scoring does not need it

    centre, moves = log_odds.mean(), _is_misplaced(log_odds, scores, weights)
    spread = _PRIOR_SD if moves else _PRIOR_SD * _LEAVE_THE_LAME_LINE

    def line(steps: Floats) -> tuple[float, Floats]:
        shift, stretch, *own = steps * spread
        return np.exp(stretch), (1 - np.exp(stretch)) * centre + shift + np.array(own)

    def cost(steps: Floats) -> float:
        slope, offsets = line(steps)
        chances = from_log_odds(slope * log_odds + offsets)[np.arange(len(scores)), scores]
        return float(steps @ steps / 2 - weights @ np.log(chances + 1e-9))

    start = np.array([moves * (-1 - centre) / _PRIOR_SD[0], 0, 0, 0, 0])
    slope, offsets = line(minimize(cost, start, method="L-BFGS-B", bounds=[(-9, 9)] * 5).x)
    return Calibration(slope=slope, offsets=tuple(offsets))


def _is_misplaced(log_odds: Floats, scores: Ints, weights: Floats) -> bool:
    """Whether some shift explains the scores, or just who is lame, far better than none does."""
    shifted = from_log_odds(log_odds + _SHIFTS[:, None, None])  # shift, pass, score
    lame = shifted[..., LAME_FROM:].sum(axis=-1)
    prior = np.exp(-((_SHIFTS / _PRIOR_SD[0]) ** 2) / 2)
    for chances in (
        shifted[:, np.arange(len(scores)), scores],
        np.where(scores >= LAME_FROM, lame, 1 - lame),
    ):
        fit = np.log(np.maximum(chances, 0) + 1e-9) @ weights
        likelihood = np.exp(fit - fit.max())
        if np.average(likelihood, weights=prior) > ODDS_TO_MOVE * likelihood[len(_SHIFTS) // 2]:
            return True
    return False


def held_out_probabilities(
    probabilities: Probabilities, scores: Sequence[int] | Ints, cows: Cows
) -> Floats:
    """Each pass under a calibration fitted without its cow, for an honest figure of agreement."""
    before, truth = np.asarray(probabilities, dtype=float), np.asarray(scores)
    log_odds, weights = to_log_odds(before), _weights(scores, cows)
    numbers = {cow: number for number, cow in enumerate(dict.fromkeys(cows))}
    folds = np.array([numbers[cow] % 10 for cow in cows])
    after = before.copy()
    for fold in set(folds):
        others = folds != fold
        calibration = _fit(log_odds[others], truth[others], weights[others])
        after[~others] = calibration.apply_all(before[~others])
    return after


def agreement(
    probabilities: Probabilities, scores: Sequence[int] | Ints, cows: Cows | None = None
) -> Agreement:
    ours, theirs = mobility_scores(np.reshape(probabilities, (-1, SCORES))), np.asarray(scores)
    lame, whose = theirs >= LAME_FROM, np.arange(len(theirs)) if cows is None else np.array(cows)
    right = (ours >= LAME_FROM) == lame
    lame_cows, sound_cows = len(set(whose[lame])), len(set(whose[~lame]))
    sensitivity, specificity = _share(right[lame]), _share(right[~lame])
    return Agreement(
        count=len(theirs),
        exact=float((ours == theirs).mean()),
        accuracy=float(right.mean()),
        sensitivity=sensitivity,
        specificity=specificity,
        weighted_kappa=weighted_kappa(ours, theirs),
        lame_cows=lame_cows,
        sound_cows=sound_cows,
        sensitivity_interval=interval_of(sensitivity, lame_cows),
        specificity_interval=interval_of(specificity, sound_cows),
    )


def interval_of(share: float | None, count: int) -> Interval | None:
    """Wilson's 95% interval for a share of this many."""
    if share is None:
        return None
    extra = Z_95**2 / count
    middle = (share + extra / 2) / (1 + extra)
    half = math.sqrt(extra * share * (1 - share) + extra**2 / 4) / (1 + extra)
    return max(middle - half, 0.0), min(middle + half, 1.0)


def doubt_about(figures: Agreement) -> str | None:
    """Why these figures do not show that a camera agrees with the vet, or None if they do."""
    lame, sound = figures.lame_cows, figures.sound_cows
    if lame + sound < FEWEST_TO_JUDGE or min(lame, sound) < FEWEST_OF_EACH:
        return (
            f"judging it takes {FEWEST_TO_JUDGE} cows, of which {FEWEST_OF_EACH} are lame and"
            f" {FEWEST_OF_EACH} are not; the vet has scored {lame} lame and {sound} not"
        )
    found, cleared = figures.sensitivity or 0, figures.specificity or 0
    lows = [
        each[0] for each in (figures.sensitivity_interval, figures.specificity_interval) if each
    ]
    # Newcombe's lower limit for the difference between the shares of each that are called lame.
    if found + cleared - 1 - math.dist((found, cleared), lows) < LEAST_LEAD:
        return "so far, the camera could agree this well with the vet largely by chance"
    return None


def weighted_kappa(ours: Ints, theirs: Ints) -> float | None:
    """Cohen's kappa with linear weights."""
    apart = np.abs(np.arange(SCORES)[:, None] - np.arange(SCORES))
    by_chance = np.bincount(ours, minlength=SCORES) @ apart @ np.bincount(theirs, minlength=SCORES)
    return float(1 - np.abs(ours - theirs).sum() * len(ours) / by_chance) if by_chance else None


def _share(right: Bools) -> float | None:
    return float(right.mean()) if len(right) else None
