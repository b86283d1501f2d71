"""Multi-stream cyclic hidden Markov models (Magee 2000, section 6.3).

The hidden states form a ring, and each either repeats or gives way to the next. Every stream has
its own discrete distribution in each state. A sequence of symbols is (samples, streams).
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hoofwatch.arrays import Floats, Ints, kernel


@dataclass(frozen=True)
class CyclicHmm:
    advance: Floats  # (states,): the chance of giving way to the next state
    emissions: Floats  # (states, streams, prototypes)

    def filtered(self, symbols: Ints) -> tuple[Floats, Floats]:
        """For each sample, the state distribution so far and its likelihood given the past."""
        return _forward(self.advance, _likelihoods(self.emissions, symbols))

    def log_likelihood(self, symbols: Ints) -> float:
        """A sequence may begin and end anywhere on the ring."""
        return float(np.log(self.filtered(symbols)[1]).sum())

    def counts(self, sequences: Sequence[Ints]) -> "Counts":
        """The expectation step of Baum-Welch."""
        counts = Counts(np.zeros((2, len(self.advance))), np.zeros_like(self.emissions))
        for symbols in sequences:
            _add_counts(self.advance, self.emissions, symbols, counts.moves, counts.symbols)
        return counts


@dataclass(frozen=True)
class Counts:
    moves: Floats  # (2, states): repeats, then advances
    symbols: Floats  # (states, streams, prototypes)

    def __sub__(self, other: "Counts") -> "Counts":
        return Counts(self.moves - other.moves, self.symbols - other.symbols)

    def model(self, prior: float) -> CyclicHmm:
        """The maximisation step. `prior` is added to each count, so that nothing is impossible."""
        moves, symbols = self.moves + prior, self.symbols + prior
        return CyclicHmm(moves[1] / moves.sum(axis=0), symbols / symbols.sum(-1, keepdims=True))


def initial_model(cycles: Sequence[Ints], states: int, prototypes: int, prior: float) -> CyclicHmm:
    """Stretch each whole cycle over the ring, and share its symbols among the states they cover."""
    symbols = np.full((states, cycles[0].shape[1], prototypes), float(prior))
    for cycle in cycles:
        edges = np.linspace(0, len(cycle), states + 1)[:, None] - np.arange(len(cycle))
        cover = np.diff(np.clip(edges, 0, 1), axis=0)
        symbols += np.tensordot(cover, np.eye(prototypes)[cycle], axes=1)
    advance = fit_advance(np.array([len(cycle) for cycle in cycles]), states)
    return CyclicHmm(np.full(states, advance), symbols / symbols.sum(-1, keepdims=True))


def fit_advance(cycle_lengths: Ints, states: int) -> float:
    """The chance of advancing whose distribution of cycle lengths is nearest the observed one.

    This is equation 6.8 without its exit probability, with which it would not sum to one.
    """
    observed = np.bincount(np.maximum(cycle_lengths - states, 0), minlength=4 * states)
    repeats = np.arange(len(observed))
    ways = np.array([float(math.comb(states + r - 1, r)) for r in range(len(observed))])
    chances = np.linspace(0.005, 0.995, 199)[:, None]
    expected = ways * chances**states * (1 - chances) ** repeats
    return float(chances[((expected - observed / observed.sum()) ** 2).sum(axis=1).argmin(), 0])


def baum_welch(model: CyclicHmm, sequences: Sequence[Ints], rounds: int, prior: float) -> CyclicHmm:
    for _ in range(rounds):
        model = model.counts(sequences).model(prior)
    return model


@kernel
def _likelihoods(emissions: Floats, symbols: Ints) -> Floats:
    likelihoods = np.ones((len(symbols), len(emissions)))
    for sample, state in np.ndindex(likelihoods.shape):
        for stream in range(symbols.shape[1]):
            likelihoods[sample, state] *= emissions[state, stream, symbols[sample, stream]]
    return likelihoods


@kernel
def _forward(advance: Floats, likelihoods: Floats) -> tuple[Floats, Floats]:
    samples, states = likelihoods.shape
    beliefs, scales = np.empty((samples, states)), np.zeros(samples)
    for sample in range(samples):
        for state in range(states):
            expected = 1 / states
            if sample:
                expected = beliefs[sample - 1, state] * (1 - advance[state])
                expected += beliefs[sample - 1, state - 1] * advance[state - 1]
            beliefs[sample, state] = expected * likelihoods[sample, state]
            scales[sample] += beliefs[sample, state]
        for state in range(states):
            beliefs[sample, state] /= scales[sample]
    return beliefs, scales


@kernel
def _add_counts(
    advance: Floats, emissions: Floats, symbols: Ints, moves: Floats, seen: Floats
) -> None:
    likelihoods = _likelihoods(emissions, symbols)
    beliefs, scales = _forward(advance, likelihoods)
    states = len(advance)
    future, ahead = np.ones(states), np.empty(states)
    for sample in range(len(symbols) - 1, -1, -1):
        for state in range(states):
            for stream in range(symbols.shape[1]):
                seen[state, stream, symbols[sample, stream]] += (
                    beliefs[sample, state] * future[state]
                )
            ahead[state] = future[state] * likelihoods[sample, state] / scales[sample]
        for state in range(states if sample else 0):
            repeat = (1 - advance[state]) * ahead[state]
            move = advance[state] * ahead[(state + 1) % states]
            moves[0, state] += beliefs[sample - 1, state] * repeat
            moves[1, state] += beliefs[sample - 1, state] * move
            future[state] = repeat + move
