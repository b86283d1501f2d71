"""Three ways to predict the legs' next prototypes (Magee 2000, sections 6.2 and 6.3.1).

Each is fitted to sequences of (samples, 2) symbols, for front and rear legs. It returns a function
from a sequence to (samples, 2, prototypes): after each sample, the chances for the next.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np
from scipy.special import log_expit, softmax
from sklearn.decomposition import PCA

from hoofwatch.arrays import Floats, Ints
from hoofwatch.evaluation.studies.predictors_mixtures import adaptive_kernels, fit_mixture
from hoofwatch.gait.hmm import CyclicHmm
from hoofwatch.training.gait_models import PROTOTYPES

KERNEL_FLOOR = 1e-3  # of the variance of all histories; a prototype may have been seen only once

Predictor = Callable[[Ints], Floats]


def markov_chain(sequences: Sequence[Ints], spaces: int, order: int) -> Predictor:
    """A history that training never showed predicts nothing, as in the thesis."""

    def contexts(symbols: Ints, stream: int) -> list[bytes]:
        seen = symbols[:, _inputs(stream, spaces)]
        return [seen[max(end - order, 0) : end].tobytes() for end in range(1, len(seen) + 1)]

    counts: list[dict[bytes, Floats]] = [
        defaultdict(lambda: np.zeros(PROTOTYPES)) for _ in range(2)
    ]
    for symbols in sequences:
        for stream in range(2):
            for context, following in zip(
                contexts(symbols[:-1], stream), symbols[1:, stream], strict=True
            ):
                counts[stream][context][following] += 1

    def predict(symbols: Ints) -> Floats:
        seen = np.stack(
            [[counts[s][key] for key in contexts(symbols, s)] for s in range(2)], axis=1
        )
        chances: Floats = seen / np.maximum(seen.sum(axis=-1, keepdims=True), 1)
        return chances

    return predict


def cyclic_hmm(hmm: CyclicHmm, order: int) -> Predictor:
    """Equation 6.9, from the last `order` samples alone."""

    def predict(symbols: Ints) -> Floats:
        ends = range(1, len(symbols) + 1)
        now = np.stack([hmm.filtered(symbols[max(end - order, 0) : end])[0][-1] for end in ends])
        following = now * (1 - hmm.advance) + np.roll(now * hmm.advance, 1, axis=1)
        return np.tensordot(following, hmm.emissions, axes=1)

    return predict


def history_classifier(
    sequences: Sequence[Ints], spaces: int, dimensions: int, against_uniform: bool = True
) -> Predictor:
    """The History Space Classifier. Without `against_uniform` it compares densities directly."""
    streams = [_classifier(sequences, s, spaces, dimensions, against_uniform) for s in range(2)]
    return lambda symbols: np.stack([predict(symbols) for predict in streams], axis=1)


def histories(symbols: Ints) -> Floats:
    """For each prototype of each stream, one over the time since it last won; 0 if it never has."""
    now = np.arange(len(symbols))[:, None, None]
    won = np.where(symbols[..., None] == np.arange(PROTOTYPES), now, -np.inf)
    recency: Floats = 1 / (now + 1 - np.maximum.accumulate(won, axis=0))
    return recency.reshape(len(symbols), -1)


def _inputs(stream: int, spaces: int) -> list[int]:
    return [stream] if spaces == 1 else [0, 1]


def _classifier(
    sequences: Sequence[Ints], stream: int, spaces: int, dimensions: int, against_uniform: bool
) -> Predictor:
    inputs = _inputs(stream, spaces)
    pca = PCA(dimensions, svd_solver="covariance_eigh")
    points = pca.fit_transform(np.concatenate([histories(each[:-1, inputs]) for each in sequences]))
    following = np.concatenate([each[1:, stream] for each in sequences])
    floor = KERNEL_FLOOR * np.diag(pca.explained_variance_)
    models = {}
    for symbol in np.unique(following):
        kernels = adaptive_kernels(points[following == symbol], floor)
        reach = 2 * np.sqrt(np.diag(kernels.covariances.mean(axis=0)))
        log_volume = np.log(np.ptp(kernels.means, axis=0) + 2 * reach).sum()
        models[symbol] = fit_mixture(kernels), log_volume

    def predict(symbols: Ints) -> Floats:
        seen = pca.transform(histories(symbols[:, inputs]))
        support = np.full((len(symbols), PROTOTYPES), -np.inf)
        for symbol, (mixture, log_volume) in models.items():
            density = mixture.log_density(seen)
            # Equation 6.6: density / (density + 1 / volume), in logarithms.
            support[:, symbol] = log_expit(density + log_volume) if against_uniform else density
        return np.asarray(softmax(support, axis=1))

    return predict
