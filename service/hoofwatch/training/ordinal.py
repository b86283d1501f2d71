"""Fits the ordinal model, and the model of partly seen walks.

A few hundred walks cannot support many free weights. So each trait may only push the way that vets
say it does, and a ridge holds the weights back. Farms share the weights.
Each has its own zero for the traits, which is its sound cows' mean, and its own intercepts.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from hoofwatch.arrays import Bools, Floats, Ints
from hoofwatch.gait.measuring import Seen
from hoofwatch.gait.mobility import LAME_FROM, SCORES
from hoofwatch.gait.ordinal import INPUTS, OrdinalModel, signs
from hoofwatch.gait.partial import PartialModel, shortness

RIDGE = 3.0  # anything from 1 to 10 scores held-out cows equally well
LAME_ON_FARMS = 0.25  # the share that the score expects; the training herd was sounder than most


@dataclass(frozen=True)
class Example:
    farm: str
    mobility: int
    row: Floats  # from `as_row`, with every input measured
    seen: Seen
    weight: float  # the examples from one walk share a weight of 1
    cuts: Sequence[tuple[Floats, Seen]]  # short parts of the same walk


def fit_judges(examples: Sequence[Example]) -> tuple[dict[str, OrdinalModel], PartialModel]:
    """An ordinal model for each farm. The first farm sets the traits' scale and covariance."""
    farms = list(dict.fromkeys(each.farm for each in examples))
    on_farm = np.array([[each.farm == farm for farm in farms] for each in examples])
    rows, weights = (
        np.array([each.row for each in examples]),
        np.array([e.weight for e in examples]),
    )
    mobility = np.array([each.mobility for each in examples])

    sound = on_farm.T * weights * (mobility == 0)
    zeros, home = sound @ rows / sound.sum(axis=1, keepdims=True), weights * on_farm[:, 0]
    centres = zeros - zeros[0] + np.average(rows, axis=0, weights=home)
    scale = np.sqrt(np.average((rows - centres[0]) ** 2, axis=0, weights=home)) + 1e-9
    measured = signs(rows, on_farm @ centres, scale)
    cuts = [
        (signs(row, centre, scale) - whole, shortness(seen) - shortness(each.seen))
        for each, centre, whole in zip(examples, on_farm @ centres, measured, strict=True)
        for row, seen in each.cuts
    ]
    partial = _fit_partial(measured, home, *map(np.array, zip(*cuts, strict=True)))
    inputs = np.array(
        [partial.whole(z, e.seen)[0] for z, e in zip(measured, examples, strict=True)]
    )

    is_lame, design = mobility >= LAME_FROM, np.column_stack([inputs, on_farm])
    questions = ((mobility == 1, ~is_lame), (is_lame, True), (mobility == 3, is_lame))
    terms = np.stack(
        [
            logistic(design, truth, weights * asked, RIDGE, len(INPUTS))
            for truth, asked in questions
        ],
        1,
    )
    shared, intercepts = np.split(terms, [len(INPUTS)])
    return {
        farm: OrdinalModel(centre, scale, shared, own, _lame_odds(mobility, weights * here))
        for farm, centre, own, here in zip(farms, centres, intercepts, on_farm.T, strict=True)
    }, partial


def _fit_partial(whole: Floats, weights: Floats, errors: Floats, shorter: Floats) -> PartialModel:
    """`errors` and `shorter` compare each cut with its whole walk: (cuts, inputs)."""
    shorter = np.where(np.isfinite(errors), np.maximum(shorter, 0), 0)
    errors, total = np.nan_to_num(errors) * (shorter > 0), shorter.sum(axis=0) + 1e-9
    bias = errors.sum(axis=0) / total
    variance = ((errors - bias * shorter) ** 2).sum(axis=0) / total
    return PartialModel(np.cov(whole.T, aweights=weights), bias, variance)


def logistic(design: Floats, truth: Bools, weights: Floats, ridge: float, signed: int) -> Floats:
    """Ridge logistic regression. The first `signed` terms are never negative; the rest are free."""
    is_signed = np.arange(design.shape[1]) < signed
    penalty = np.where(is_signed, ridge, 0.01)

    def cost_and_slope(terms: Floats) -> tuple[float, Floats]:
        log_odds = design @ terms
        cost = _log_loss(log_odds, truth, weights) + penalty @ terms**2 / 2
        return float(cost), (weights * (expit(log_odds) - truth)) @ design + penalty * terms

    bounds = [(0 if each else None, None) for each in is_signed]
    terms: Floats = minimize(cost_and_slope, np.zeros(len(penalty)), jac=True, bounds=bounds).x
    return terms


def _log_loss(log_odds: Floats, truth: Bools, weights: Floats) -> float:
    return float(weights @ (np.logaddexp(0, log_odds) - truth * log_odds))


def _lame_odds(mobility: Ints, weights: Floats) -> float:
    """Bayes's rule, for a herd in which some of the training herd's mild cases are lame."""
    shares = np.bincount(mobility, weights, SCORES) / weights.sum()
    mild, lame = shares[1], shares[LAME_FROM:].sum()
    worsened = np.clip(LAME_ON_FARMS - lame, 0, mild / 2)
    return float((1 + worsened / lame) / (1 - worsened / mild))
