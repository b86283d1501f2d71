"""Through the real tracker, on real pictures."""

import cv2
import numpy as np
import pytest

from hoofwatch.capture.video import read_frames
from hoofwatch.intake.ingest import Origin, ingest
from hoofwatch.pipeline.tracker import find_passes
from hoofwatch.pipeline.vision import load_models
from hoofwatch.store.tables.sources import Recording
from tests.support.service import sqlite_only

pytestmark = sqlite_only


def test_one_cow_in_two_clips_is_one_cow_and_the_others_are_not(client, service, datasets):
    for clip in ("lame-track", "sound-fixed", "lame-yard", "lame-track-small"):
        passes = find_passes(load_models(None), read_frames(datasets / "clips" / f"{clip}.mp4"))
        with service.database.write() as session:
            session.add(Recording(id=clip, created_at=service.clock()))
        for number, finished in enumerate(passes):
            origin = Origin(f"{clip}-{number}", clip, service.clock(), False, recording_id=clip)
            ingest(service, finished, origin)
    scored = client.get("/v1/passes", params={"scored": True}).json()["items"]
    cows = {pass_["source"]: pass_["cow_id"] for pass_ in scored}
    assert cows["lame-track-small"] == cows["lame-track"]
    assert len({cows[clip] for clip in ("lame-track", "sound-fixed", "lame-yard")} - {None}) == 3


@pytest.fixture
def send(client, datasets):
    def send(path, image):
        photo = (datasets / "stills" / "darmstadt" / f"{image}.jpg").read_bytes()
        return client.post(f"/v1{path}", files={"file": ("cow.jpg", photo)})

    return send


def test_photos_enrol_and_identify_and_strangers_get_no_cow(barn, client, send):
    assert send("/identify", 191).json() == {"cow_id": None, "doubt": None, "candidates": []}
    cows = {image: barn.add(str(image)) for image in (190, 560, 470)}
    for image, cow in cows.items():
        assert send(f"/cows/{cow}/photos", image).status_code == 201
    found = send("/identify", 660).json()
    assert (found["cow_id"], found["candidates"][0]["number"]) == (cows[560], "560")
    assert send("/identify", 191).json()["cow_id"] == cows[190]
    pied_stranger, black_stranger = 340, 630
    for image in (pied_stranger, black_stranger):
        assert send("/identify", image).json()["cow_id"] is None
    assert len(barn.herd()) == 3

    (flank,) = client.get(f"/v1/cows/{cows[190]}/gallery").json()["items"]
    assert client.get(f"/v1/flanks/{flank['id']}").content.startswith(b"\xff\xd8")
    assert client.delete(f"/v1/flanks/{flank['id']}").status_code == 204
    assert send("/identify", 191).json()["cow_id"] is None


def test_a_photo_without_a_cow_is_refused_by_name(barn, client):
    blank = cv2.imencode(".jpg", np.full((300, 400, 3), 120, np.uint8))[1].tobytes()
    for path in ("/v1/identify", f"/v1/cows/{barn.add('1')}/photos"):
        for data in (blank, b"not a picture"):
            reply = client.post(path, files={"file": ("wall.jpg", data)})
            assert (reply.status_code, reply.json()["detail"][:9]) == (422, "wall.jpg:")


def test_a_second_walk_behind_bars_is_known_and_black_is_not_taken_for_red(barn, client, datasets):
    def send(path, image):
        photo = (datasets / "stills" / "race" / f"{image:03}.jpg").read_bytes()
        return client.post(f"/v1{path}", files={"file": ("cow.jpg", photo)}).json()

    def enrol(*images):
        cow = barn.add(str(images[0]))
        for image in images:
            send(f"/cows/{cow}/photos", image)
        return cow

    pied, _red, _other_red = enrol(41, 43), enrol(116, 118), enrol(78, 80)
    assert send("/identify", 180)["cow_id"] is None
    black = enrol(110, 112)
    assert send("/identify", 152)["cow_id"] == pied
    assert send("/identify", 180)["candidates"][0]["cow_id"] == black
