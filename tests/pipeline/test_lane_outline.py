"""The camera's page asks for the lane to be drawn round its floor."""

import numpy as np

from hoofwatch.pipeline.tracker import find_passes
from hoofwatch.simulation.lane import Camera, Scene

SCENE = Scene(seed=3, size=(640, 360))


def test_a_cow_behind_the_floor_that_was_drawn_is_ignored(models, walker):
    def passes_with_floor(top, bottom):
        lane = [[0, top], [1, top], [1, bottom], [0, bottom]]
        return len(list(find_passes(models, (shot.frame for shot in shots), lane)))

    shots = list(Camera(SCENE).film([walker()]))[:100]
    lowest = [true.points[:, 1].max() for shot in shots for _, true in shot.truths()]
    feet = float(np.median(lowest)) / SCENE.size[1]
    assert passes_with_floor(feet - 0.06, feet + 0.06) == 1
    assert passes_with_floor(feet + 0.06, feet + 0.18) == 0
