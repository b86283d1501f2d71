import numpy as np
import pytest

from hoofwatch.evaluation.studies.hypothesis_sampling import HypothesisSampling, updated
from hoofwatch.evaluation.studies.real_clips import on_real_clips
from hoofwatch.evaluation.studies.sampler_trials import Trial, exchanged_legs, film_cow
from hoofwatch.evaluation.tracking.variants import Variant
from hoofwatch.pipeline.models import Manifest
from hoofwatch.resources import SHIPPED_MODELS
from hoofwatch.shape import skeleton
from hoofwatch.shape.rig import REST_POSE
from hoofwatch.tracking import condensation
from hoofwatch.tracking.probes import Probes


def test_the_update_by_hand():
    # Values 0 and 1 hold 0.6 between them, and earn 1/4 and 3/4 of it. Value 2 was not drawn.
    table = updated(np.array([0.4, 0.2, 0.4]), np.array([0, 1, 1]), np.array([1.0, 1, 2]))
    assert table == pytest.approx([(0.4 + 0.15) / 2, (0.2 + 0.45) / 2, 0.4])


@pytest.mark.parametrize("seed", range(5))
def test_an_update_keeps_the_chances_summing_to_one(seed):
    rng = np.random.default_rng(seed)
    table = updated(rng.dirichlet(np.ones(30)), rng.integers(30, size=20), rng.random(20))
    assert table.sum() == pytest.approx(1)
    assert (table > 0).all()


@pytest.mark.parametrize("seed", range(3))
def test_it_finds_the_best_of_a_million_hypotheses_that_one_iteration_misses(seed):
    # Each group has one probe, which scores its prototype's worth times the evidence: all ones.
    rng, prototypes = np.random.default_rng(seed), 100
    worth = np.stack([rng.permutation(prototypes) == 0 for _ in range(3)], axis=1)
    nowhere = np.zeros((prototypes, 2, 3), np.float32)
    weights = (4 * worth).astype(np.float32)
    probes = Probes(nowhere, nowhere, weights, np.zeros(3, np.int32), np.arange(4))
    emissions = np.full((2, 4, 3, prototypes), 1 / prototypes)
    dynamics = condensation.dynamics_of(emissions, np.ones((2, 4)), 0.0)
    old = condensation.scatter(3000, np.array([4.0, 4, 2]), dynamics, rng)
    world = (0.04, dynamics, probes, np.ones((8, 8, 4), np.float32), np.array([0.0, 0, 1, 0]), 0.0)

    def parts_found(iterations):
        genes, _, chances = HypothesisSampling(iterations)(old, *world, rng)
        return (genes[chances.argmax(), condensation.FRONT :] == worth.argmax(axis=0)).sum()

    assert parts_found(1) < parts_found(5) == 3


def test_exchanged_legs_are_counted_only_where_the_hooves_are_apart():
    truth = REST_POSE.copy()
    truth[0, 0] += 0.3
    assert exchanged_legs(truth, truth) == [False]
    assert exchanged_legs(truth[skeleton.OTHER_SIDE], truth) == [True]


def test_it_follows_a_simulated_cow_through_the_products_pipeline():
    trial = Trial(
        SHIPPED_MODELS, Variant(particles=500, particles_lead=True, sampler=HypothesisSampling())
    )
    trial.run(film_cow(SHIPPED_MODELS, 0, np.random.default_rng(0)), seed=0)
    assert len(trial.errors) > 15
    assert np.mean(trial.final_errors) < np.mean(trial.errors) < 7


def test_models_that_saw_the_clips_are_not_scored_on_them(tmp_path):
    Manifest("test", scenes=["clips"]).save(tmp_path)
    table = on_real_clips(tmp_path, tmp_path, {"default": Variant()})
    assert not table.rows
    assert "--hold-out clips" in table.markdown()
