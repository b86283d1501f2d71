"""Drawn walks as mounted cameras see them."""

from dataclasses import replace
from functools import cache

import numpy as np

from hoofwatch.simulation.gaits import draw_walk
from hoofwatch.simulation.mount import Mount
from hoofwatch.simulation.walkers import in_lane

HIGH = Mount(3, 3, 110, sees_width=False)


@cache
def lane_walk(cow):
    walk = in_lane(draw_walk(None, cow % 3, 4.5, np.random.default_rng(cow)))
    return replace(walk, confidence=np.ones(walk.keypoints.shape[:2])).during(slice(None, None, 2))


def herd_through(mount, cows, height=720):
    return [mount.sees(lane_walk(cow), mount.size_of(height)) for cow in range(cows)]
