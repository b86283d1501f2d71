"""Gaussian mixtures by adaptive kernels and Cootes and Taylor's EM (Magee 2000, section 6.2.1)."""

from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp, softmax

from hoofwatch.arrays import Floats

GRID = 3  # starting means along each axis
ROUNDS = 25
COINCIDENT = 0.1  # Mahalanobis distance within which two Gaussians are one


@dataclass(frozen=True)
class Mixture:
    weights: Floats  # (gaussians,)
    means: Floats  # (gaussians, dimensions)
    covariances: Floats  # (gaussians, dimensions, dimensions)

    def distances(self, points: Floats) -> Floats:
        """Squared Mahalanobis distances: (gaussians, points)."""
        apart = points - self.means[:, None]
        squared: Floats = ((apart @ np.linalg.inv(self.covariances)) * apart).sum(axis=-1)
        return squared

    def log_parts(self, points: Floats) -> Floats:
        sizes = np.log(self.weights) - np.linalg.slogdet(2 * np.pi * self.covariances)[1] / 2
        parts: Floats = sizes[:, None] - self.distances(points) / 2
        return parts

    def log_density(self, points: Floats) -> Floats:
        return np.asarray(logsumexp(self.log_parts(points), axis=0))


def fixed_kernels(points: Floats, floor: Floats) -> Mixture:
    """Equation 6.1, with the width that is best for normal data. `floor` is a least covariance."""
    count, dimensions = points.shape
    width = (4 / ((dimensions + 2) * count)) ** (1 / (dimensions + 4))
    centred = points - points.mean(axis=0)
    covariance = width**2 * centred.T @ centred / max(count - 1, 1) + floor
    return Mixture(np.full(count, 1 / count), points, np.tile(covariance, (count, 1, 1)))


def adaptive_kernels(points: Floats, floor: Floats) -> Mixture:
    """Equations 6.3 and 6.4, with the exponent that widens kernels where points are sparse."""
    pilot = fixed_kernels(points, floor)
    log_density = pilot.log_density(points)
    squared_factors = np.exp(log_density.mean() - log_density)
    return Mixture(pilot.weights, points, pilot.covariances * squared_factors[:, None, None])


def fit_mixture(kernels: Mixture) -> Mixture:
    """A few Gaussians in place of one for each point."""
    points = kernels.means
    low, span = points.min(axis=0), np.ptp(points, axis=0) + 1e-12
    cells = np.minimum((points - low) / span * GRID, GRID - 1).astype(int)
    nearest = np.unique(cells, axis=0, return_inverse=True)[1].ravel()
    mixture = _maximise(kernels, np.eye(nearest.max() + 1)[:, nearest])
    for _ in range(ROUNDS):
        shares = softmax(mixture.log_parts(points), axis=0)
        apart = mixture.distances(mixture.means)
        first_twin = (np.maximum(apart, apart.T) < COINCIDENT**2).argmax(axis=0)
        mixture = _maximise(kernels, (np.unique(first_twin)[:, None] == first_twin) @ shares)
    return mixture


def _maximise(kernels: Mixture, shares: Floats) -> Mixture:
    """Each point brings its kernel's covariance with it, so no Gaussian can collapse."""
    totals = shares.sum(axis=1)
    shares = shares / totals[:, None]
    means = shares @ kernels.means
    apart = kernels.means - means[:, None]
    scatter = (shares[..., None] * apart).transpose(0, 2, 1) @ apart
    return Mixture(
        totals / totals.sum(), means, scatter + np.tensordot(shares, kernels.covariances, 1)
    )
