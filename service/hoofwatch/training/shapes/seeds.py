"""Landmarks for a set of silhouettes, from one seed or several (Magee 2000, 3.2.3 and 3.3).

Each silhouette joins the seed that fits it best (legs apart or together, say), each group's mean
becomes its next seed, and a few rounds settle it. With no seeds to start from, the polygons of the
most typical and the most unusual silhouettes serve.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from hoofwatch.arrays import Floats, Ints
from hoofwatch.errors import InputError
from hoofwatch.training.shapes.polygon import approximate, side_lengths, simplified
from hoofwatch.training.shapes.seed_fit import STIFFNESS, SeedFit, fit_seed, unit_seed

TOLERANCE = 0.004  # of the perimeter; raising it gives seeds with fewer corners
REJECTED = -1
_ROUNDS = 8
_SETTLED = 2e-4  # of the perimeter
_OVERSIMPLIFIED = 1.05  # times the score that a group had before its seed lost corners


@dataclass(frozen=True)
class Grouping:
    seeds: list[Floats]
    fits: list[SeedFit]  # for each contour, that of its best seed
    groups: Ints  # for each contour, the number of that seed, or REJECTED

    @property
    def scores(self) -> Floats:
        return np.array([fit.score for fit in self.fits])

    def landmarks(self, group: int) -> Floats:
        """(members, corners, 2)"""
        members = [self.fits[member].landmarks for member in np.flatnonzero(self.groups == group)]
        return np.reshape(members, (-1, *self.seeds[group].shape))


@dataclass(frozen=True)
class Seeder:
    contours: Sequence[Floats]  # of `polygon.contour_of`, all facing one way
    stiffness: float = STIFFNESS
    worst_score: float = np.inf  # lowering it gives cleaner groups of fewer silhouettes

    def choose(self, count: int) -> list[Floats]:
        """The polygons of `count` contours: the most typical, then each time the least alike."""
        if not 1 <= count <= len(self.contours):
            raise InputError(f"cannot choose {count} seeds from {len(self.contours)} silhouettes")
        polygons = [
            contour[approximate(contour, TOLERANCE * side_lengths(contour).sum())]
            for contour in self.contours
        ]
        scores = np.array([self.group([seed]).scores for seed in polygons])
        # The thesis says "multiplying by its transpose". A matrix product would not score pairs.
        unlike = scores * scores.T
        chosen = [int(unlike.sum(axis=1).argmin())]
        while len(chosen) < count:
            nearest = unlike[chosen].min(axis=0)
            nearest[chosen] = -1
            chosen.append(int(nearest.argmax()))
        return [polygons[index] for index in chosen]

    def group(self, seeds: Sequence[Floats]) -> Grouping:
        tried = [[fit_seed(seed, each, self.stiffness) for seed in seeds] for each in self.contours]
        best = [int(np.argmin([fit.score for fit in fits])) for fits in tried]
        kept = [fits[group] for fits, group in zip(tried, best, strict=True)]
        groups = np.where([fit.score <= self.worst_score for fit in kept], best, REJECTED)
        return Grouping(list(seeds), kept, groups)

    def settle(self, seeds: Sequence[Floats], simplify: bool = False) -> Grouping:
        """Group and re-average. Chosen seeds should `simplify`: shed corners that average away."""
        grouping = self.group([unit_seed(seed) for seed in seeds])
        for _ in range(_ROUNDS):
            means = [self._next_seed(grouping, group, simplify) for group in range(len(seeds))]
            if all(map(_alike, means, grouping.seeds)):
                break
            grouping = self.group(means)
        return grouping

    def _next_seed(self, grouping: Grouping, group: int, simplify: bool) -> Floats:
        members = np.flatnonzero(grouping.groups == group)
        if not len(members):
            return grouping.seeds[group]
        mean = unit_seed(np.mean([unit_seed(each) for each in grouping.landmarks(group)], axis=0))
        if not simplify:
            return mean
        simpler = unit_seed(simplified(mean, TOLERANCE))
        own = replace(self, contours=[self.contours[member] for member in members.tolist()])
        limit = _OVERSIMPLIFIED * grouping.scores[members].sum()
        return simpler if own.group([simpler]).scores.sum() < limit else mean


def _alike(seed: Floats, other: Floats) -> bool:
    return seed.shape == other.shape and bool(np.abs(seed - other).mean() < _SETTLED)
