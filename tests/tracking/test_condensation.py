import numpy as np
import pytest

from hoofwatch.gait.streams import GaitModels
from hoofwatch.resources import SHIPPED_MODELS
from hoofwatch.shape.model import ShapeModel
from hoofwatch.tracking import condensation as c
from hoofwatch.tracking.probes import build_probes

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
