"""Ways to turn shapes into the vectors that PCA models (Magee 2000, chapter 4 and appendix A).

Each scheme also gives the way back, which restores whatever it normalised away.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hoofwatch.arrays import Bools, Floats, Ints
from hoofwatch.training.shapes.vdm import Vectoriser

Complexes = NDArray[np.complex128]
_ALIGNING_ROUNDS = 10


@dataclass(frozen=True)
class Shapes:
    points: Floats  # (shapes, points, 2), about an origin and at a size that the object fixes
    parents: Ints  # the pivot tree: the point that each hangs from; the root hangs from itself
    chains: Sequence[slice]
    for_training: Bools


@dataclass(frozen=True)
class Encoded:
    vectors: Floats  # (shapes, dimensions)
    decode: Callable[[Floats], Floats]  # from vectors like those to points, up to a translation


def aligning_factors(shapes: Complexes, target: Complexes, rotate: bool) -> Complexes:
    """What to multiply each centred shape by, to bring it nearest to a centred target (A.1, A.2).

    The thesis's equations A.4 to A.12 and A.20 to A.23 drop a 2 from the cross terms of the square,
    and so would not align a shape with itself. This is the solution with the 2 restored.
    """
    factors: Complexes = shapes.conj() @ target / (np.abs(shapes) ** 2).sum(axis=-1)
    return factors if rotate else factors.real.astype(np.complex128)


def procrustes(shapes: Shapes, rotate: bool) -> Encoded:
    """The Point Distribution Model's points, aligned with their own mean (A.3)."""
    points = _complex(shapes.points)
    points = points - points.mean(axis=1, keepdims=True)
    training = points[shapes.for_training]
    mean = training[0]
    for _ in range(_ALIGNING_ROUNDS):
        mean = aligning_factors(training, mean, rotate) @ training
        mean = mean * aligning_factors(mean, training[0], rotate)
    factors = aligning_factors(points, mean, rotate)[:, None]
    return Encoded(_flat(points * factors), lambda vectors: _points(_pairs(vectors) / factors))


def unaligned(shapes: Shapes) -> Encoded:
    """Points as they are, less their centre."""
    centred = shapes.points - shapes.points.mean(axis=1, keepdims=True)
    return Encoded(centred.reshape(len(centred), -1), lambda vectors: _points(_pairs(vectors)))


def open_vectors(shapes: Shapes) -> Encoded:
    """The Vector Distribution Model as published: each limb over the limbs' total (eq. 4.1)."""
    limbs, join = _limbs(shapes)
    return Encoded(_flat(limbs), lambda vectors: join(_pairs(vectors)))


def product_vectors(shapes: Shapes) -> Encoded:
    vectoriser = Vectoriser(shapes.chains)
    return Encoded(vectoriser.vectors(shapes.points), vectoriser.points)


def polar(shapes: Shapes, relative: bool) -> Encoded:
    """Each limb's length, and its angle as an arc at the mean length (section 4.2)."""
    limbs, join = _limbs(shapes)
    to_own = np.eye(limbs.shape[1])
    if relative:
        hanging = _hanging(shapes.parents)
        to_own = to_own - (shapes.parents[hanging, None] == hanging)
    turns = np.exp(1j * np.angle(limbs) @ to_own.T)
    # Measuring from the mean direction puts the jump from pi to -pi where no limb goes.
    usual = np.angle(turns[shapes.for_training].mean(axis=0))
    radii = np.abs(limbs[shapes.for_training]).mean(axis=0)

    def decode(vectors: Floats) -> Floats:
        lengths, arcs = np.split(vectors, 2, axis=1)
        return join(lengths * np.exp(1j * (arcs / radii + usual) @ np.linalg.inv(to_own).T))

    arcs = radii * np.angle(turns * np.exp(-1j * usual))
    return Encoded(np.hstack([np.abs(limbs), arcs]), decode)


def _limbs(shapes: Shapes) -> tuple[Complexes, Callable[[Complexes], Floats]]:
    here = np.eye(len(shapes.parents))
    to_limbs = (here - here[shapes.parents])[_hanging(shapes.parents)]
    limbs = _complex(shapes.points) @ to_limbs.T
    perimeters = np.abs(limbs).sum(axis=1, keepdims=True)
    return limbs / perimeters, lambda each: _points(each * perimeters @ np.linalg.pinv(to_limbs).T)


def _hanging(parents: Ints) -> Ints:
    return np.flatnonzero(parents != np.arange(len(parents)))


def _complex(points: Floats) -> Complexes:
    return _pairs(points.reshape(len(points), -1))


def _pairs(vectors: Floats) -> Complexes:
    return np.ascontiguousarray(vectors, np.float64).view(np.complex128)


def _flat(points: Complexes) -> Floats:
    return np.ascontiguousarray(points).view(np.float64)


def _points(points: Complexes) -> Floats:
    return _flat(points).reshape(len(points), -1, 2)
