"""The AHDB mobility scale, and what four probabilities say on it."""

from collections.abc import Sequence

import numpy as np

from hoofwatch.arrays import Floats, Ints

SCORES = 4
LAME_FROM = 2
_TINY = 1e-12


def verdict(probabilities: Sequence[float]) -> tuple[int, float]:
    """A pass's `mobility_score` and `lameness_probability`."""
    chances = np.asarray(probabilities)
    return int(mobility_scores(chances)), float(at_least(chances)[LAME_FROM - 1])


def mobility_scores(probabilities: Floats) -> Ints:
    """The median score, so that it is 2 or 3 exactly when lameness is more likely than not."""
    scores: Ints = (at_least(probabilities) > 0.5).sum(axis=-1)
    return scores


def at_least(probabilities: Floats) -> Floats:
    """From (..., 4) probabilities, the chances of at least 1, 2 and 3."""
    return np.minimum(np.cumsum(probabilities[..., :0:-1], axis=-1)[..., ::-1], 1.0)


def to_log_odds(probabilities: Floats) -> Floats:
    """The log-odds of at least 1, 2 and 3."""
    below = np.cumsum(probabilities[..., :-1], axis=-1)
    log_odds: Floats = np.log(at_least(probabilities) + _TINY) - np.log(below + _TINY)
    return log_odds


def from_log_odds(log_odds: Floats) -> Floats:
    """The inverse of `to_log_odds`. Odds that rise along the scale are held level."""
    chances = 1 / (1 + np.exp(-np.minimum.accumulate(np.clip(log_odds, -25, 25), axis=-1)))
    probabilities: Floats = np.abs(np.diff(chances, axis=-1, prepend=1.0, append=0.0))
    return probabilities
