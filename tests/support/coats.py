"""Made-up cows that walk past a camera and are known only by their coats."""

from datetime import timedelta
from functools import cache

import numpy as np
import pytest

from hoofwatch.gait.walk import GaitScore
from hoofwatch.intake.ingest import Origin, ingest
from hoofwatch.pipeline.finished import FinishedPass
from hoofwatch.simulation.flanks import Light, draw_flanks
from hoofwatch.simulation.hides import draw_hide
from hoofwatch.store.tables.base import new_id
from tests.support.passes import SOUND, VIEW, Lane

DAYLIGHT = Light(exposure=1.0, gamma=1.0, slant=0.0, infrared=False, muck=0.2)
INFRARED = Light(exposure=0.5, gamma=1.2, slant=0.8, infrared=True, muck=0.9)
PASS_S = 4.0


@cache
def hide_of(coat):
    """A coat is any name; those that begin with "black" are solid. No two are related."""
    rng = np.random.default_rng(list(coat.encode()))
    return draw_hide(rng, 0.0 if "black" in coat else 0.45, breed=0.0)


def flanks_of(coat, seed=0, light=DAYLIGHT, frames=4):
    return tuple(draw_flanks(hide_of(coat), light, np.random.default_rng(seed), frames))


class Barn(Lane):
    def __init__(self, service, client):
        super().__init__(service)
        self.client = client
        self.walked = 0
        self.at = self.now - timedelta(days=20)

    def show(self, coat, after=timedelta(hours=1), gait=SOUND, side="right", frames=4, **origin):
        """Walk a coat past, `after` the last one began. Returns the pass's id."""
        self.walked += 1
        self.at += after
        score = GaitScore(gait) if isinstance(gait, str) else GaitScore(None, gait)
        flanks = flanks_of(coat, self.walked, frames=frames)
        finished = FinishedPass(0.0, PASS_S, side, score, flanks, b"", VIEW, self.model_version)
        pass_id = new_id()
        ingest(
            self.service, finished, Origin(pass_id, "lane", self.at, True, self.camera_id, **origin)
        )
        return pass_id

    def identity(self, pass_id):
        return self.client.get(f"/v1/passes/{pass_id}/identity").json()

    def cow_of(self, pass_id):
        return self.identity(pass_id)["cow_id"]

    def herd(self, **filters):
        return self.client.get("/v1/cows", params={"limit": 1000, **filters}).json()["items"]

    def add(self, number, **details):
        return self.client.post("/v1/cows", json={"number": number, **details}).json()["id"]

    def gallery(self, cow_id):
        """The passes that her pictures came from."""
        return [
            item["pass_id"]
            for item in self.client.get(f"/v1/cows/{cow_id}/gallery").json()["items"]
        ]

    def state(self, cow_id):
        return self.client.get(f"/v1/cows/{cow_id}/health").json()["state"]


@pytest.fixture
def barn(service, client):
    return Barn(service, client)
