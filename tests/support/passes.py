"""Passes made to order, and fed through `ingest`."""

from datetime import timedelta

from hoofwatch.gait.walk import GaitScore
from hoofwatch.intake.ingest import Origin, ingest
from hoofwatch.pipeline.finished import FinishedPass, Viewpoint
from hoofwatch.store.tables.base import new_id
from hoofwatch.store.tables.sources import Camera, Recording

SOUND = (0.85, 0.14, 0.009, 0.001)
IMPERFECT = (0.3, 0.65, 0.045, 0.005)
LAME = (0.01, 0.07, 0.82, 0.1)
SEVERE = (0.0, 0.002, 0.148, 0.85)
BY_SCORE = (SOUND, IMPERFECT, LAME, SEVERE)
VIEW = Viewpoint(back_length=0.2, ground_height=0.8, tilt_deg=0.0)


class Lane:
    """A camera that never runs. A cow's number comes with a recording, so no coat is needed."""

    def __init__(self, service, name="Exit lane"):
        self.service = service
        self.now = service.clock()
        self.view = VIEW
        self.model_version = "one"
        with service.database.write() as session:
            session.add(camera := Camera(name=name, source=""))
        self.camera_id = camera.id

    def walk(self, number, probabilities, days_ago=0.0, **origin):
        """Returns the pass's id. With no number she is unidentified; with no score, unscored."""
        gait = GaitScore(None if probabilities else "occluded", probabilities, {"speed": 1.0})
        finished = FinishedPass(0.0, 0.5, "right", gait, (), b"jpeg", self.view, self.model_version)
        defaults = {
            "pass_id": new_id(),
            "source": "Exit lane",
            "observed_at": self.now - timedelta(days=days_ago),
            "moves_state": True,
            "camera_id": self.camera_id,
            "cow_number": number,
        }
        if number:
            with self.service.database.write() as session:
                session.add(recording := Recording(created_at=self.now, state="done"))
            defaults["recording_id"] = recording.id
        origin = Origin(**defaults | origin)
        ingest(self.service, finished, origin)
        return origin.pass_id

    def walks(self, number, scores, ending_days_ago=0.0):
        """A pass every half day. `scores` is text such as "000122"."""
        return [
            self.walk(number, BY_SCORE[int(score)], ending_days_ago + (len(scores) - 1 - i) / 2)
            for i, score in enumerate(scores)
        ]


def events(client, prefix="lameness."):
    items = client.get("/v1/events", params={"limit": 1000}).json()["items"]
    return [event for event in items if event["type"].startswith(prefix)]


def event_names(client, prefix="lameness."):
    return [event["type"].removeprefix(prefix) for event in events(client, prefix)]


def cow_id_of(client, number):
    return client.get("/v1/passes", params={"number": number}).json()["items"][0]["cow_id"]


def health_of(client, number):
    return client.get(f"/v1/cows/{cow_id_of(client, number)}/health").json()
