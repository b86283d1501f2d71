"""The sound and lame gait models, and the quantised streams that they read.

Front legs, rear legs and carriage are each reduced to the number of the nearest prototype (Magee
2000, appendix E). The thesis has the two leg streams; real lame cows differ most in the third.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hoofwatch.arrays import Floats, Ints
from hoofwatch.gait.hmm import CyclicHmm
from hoofwatch.gait.strides import Strides
from hoofwatch.model_file import StoredArrays
from hoofwatch.shape import skeleton

SOUND, LAME = 0, 1

ARCH_WEIGHT = 3.0  # cows differ about three times as much in head height as in arch


def stream_vectors(poses: Floats) -> tuple[Floats, Floats, Floats]:
    """What each stream sees of right-facing poses (samples, 17, 2) in the body's frame."""
    head_y = poses[:, [skeleton.POLL, skeleton.NOSE], 1].mean(axis=1)
    head_height = poses[:, skeleton.WITHERS, 1] - head_y
    return (
        poses[:, skeleton.FRONT_LEGS].reshape(len(poses), -1),
        poses[:, skeleton.REAR_LEGS].reshape(len(poses), -1),
        np.stack([ARCH_WEIGHT * skeleton.back_arch(poses), head_height], axis=1),
    )


def quantise(poses: Floats, codebooks: tuple[Floats, ...]) -> Ints:
    """The nearest prototype in each stream: (samples, streams)."""
    nearest = [
        ((prototypes**2).sum(axis=1) - 2 * vectors @ prototypes.T).argmin(axis=1)
        for vectors, prototypes in zip(stream_vectors(poses), codebooks, strict=True)
    ]
    return np.stack(nearest, axis=1)


@dataclass(frozen=True)
class GaitModels(StoredArrays):
    """One cycle is a whole stride, and a state is the same phase of it in both models."""

    FILE = "gait.npz"

    front: Floats  # (prototypes, 12)
    rear: Floats  # (prototypes, 12)
    carriage: Floats  # (prototypes, 2)
    emissions: Floats  # (2 models, states, 3 streams, prototypes)
    advance: Floats  # (2, states): the chance in one sample of a `strides.Stretch`
    advance_per_s: Floats  # (2, states): the mean rate at the training cows' pace

    def symbols(self, poses: Floats) -> Ints:
        return quantise(poses, (self.front, self.rear, self.carriage))

    def hmm(self, model: int) -> CyclicHmm:
        return CyclicHmm(self.advance[model], self.emissions[model])

    def evidence(self, strides: Strides) -> float:
        return lameness_evidence(self.hmm(SOUND), self.hmm(LAME), self.readings(strides))

    def readings(self, strides: Strides) -> list[Ints]:
        """Each stretch's symbols, with the legs named both ways since trackers mistake them."""
        return [
            self.symbols(poses)
            for stretch in strides.stretches
            for poses in (stretch.poses, stretch.poses[:, skeleton.OTHER_SIDE])
        ]


def lameness_evidence(sound: CyclicHmm, lame: CyclicHmm, sequences: Sequence[Ints]) -> float:
    """The log-likelihood ratio for each sample, by the forward algorithm."""
    ratio = sum(lame.log_likelihood(each) - sound.log_likelihood(each) for each in sequences)
    return ratio / sum(map(len, sequences))
