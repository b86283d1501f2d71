"""Fits the ordinal model.

A couple of hundred walks cannot support many free weights. So each trait may only push the way
that vets say it does, and the strength of the ridge is chosen on held-out cows.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize, minimize_scalar
from scipy.special import expit

from hoofwatch.arrays import Bools, Floats, Ints
from hoofwatch.gait.mobility import LAME_FROM, SCORES
from hoofwatch.gait.ordinal import OrdinalModel, signs

RIDGES = (1.0, 3.0, 10.0)
INNER_FOLDS = 4
# Severe cows are too few to fit even a slope, so they are taken to lie further along the lame line.
SEVERE_SLOPE = 0.5
LAME_ON_FARMS = 0.25  # the share that the score expects; the training herd was sounder than most


@dataclass(frozen=True)
class Examples:
    """Rows of traits. The rows of one walk share a weight of 1 between them."""

    rows: Floats
    weights: Floats
    mobility: Ints
    cows: Ints


def fit_ordinal(examples: Examples) -> OrdinalModel:
    traits, weights, mobility = examples.rows[:, :-1], examples.weights, examples.mobility
    centre = np.average(traits, axis=0, weights=weights)
    scale = np.sqrt(np.average((traits - centre) ** 2, axis=0, weights=weights)) + 1e-9
    inputs = signs(examples.rows, centre, scale)
    is_lame = mobility >= LAME_FROM
    imperfect = _tuned_logistic(inputs, mobility == 1, weights * ~is_lame, examples.cows)
    lame = _tuned_logistic(inputs, is_lame, weights, examples.cows)
    along = SEVERE_SLOPE * inputs @ lame[:-1]
    intercept = minimize_scalar(
        lambda level: _log_loss(along + level, mobility == 3, weights * is_lame), bounds=(-8, 2)
    ).x
    terms = np.stack([imperfect, lame, np.append(SEVERE_SLOPE * lame[:-1], intercept)], axis=1)
    shares = np.bincount(mobility, weights, SCORES) / weights.sum()
    return OrdinalModel(centre, scale, terms[:-1], terms[-1], _lame_odds(shares))


def logistic(inputs: Floats, truth: Bools, weights: Floats, ridge: float) -> Floats:
    """Ridge logistic regression with no negative weight. The intercept comes last."""
    design = np.column_stack([inputs, np.ones(len(inputs))])
    penalty = np.append(np.full(inputs.shape[1], ridge), 0.01)

    def cost_and_slope(terms: Floats) -> tuple[float, Floats]:
        log_odds = design @ terms
        cost = _log_loss(log_odds, truth, weights) + penalty @ terms**2 / 2
        return cost, (weights * (expit(log_odds) - truth)) @ design + penalty * terms

    bounds = [(0, None)] * inputs.shape[1] + [(None, None)]
    terms: Floats = minimize(cost_and_slope, np.zeros(len(penalty)), jac=True, bounds=bounds).x
    return terms


def _tuned_logistic(inputs: Floats, truth: Bools, weights: Floats, cows: Ints) -> Floats:
    def held_out_loss(ridge: float) -> float:
        log_odds = np.zeros(len(inputs))
        for fold in range(INNER_FOLDS):
            held = cows % INNER_FOLDS == fold
            terms = logistic(inputs, truth, weights * ~held, ridge)
            log_odds[held] = inputs[held] @ terms[:-1] + terms[-1]
        return _log_loss(log_odds, truth, weights)

    return logistic(inputs, truth, weights, min(RIDGES, key=held_out_loss))


def _log_loss(log_odds: Floats, truth: Bools, weights: Floats) -> float:
    return float(weights @ (np.logaddexp(0, log_odds) - truth * log_odds))


def _lame_odds(shares: Floats) -> float:
    """Bayes's rule, for a herd in which some of the training herd's mild cases are lame."""
    mild, lame = shares[1], shares[LAME_FROM:].sum()
    worsened = np.clip(LAME_ON_FARMS - lame, 0, mild / 2)
    return float((1 + worsened / lame) / (1 - worsened / mild))
