import numpy as np
import pytest

from hoofwatch.pipeline.models import Models
from hoofwatch.resources import SHIPPED_MODELS
from hoofwatch.simulation.coats import draw_coat
from hoofwatch.simulation.gaits import draw_walk
from hoofwatch.simulation.lane import Scene
from hoofwatch.simulation.walkers import Walker, crossing


@pytest.fixture(scope="session")
def models():
    return Models.load()


@pytest.fixture(scope="session")
def walker(models):
    def make(mobility=0, seed=0, antic="walks", start_s=0.0, distance=0.0):
        rng = np.random.default_rng(seed)
        walk = draw_walk(SHIPPED_MODELS, mobility, 7.0, rng)
        shapes = crossing(walk, models.searcher.model.draw_build(rng), Scene.width, antic)
        return Walker("walk", f"cow-{seed}", draw_coat(rng), start_s, shapes, antic, distance)

    return make
