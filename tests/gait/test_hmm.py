from itertools import product

import numpy as np
import pytest
from hmmlearn.hmm import CategoricalHMM
from hypothesis import given
from hypothesis import strategies as st

from hoofwatch.gait.hmm import CyclicHmm, baum_welch, fit_advance, initial_model


def random_model(rng, states, streams, prototypes=4):
    emissions = rng.dirichlet(np.ones(prototypes), (states, streams))
    return CyclicHmm(rng.uniform(0.2, 0.8, states), emissions)


def transitions(model):
    return np.diag(1 - model.advance) + np.roll(np.diag(model.advance), 1, axis=1)


@given(st.integers(0, 999), st.integers(1, 5), st.integers(1, 3))
def test_the_likelihood_is_the_sum_over_every_path(seed, length, streams):
    rng = np.random.default_rng(seed)
    model, symbols = random_model(rng, 3, streams), rng.integers(4, size=(length, streams))
    moves, total = transitions(model), 0
    for path in map(np.array, product(range(3), repeat=length)):
        seen = model.emissions[path[:, None], np.arange(streams), symbols]
        total += moves[path[:-1], path[1:]].prod() * seen.prod() / 3
    assert model.log_likelihood(symbols) == pytest.approx(np.log(total))


def test_baum_welch_matches_hmmlearn():
    rng = np.random.default_rng(0)
    model, sequences = random_model(rng, 5, 1), list(rng.integers(4, size=(3, 60, 1)))
    theirs = CategoricalHMM(5, n_features=4, n_iter=3, tol=0, params="te", init_params="")
    theirs.startprob_, theirs.transmat_ = np.full(5, 0.2), transitions(model)
    theirs.emissionprob_ = model.emissions[:, 0]
    theirs.fit(np.concatenate(sequences), [60] * 3)
    ours = baum_welch(model, sequences, rounds=3, prior=0)
    np.testing.assert_allclose(transitions(ours), theirs.transmat_, atol=1e-9)
    np.testing.assert_allclose(ours.emissions[:, 0], theirs.emissionprob_, atol=1e-9)


@given(st.integers(0, 999))
def test_a_round_never_lowers_the_likelihood(seed):
    rng = np.random.default_rng(seed)
    model, symbols = random_model(rng, 4, 3), rng.integers(4, size=(40, 3))
    better = baum_welch(model, [symbols], rounds=1, prior=0)
    assert better.log_likelihood(symbols) >= model.log_likelihood(symbols) - 1e-9


def test_a_sample_across_two_states_is_shared_between_them():
    model = initial_model([np.array([[0], [1], [2]])], states=2, prototypes=3, prior=0)
    np.testing.assert_allclose(model.emissions[:, 0], [[2 / 3, 1 / 3, 0], [0, 1 / 3, 2 / 3]])


def test_the_chance_of_advancing_is_recovered_from_cycle_lengths():
    lengths = np.random.default_rng(0).geometric(0.6, (5000, 24)).sum(axis=1)
    assert fit_advance(lengths, 24) == pytest.approx(0.6, abs=0.01)
