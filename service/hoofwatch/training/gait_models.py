"""Learns the prototypes and the sound and lame cyclic HMMs from strides."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from sklearn.cluster import KMeans

from hoofwatch.arrays import Floats, Ints
from hoofwatch.gait.hmm import CyclicHmm, baum_welch, initial_model
from hoofwatch.gait.streams import GaitModels, quantise, stream_vectors
from hoofwatch.gait.strides import SAMPLES_PER_STRIDE, Stretch, Strides

STATES = 24
PROTOTYPES = 40
ROUNDS = 4  # more would let the two models' states drift out of step
PRIOR = 0.3
CODEBOOK_SAMPLES = 6000


def fit_gait_models(sound: Sequence[Strides], lame: Sequence[Strides], seed: int) -> GaitModels:
    codebooks = fit_codebooks(np.concatenate([walk.poses for walk in (*sound, *lame)]), seed)
    hmms, samples_per_s = [], []
    for walks in (sound, lame):
        stretches = [stretch for walk in walks for stretch in walk.stretches]
        hmms.append(fit_hmm(stretches, [quantise(each.poses, codebooks) for each in stretches]))
        samples_per_s.append([SAMPLES_PER_STRIDE / np.mean([walk.duration_s for walk in walks])])
    advance = np.stack([hmm.advance for hmm in hmms])
    emissions = np.stack([hmm.emissions for hmm in hmms])
    return GaitModels(*codebooks, emissions, advance, advance * samples_per_s)


def fit_codebooks(poses: Floats, seed: int) -> tuple[Floats, Floats, Floats]:
    some = np.random.default_rng(seed).permutation(len(poses))[:CODEBOOK_SAMPLES]
    front, rear, carriage = (
        KMeans(PROTOTYPES, n_init=1, max_iter=30, random_state=seed).fit(vectors).cluster_centers_
        for vectors in stream_vectors(poses[some])
    )
    return front, rear, carriage


def fit_hmm(stretches: Sequence[Stretch], sequences: Sequence[Ints]) -> CyclicHmm:
    cycles = [
        symbols[start:end]
        for stretch, symbols in zip(stretches, sequences, strict=True)
        for start, end in pairwise(np.flatnonzero(np.diff(np.floor(stretch.phases)) > 0) + 1)
    ]
    return baum_welch(initial_model(cycles, STATES, PROTOTYPES, PRIOR), sequences, ROUNDS, PRIOR)
