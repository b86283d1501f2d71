"""The Vector Distribution Model's representation (Magee 2000, section 4.3).

A shape is described by the vectors from each point to the next, so a limb that swings changes only
its own vectors, and no alignment is needed. The thesis divides by the perimeter. Here the unit is
the back's length, which stays the same when the legs part.
"""

from collections.abc import Sequence

import numpy as np

from hoofwatch.arrays import Floats


class Vectoriser:
    """For shapes whose points form chains, each of which starts from the origin."""

    def __init__(self, chains: Sequence[slice]) -> None:
        here = np.eye(chains[-1].stop)
        self._to_vectors = np.vstack(
            [np.diff(here[chain], axis=0, prepend=0, append=here[chain][:1]) for chain in chains]
        )
        # Closing vectors add no information (4.5), but spread a truncated model's error evenly.
        self._to_points = np.linalg.pinv(self._to_vectors)

    def vectors(self, shapes: Floats) -> Floats:
        """From (shapes, points, 2) to (shapes, 2 * vectors)."""
        return (self._to_vectors @ shapes).reshape(len(shapes), -1)

    def points(self, vectors: Floats) -> Floats:
        return self._to_points @ vectors.reshape(len(vectors), -1, 2)
