"""Delta Analysis (Magee 2000, section 5.2): eigen-spaces from differences between pairs of items.

Both scatter matrices are sums over all pairs, but follow from class means and covariances alone.
"""

import numpy as np

from hoofwatch.arrays import Floats, Ints


def within_class_axes(data: Floats, classes: Ints, count: int) -> Floats:
    """The `count` unit directions (rows) in which members of one class differ most (eq. 5.2)."""
    return _leading_axes(_within_class_scatter(data, classes), count)


def between_class_axes(data: Floats, classes: Ints, count: int) -> Floats:
    """The directions in which classes differ, each dimension divided by its variance within them
    (eq. 5.4)."""
    within = _within_class_scatter(data, classes)
    between = _pair_scatter(data) - within
    weights = 1 / np.maximum(np.diag(within), 1e-12 * np.trace(within))
    return _leading_axes(between * np.outer(weights, weights), count)


def _pair_scatter(items: Floats) -> Floats:
    centred = items - items.mean(axis=0)
    scatter: Floats = 2 * len(items) * centred.T @ centred
    return scatter


def _within_class_scatter(data: Floats, classes: Ints) -> Floats:
    scatter = np.zeros((data.shape[1], data.shape[1]))
    for label in np.unique(classes):
        scatter += _pair_scatter(data[classes == label])
    return scatter


def _leading_axes(scatter: Floats, count: int) -> Floats:
    return np.linalg.eigh(scatter).eigenvectors[:, ::-1][:, :count].T
