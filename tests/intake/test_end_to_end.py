"""Video in, signed events out, through a real `serve` process and the real pipeline."""

import subprocess
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from hoofwatch.capture.frame import Frame
from hoofwatch.evaluation.endurance import faults, kills, load
from hoofwatch.evaluation.endurance.footage import SMALL, film_lane, variant
from hoofwatch.evaluation.endurance.trial import FIRST_START_S, add_camera, items, subscribe
from hoofwatch.evaluation.testbed.served import environment
from hoofwatch.pipeline.vision import make_pipeline
from hoofwatch.simulation.lane import Camera, Scene
from tests.runtime.test_outages import ON_A_SMALL_DISK
from tests.support.needs import missing, wait_for
from tests.support.rtsp import need_mediamtx, rtsp_camera
from tests.support.served import Served


def analyse(served, name, data, **fields):
    served.client.post(
        "/v1/recordings", files={"file": (name, data)}, data=fields
    ).raise_for_status()
    wait_for(lambda: items(served, "recordings")[0]["state"] in ("done", "failed"), FIRST_START_S)
    assert items(served, "recordings")[0]["error"] is None


def test_real_clips_are_stored_recognised_and_announced(tmp_path, datasets, receiver):
    names = ["lame-track", "lame-track-small", "sound-fixed", "lame-yard"]
    with Served(tmp_path / "data", roles="api,recordings,upkeep") as served:
        secret = subscribe(served, receiver)
        served.client.post("/v1/cameras", json={"name": "Exit", "source": "/dev/video0"})
        for hours, name in zip((24, 12, 11, 10), names, strict=True):
            at = (datetime.now(UTC) - timedelta(hours=hours)).isoformat()
            data = (datasets / "clips" / f"{name}.mp4").read_bytes()
            analyse(served, name, data, camera="Exit", recorded_at=at)
        passes = items(served, "passes")
        scored = [one for one in passes if one["scored"]]
        assert sorted(one["source"] for one in scored) == sorted(names)
        cow = {one["source"]: one["cow_id"] for one in scored}
        assert cow["lame-track"] == cow["lame-track-small"]
        assert len(set(cow.values()) - {None}) == 3
        lame, sound = (
            served.client.get(f"/v1/cows/{cow[name]}/health").json()
            for name in ("lame-track", "sound-fixed")
        )
        assert lame["lameness_probability"] > 0.5 > sound["lameness_probability"]
        assert served.client.get(scored[0]["clip_url"]).headers["content-type"] == "video/mp4"
        wait_for(lambda: len(receiver.accepted("pass.recorded")) == len(passes))
    told = {one.verified(secret)["data"]["id"] for one in receiver.accepted("pass.recorded")}
    assert told == {one["id"] for one in passes}


def test_a_simulated_cow_who_turns_lame_raises_one_alert(tmp_path, receiver):
    sound, lame = (film_lane(tmp_path, SMALL, mobility=score, seed=1).path for score in (0, 3))
    with Served(tmp_path / "data", roles="api,recordings,upkeep") as served:
        secret = subscribe(served, receiver)
        served.client.post("/v1/cameras", json={"name": "Exit", "source": "/dev/video0"})
        for milking, video in enumerate([sound] * 2 + [lame] * 5):
            if milking == 2:
                assert [one for one in items(served, "alerts") if one["type"] == "lameness"] == []
            at = (datetime.now(UTC) - timedelta(hours=12 * (7 - milking))).isoformat()
            analyse(served, "lane.mp4", variant(video, milking), camera="Exit", recorded_at=at)
        (cow,) = items(served, "cows")
        (alert,) = wait_for(lambda: receiver.accepted("lameness.detected"))
        assert served.client.get(f"/v1/cows/{cow['id']}/health").json()["state"] == "new_case"
    assert alert.verified(secret)["data"]["cow"]["id"] == cow["id"]


def test_darkness_and_the_switch_to_infrared_give_no_pass():
    pipeline, passes, index = make_pipeline(None, None), [], 0
    for looks in ({}, {"light": 0.08}, {"infrared": True}, {"infrared": True, "light": 1.5}, {}):
        for shot in 2 * list(Camera(Scene(size=SMALL, **looks)).film([])):
            passes += pipeline.feed(Frame(index, index / 25, shot.frame.picture))
            assert not pipeline.busy
            index += 1
    assert passes + pipeline.finish() == []


def test_a_few_kills_lose_and_double_nothing(tmp_path):
    need_mediamtx()
    outcome = kills.kill_repeatedly(tmp_path, kills=3, seed=0, database_url=None)
    assert outcome.misses == [], outcome.figures


def test_another_worker_takes_over_a_killed_ones_camera(tmp_path, postgres):
    need_mediamtx()
    outcome = faults.takeover(tmp_path, postgres.new_database())
    assert outcome.misses == [], outcome.figures


def test_a_short_soak_leaks_no_file_or_thread(tmp_path):
    """Memory is still settling after half a minute, so only the long form judges it."""
    need_mediamtx()
    outcome = load.soak(tmp_path, minutes=0.5)
    assert set(outcome.misses) <= {"memory (MB) by quarter", "heap (MB) by quarter"}, (
        outcome.figures
    )


def test_a_camera_outlives_a_full_disk(tmp_path):
    data_dir = tmp_path / "data"
    data_dir.mkdir()
    if subprocess.call([*ON_A_SMALL_DISK, "true"], env=environment(data_dir)):
        missing("a private tmpfs cannot be mounted")
    with (
        rtsp_camera(film_lane(tmp_path, SMALL).path) as camera,
        Served(data_dir, ON_A_SMALL_DISK, min_free_gb=0) as served,
    ):
        add_camera(served, "Exit", camera.url)
        wait_for(lambda: items(served, "passes"), FIRST_START_S)
        filler = Path(f"/proc/{served.pid}/root{data_dir}/filler")
        with pytest.raises(OSError, match="No space"):
            filler.write_bytes(bytes(9 * 2**20))
        wait_for(lambda: served.log.count("held in memory") >= 2)
        filler.unlink()
        wait_for(lambda: len(items(served, "passes")) == items(served, "cameras")[0]["passes"] >= 3)
        assert items(served, "cameras")[0]["restarts"] == 0
