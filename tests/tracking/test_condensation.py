import numpy as np
import pytest

from hoofwatch.gait.streams import GaitModels
from hoofwatch.resources import SHIPPED_MODELS
from hoofwatch.shape.model import ShapeModel
from hoofwatch.tracking import condensation as c
from hoofwatch.tracking.probes import Probes, build_probes

FRAME = np.array([10.0, -20.0, 0.5, 0.1])


@pytest.fixture(scope="module")
def probes():
    return build_probes(ShapeModel.load(SHIPPED_MODELS))


@pytest.fixture(scope="module")
def dynamics():
    gait = GaitModels.load()
    return c.dynamics_of(gait.emissions, gait.advance_per_s, 0.08)


def test_fitness_is_the_weighted_sum_of_the_maps_at_the_probes(probes, dynamics):
    rng = np.random.default_rng(0)
    genes, places, _ = c.scatter(20, np.array([120.0, 20.0, 110.0]), dynamics, rng)
    evidence = rng.random((80, 128, 3), np.float32)
    expected = np.empty((20, 3))
    for particle, group in np.ndindex(expected.shape):
        own, pose = slice(*probes.group_starts[group : group + 2]), genes[particle, c.FRONT + group]
        x, y = probes.for_build[genes[particle, c.BUILD], :, own] + probes.for_pose[pose, :, own]
        at = (x + 1j * y) * places[particle, c.SCALE] * np.exp(1j * FRAME[3])
        at = (at + complex(*(places[particle, :2] - FRAME[:2]))) * FRAME[2]
        rows, columns = np.clip(at.imag, 0, 79).astype(int), np.clip(at.real, 0, 127).astype(int)
        expected[particle, group] = (
            probes.weights[pose, own] @ evidence[rows, columns, probes.channels[own]]
        )
    assert c.fitness(genes, places, probes, evidence, FRAME) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("steps", [1, 4, 16])
def test_the_stride_advances_by_time_and_not_by_steps(dynamics, steps):
    rng = np.random.default_rng(steps)
    steady = dynamics._replace(advance_per_s=np.full_like(dynamics.advance_per_s, 20.0))
    genes, places, _ = c.scatter(5000, np.array([0.0, 0.0, 100.0]), steady, rng)
    genes[:, c.STATE], places[:, c.PACE] = 0, 1.0
    for _ in range(steps):
        c.predict(genes, places, 0.3 / steps, steady, rng)
    assert np.bincount(genes[:, c.STATE]).argmax() in (5, 6)


def test_selection_gives_each_particle_its_share_to_within_one():
    rng = np.random.default_rng(1)
    for _ in range(20):
        weights = rng.dirichlet(np.full(30, 0.3))
        counts = np.bincount(c._select(weights, 200, rng), minlength=30)
        assert np.abs(counts - 200 * weights).max() < 1


@pytest.mark.parametrize("share", [0.0, 0.4, 0.95])
def test_weights_stay_finite_when_nothing_fits(probes, dynamics, share):
    rng = np.random.default_rng(2)
    particles = c.scatter(100, np.array([1e5, 1e5, 100.0]), dynamics, rng)
    hopeless = np.full((80, 128, 3), -1e4, np.float32)
    particles = c.step(particles, 0.08, dynamics, probes, hopeless, FRAME, share, rng)
    assert particles.weights.sum() == pytest.approx(1)


def one_step(emissions, log_likelihoods, share):
    """Each stream's likelihood depends on its own prototype alone, and no time passes."""
    count, rng = 60_000, np.random.default_rng(3)
    for_pose = np.array([[[k + 0.5] * 3, [0.5, 1.5, 2.5]] for k in range(3)], np.float32)
    channels = np.zeros(3, np.int32)
    probes = Probes(0 * for_pose, for_pose, np.ones((3, 3), np.float32), channels, np.arange(4))
    evidence = np.dstack([log_likelihoods] * 3).astype(np.float32)
    dynamics = c.dynamics_of(emissions, np.ones((2, 1)), 0.0)
    old = c.scatter(count, np.array([0.0, 0.0, 1.0]), dynamics, rng)
    old.places[:] = 0, 0, 1, 1
    frame = np.array([0.0, 0, 1, 0])
    genes, _, weights = c.step(old, 0.0, dynamics, probes, evidence, frame, share, rng)
    belief = np.zeros((2, 3, 3, 3))
    np.add.at(belief, tuple(genes[:, [c.GAIT, c.FRONT, c.REAR, c.CARRIAGE]].T), weights)
    return belief


LOG_LIKELIHOODS = np.array([[0, 1, 0.3], [0.8, 0, 0.2], [0, 0.4, 1.2]])
LIKELIHOOD = np.einsum("i,j,k->ijk", *np.exp(LOG_LIKELIHOODS))
EMISSIONS = np.random.default_rng(4).dirichlet([3, 3, 3], (2, 1, 3))


def exact_posterior(emissions):
    joint = np.einsum("gi,gj,gk->gijk", *emissions[:, 0].swapaxes(0, 1)) * LIKELIHOOD
    return joint / joint.sum()


def test_plain_condensation_gives_the_exact_posterior():
    belief = one_step(EMISSIONS, LOG_LIKELIHOODS, 0.0)
    assert np.abs(belief - exact_posterior(EMISSIONS)).sum() < 0.04


@pytest.mark.parametrize("share", [0.4, 0.8])
def test_children_are_drawn_from_the_posterior_and_weighed_once_more(share):
    even = np.full((2, 1, 3, 3), 1 / 3)
    posterior = exact_posterior(even)
    expected = ((1 - share) / posterior.size + share * posterior) * LIKELIHOOD
    belief = one_step(even, LOG_LIKELIHOODS, share)
    assert np.abs(belief - expected / expected.sum()).sum() < 0.04


def test_re_sampling_keeps_each_gaits_share_near_the_exact_posterior():
    lame_fits = np.exp(np.array([-LOG_LIKELIHOODS, LOG_LIKELIHOODS]))[:, None]
    emissions = lame_fits / lame_fits.sum(axis=-1, keepdims=True)
    exact = exact_posterior(emissions)[c.LAME].sum()
    assert exact > 0.7
    assert one_step(emissions, LOG_LIKELIHOODS, 0.4)[c.LAME].sum() == pytest.approx(exact, abs=0.06)
