"""A walk's usual stride, as a Fourier series in phase.

Every sample of every stride shapes a few smooth terms, so jitter averages away and cannot become
a trait.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from hoofwatch.arrays import Floats

HARMONICS = 4
WILD = 3.0  # median residuals; a sample further off than this pulls no harder

Complexes = NDArray[np.complexfloating[Any, Any]]


def waves(phases: Floats) -> Floats:
    """The constant, then cosines, then sines: (samples, 1 + 2 * HARMONICS)."""
    angles = 2 * np.pi * phases[:, None] * np.arange(1, HARMONICS + 1)
    return np.concatenate([np.ones((len(phases), 1)), np.cos(angles), np.sin(angles)], axis=1)


@dataclass(frozen=True)
class Rhythm:
    terms: Floats  # (1 + 2 * HARMONICS, ...), in the order of `waves`
    stray: Complexes  # (2, ...): amplitudes at 0.5 and 1.5 beats a stride, which no gait has

    @classmethod
    def fit(cls, phases: Floats, values: Floats) -> Self:
        design, flat = waves(phases), values.reshape(len(values), -1)
        # The small ridge holds the curve still over any phases that broken stretches miss.
        ridge = np.diag([0.0] + [0.05] * 2 * HARMONICS)
        solve = np.linalg.solve(design.T @ design + ridge, design.T)
        terms = solve @ flat
        for _ in range(2):
            residuals = flat - design @ terms
            limit = WILD * np.median(np.abs(residuals), axis=0)
            residuals = np.clip(residuals, -limit, limit)
            terms += solve @ residuals
        stray = np.exp(-2j * np.pi * np.outer([0.5, 1.5], phases)) @ residuals * 2 / len(phases)
        return cls(terms.reshape(-1, *values.shape[1:]), stray.reshape(2, *values.shape[1:]))

    def at(self, phases: Floats) -> Floats:
        return np.tensordot(waves(phases), self.terms, axes=1)

    def beat(self, per_stride: int) -> Complexes:
        """The complex amplitude of one harmonic."""
        amplitude: Complexes = self.terms[per_stride] - 1j * self.terms[HARMONICS + per_stride]
        return amplitude

    def limp(self) -> float:
        """A single value's once-a-stride amplitude, less what chance alone would give it."""
        return float(np.sqrt(max(abs(self.beat(1)) ** 2 - (np.abs(self.stray) ** 2).mean(), 0)))
