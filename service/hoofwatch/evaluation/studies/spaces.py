"""Spaces in which to tell individuals apart (Magee 2000, section 5.3.1 and appendix D).

A space is learned from data (items, dimensions) and their classes. It is a matrix whose rows are
its axes, the most useful first.
"""

from collections.abc import Callable

import numpy as np
import scipy.linalg

from hoofwatch.arrays import Floats, Ints
from hoofwatch.training.shapes.delta import between_class_axes

Space = Callable[[Floats, Ints], Floats]

# Of the mean variance. A closed outline's last vector follows from the rest (section 4.5), so
# without this the within-class scatter has no inverse.
_RIDGE = 1e-9


def principal(data: Floats, classes: Ints) -> Floats:
    return np.linalg.eigh(np.cov(data.T)).eigenvectors.T[::-1]


def delta(data: Floats, classes: Ints) -> Floats:
    return between_class_axes(data, classes, data.shape[1])


def delta_in_deviations(data: Floats, classes: Ints) -> Floats:
    """Delta Analysis with each dimension over its deviation within classes, so in no unit at all.

    Equation 5.4 divides by the variance, and then projects undivided data on the result.
    """
    deviations = (data - _class_means(data, classes)).std(axis=0)
    axes: Floats = delta(data / deviations, classes) / deviations
    return axes


def discriminant(data: Floats, classes: Ints) -> Floats:
    """LDA (eq. D.8), each axis scaled to unit variance within classes."""
    means = _class_means(data, classes)
    within = np.cov((data - means).T)
    within += _RIDGE * np.trace(within) / len(within) * np.eye(len(within))
    axes: Floats = scipy.linalg.eigh(np.cov(means.T), within)[1].T[::-1]
    return axes


def after_pca(space: Space, share: float = 1.0) -> Space:
    """The space, learned from this share of the principal components."""

    def learn(data: Floats, classes: Ints) -> Floats:
        axes = principal(data, classes)[: round(share * data.shape[1])]
        axes = axes[_varies(data @ axes.T)]
        return space(data @ axes.T, classes) @ axes

    return learn


def mahalanobis(space: Space) -> Space:
    """The space, with each axis scaled to unit variance."""

    def learn(data: Floats, classes: Ints) -> Floats:
        axes = space(data, classes)
        axes = axes[_varies(data @ axes.T)]
        scaled: Floats = axes / (data @ axes.T).std(axis=0)[:, None]
        return scaled

    return learn


def _varies(data: Floats) -> Ints:
    return np.flatnonzero(data.var(axis=0) > _RIDGE * data.var(axis=0).mean())


def _class_means(data: Floats, classes: Ints) -> Floats:
    """For each item, the mean of its class."""
    labels, members = np.unique(classes, return_inverse=True)
    means: Floats = np.array([data[classes == label].mean(axis=0) for label in labels])[members]
    return means
