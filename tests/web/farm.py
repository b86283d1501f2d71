"""A small farm with something to show on every page."""

import csv
import io
from datetime import timedelta
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

from hoofwatch.capture.encode import VideoWriter
from hoofwatch.store.cows import new_cow
from hoofwatch.store.media import clip_name, picture_name
from hoofwatch.store.tables.base import new_id
from hoofwatch.store.tables.gallery import Sighting
from hoofwatch.store.tables.passes import Pass
from tests.support.passes import LAME, SOUND, Lane

TURNS_LAME = "00000000222222"
GREY = np.full((72, 128, 3), 128, np.uint8)


@cache
def _clip():
    with TemporaryDirectory() as folder:
        with VideoWriter(Path(folder, "clip.mp4"), 10) as writer:
            for _ in range(10):
                writer.write(GREY)
        return Path(folder, "clip.mp4").read_bytes()


class Farm(Lane):
    def __init__(self, service, client, receiver):
        super().__init__(service)
        self.client, self.receiver = client, receiver

    def walk(self, number, probabilities, days_ago=0.0, **origin):
        """With a picture and a clip that a browser can open."""
        pass_id = new_id()
        clip = self.service.media.write(clip_name(pass_id), _clip())
        super().walk(number, probabilities, days_ago, pass_id=pass_id, clip=clip, **origin)
        self.service.media.write(picture_name(pass_id), cv2.imencode(".jpg", GREY)[1].tobytes())
        return pass_id

    def post(self, path, **body):
        return self.client.post(path, json=body).raise_for_status().json()

    def cow(self, number, scores="", ending_days_ago=0.0, **details):
        cow = self.post("/v1/cows", number=number, **details)
        self.walks(number, scores, ending_days_ago)
        return cow["id"]

    def unsure_walk(self, like, **sighting):
        """A pass with no cow, whose coat is like those of the cows given."""
        pass_id = self.walk(None, SOUND)
        with self.service.database.write() as session:
            seen = session.get_one(Sighting, pass_id)
            seen.candidates, seen.doubt = dict.fromkeys(like, 0.5), "look_alike"
            for field, value in sighting.items():
                setattr(seen, field, value)
        return pass_id

    def unnamed_cow(self, like=()):
        pass_id = self.unsure_walk(like, method="new", doubt=None)
        with self.service.database.write() as session:
            cow = new_cow(session, self.now)
            session.get_one(Pass, pass_id).cow_id = cow.id
        return cow.id

    def fill(self, text="Daisy"):
        """Puts `text` wherever a user can, and returns the path of every page."""
        lame = self.cow(text, TURNS_LAME, name=text, group=text, tag="999000000000001")
        self.cow("2", "0000", group="Heifers")
        self.cow("3", "00", ending_days_ago=8)
        self.post(f"/v1/cows/{self.cow('4')}/flag", note=text)
        self.cow("5", "0", calved_on=f"{self.now - timedelta(days=70):%F}", group=text)
        self.post("/v1/vet-scores", number=text, mobility_score=0, scorer=text)
        trimmed = self.now - timedelta(days=30)
        self.post(
            f"/v1/cows/{lame}/treatments",
            finding="other",
            note=text,
            trimmer=text,
            block=True,
            treated_at=f"{trimmed}",
        )
        self.client.patch(f"/v1/cameras/{self.camera_id}", json={"name": text}).raise_for_status()
        self.post("/v1/keys", name=text)
        self.client.patch("/v1/farm", json={"name": text}).raise_for_status()
        self.post("/v1/tag-reads", camera=self.camera_id, reads=[{"tag": "999000000000001"}])
        self.post(f"/v1/cows/{self.unnamed_cow()}/merge", into=lame)
        webhook = self.post("/v1/webhooks", url=self.receiver.url, name=text)["id"]
        self.post(f"/v1/webhooks/{webhook}/test")
        self.client.post("/v1/recordings", files={"file": (text, _clip())}).raise_for_status()
        return [
            *("/", "/herd", "/herd/trend", "/herd/import", "/reports", "/reports/trim-list"),
            *("/review", "/review/unsure", "/review/changes", "/review/scoring"),
            *("/review/scoring/agreement", "/review/scoring/agreement/identity"),
            *("/herd/hoof-health", "/reports/routine-checks"),
            *("/set-up", "/set-up/farm", "/set-up/upload", "/set-up/alerts", "/set-up/keys"),
            f"/set-up/alerts/{webhook}",
            f"/set-up/cameras/{self.camera_id}",
            f"/set-up/cameras/{self.camera_id}/reader",
            f"/cows/{lame}",
            f"/cows/{lame}/walks",
            f"/cows/{self.unnamed_cow([lame])}",
            f"/passes/{self.walk(text, LAME)}",
            f"/passes/{self.unsure_walk([lame])}",
            f"/reports/{self.post('/v1/reports')['id']}",
        ]


def rows_of(reply):
    return list(csv.DictReader(io.StringIO(reply.content.decode("utf-8-sig"), newline="")))
