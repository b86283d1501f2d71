"""A small farm that uses every part of the store. Run as a module, it writes a stored backup.

Each schema keeps one under `stored/`, so that every later release is shown to open it whole.
"""

import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

import cv2
import numpy as np
from alembic.script import ScriptDirectory
from fastapi.testclient import TestClient

from hoofwatch.api.app import create_app
from hoofwatch.coat.layout import BODY_SIZE
from hoofwatch.gait.walk import GaitScore
from hoofwatch.intake.ingest import Origin, ingest
from hoofwatch.pipeline.finished import FinishedPass
from hoofwatch.resources import MIGRATIONS
from hoofwatch.runtime.service import Service
from hoofwatch.settings import Settings
from hoofwatch.store.problems import raise_problem
from hoofwatch.store.tables.base import new_id
from hoofwatch.upkeep.backups import make_backup
from hoofwatch.upkeep.startup import prepare
from tests.support.passes import BY_SCORE, SOUND, VIEW, Lane, cow_id_of
from tests.support.service import ADMIN_KEY, MovableClock, bearer

STORED = Path(__file__).with_name("stored")
NOON = datetime(2027, 1, 1, 12, tzinfo=UTC)
SCORES = "000000001111222"
TAG = "982000001088420"


def walk_with_coat(service, camera_id, cow_number=None):
    """A sound pass by the one cow that is known by her coat. Returns its id."""
    patches = cv2.resize(np.random.default_rng(7).random((8, 17)), BODY_SIZE) > 0.5
    flank = np.dstack([np.where(patches, 220, 30).astype(np.uint8)] * 3)
    gait = GaitScore(None, SOUND, {"speed": 1.0})
    finished = FinishedPass(0.0, 0.5, "right", gait, (flank,) * 5, b"jpeg", VIEW, "one")
    origin = Origin(new_id(), "Exit lane", service.clock(), True, camera_id, cow_number=cow_number)
    ingest(service, finished, origin)
    return origin.pass_id


def fill(service, client, receiver_url):
    def post(path, **arguments):
        reply = client.post(f"/v1{path}", **arguments)
        assert reply.is_success, reply.text
        return reply.json()

    service.clock.set(NOON)
    lane = Lane(service)
    post("/webhooks", json={"url": receiver_url, "events": ["lameness.detected"]})
    post("/keys", json={"name": "Trimmer", "scope": "treat"})
    for days_ago in (1.5, 1, 0.5):
        for cow, score in enumerate(SCORES):
            lane.walk(str(cow), BY_SCORE[int(score)], days_ago)
    lane.walk(None, None)
    for cow, score in enumerate(SCORES):
        day = str((NOON - timedelta(days=1)).date())
        post(
            "/vet-scores", json={"number": str(cow), "mobility_score": int(score), "scored_on": day}
        )
    post(f"/cameras/{lane.camera_id}/calibrations")
    post(f"/cameras/{lane.camera_id}/calibrations/1/activate")
    post(f"/cows/{cow_id_of(client, '12')}/treatments", json={"finding": "sole_ulcer", "note": "é"})
    client.patch(f"/v1/cows/{cow_id_of(client, '13')}", json={"tag": TAG}).raise_for_status()
    post(f"/cows/{cow_id_of(client, '0')}/merge", json={"into": cow_id_of(client, "1")})
    post("/tag-reads", json={"camera": lane.camera_id, "reads": [{"tag": TAG}]})
    post("/reports", json={"first_day": "2026-12-30", "last_day": "2026-12-31"})
    post("/recordings", files={"file": ("waiting.mp4", b"not yet looked at")})
    client.get("/v1/sort-list").raise_for_status()
    service.clock.advance(minutes=10)
    walk_with_coat(service, lane.camera_id, "Bluebell")
    with service.database.write() as session:
        raise_problem(session, "low_disk", "", "The disk is low.", service.clock())


def store_sample():
    with tempfile.TemporaryDirectory() as folder:
        settings = Settings(
            data_dir=folder,
            database_url=None,
            api_key=ADMIN_KEY,
            webhook_allowed_networks="127.0.0.1",
            min_free_gb=0,
        )
        service = Service(settings, MovableClock())
        prepare(service)
        fill(
            service, TestClient(create_app(service), headers=bearer(ADMIN_KEY)), "http://127.0.0.1/"
        )
        make_backup(service, STORED / f"{ScriptDirectory(MIGRATIONS).get_current_head()}.zip")


if __name__ == "__main__":
    store_sample()
