import multiprocessing
import os
import time
from datetime import UTC, datetime, timedelta
from functools import partial

import pytest

from hoofwatch.capture.video import read_frames
from hoofwatch.errors import InputError
from hoofwatch.intake import folder, recordings
from hoofwatch.store.media import clip_name
from hoofwatch.store.tables.passes import Pass
from tests.support.boxes import BoxTracker, items, write_boxes
from tests.support.needs import wait_for
from tests.support.service import headers_for, sqlite_only

MORNING = datetime(2026, 3, 2, 6, 30, tzinfo=UTC)


def upload(client, data, name="lane.mp4", **fields):
    return client.post("/v1/recordings", files={"file": (name, data)}, data=fields)


def finished(client, reply):
    def ended():
        recording = client.get(f"/v1/recordings/{reply.json()['id']}").json()
        return recording["state"] in ("done", "failed") and recording

    return wait_for(ended)


@pytest.fixture(scope="module")
def three_boxes(tmp_path_factory):
    path = tmp_path_factory.mktemp("three") / "three.mp4"
    return write_boxes(path, 150, movflags="+faststart").read_bytes()


def test_a_recording_gives_passes_with_times_and_clips(service, working, three_boxes):
    service.settings.only_cameras = ["no other"]
    working.post("/v1/cameras", json={"name": "Exit", "source": "/dev/video0"})
    reply = upload(working, three_boxes, camera="Exit", recorded_at=MORNING.isoformat())
    assert (reply.status_code, reply.json()["state"]) == (202, "queued")
    expected = {"state": "done", "progress": 1, "passes": 3, "error": None, "name": "lane.mp4"}
    assert expected.items() <= finished(working, reply).items()
    passes = sorted(items(working, "passes"), key=lambda one: one["start_s"])
    times = [datetime.fromisoformat(one["observed_at"]) for one in passes]
    assert times == [MORNING + timedelta(seconds=s) for s in (0.4, 2.4, 4.4)]
    middle = list(read_frames(service.media.find(clip_name(passes[1]["id"]))))[6].picture.bgr()
    assert (middle.max(axis=2).astype(int) - middle.min(axis=2)).max() > 60, (
        "nothing is drawn on it"
    )
    with service.database.read() as session:
        assert session.get(Pass, passes[0]["id"]).moves_state
    assert upload(working, three_boxes, "again.mp4").json()["id"] == reply.json()["id"]
    assert [one["state"] for one in items(working, "recordings")] == ["done"]
    wait_for(lambda: not any((service.settings.data_dir / "uploads").iterdir()))


@sqlite_only
def test_bad_files_fail_with_their_cause_and_the_service_goes_on(
    service, working, three_boxes, boxes
):
    bad = {"empty": b"", "not a video": b"cows\n" * 99, "truncated": three_boxes[:-2000]}
    replies = {cause: upload(working, data, "x.mp4") for cause, data in bad.items()}
    for cause, reply in replies.items():
        recording = finished(working, reply)
        assert recording["state"] == "failed" and recording["error"].startswith(
            f"x.mp4: is {cause}"
        )
    kept = {one["id"] for one in items(working, "passes")}
    assert len(kept) == recording["passes"] >= 2
    with service.database.read() as session:
        assert not session.get(Pass, min(kept)).moves_state
    again = upload(working, bad["truncated"])
    assert again.json()["state"] == "queued" and finished(working, again)["state"] == "failed"
    assert {one["id"] for one in items(working, "passes")} == kept
    assert finished(working, upload(working, boxes.read_bytes()))["state"] == "done"


class CrashingTracker(BoxTracker):
    def feed(self, frame):
        if frame.index == 100:
            os._exit(1)
        return super().feed(frame)


def crashing_until(mark, models_dir, lane):
    return (BoxTracker if mark.exists() else CrashingTracker)(models_dir, lane)


def problems(client):
    return [one["data"] for one in items(client, "events") if one["type"].startswith("system.")]


@sqlite_only
def test_a_recording_that_crashes_the_analysis_is_kept_and_doubles_no_pass(
    service, working, three_boxes, tmp_path
):
    service.vision.make_tracker = partial(crashing_until, tmp_path / "mended")
    reply = upload(working, three_boxes)
    (problem,) = wait_for(lambda: problems(working))
    assert problem["kind"] == "recording_stuck" and len(items(working, "passes")) == 2
    (recording,) = items(working, "recordings", state="queued")
    assert recording["error"] == "lane.mp4: the analysis crashed"
    (tmp_path / "mended").touch()
    service.clock.advance(minutes=1)
    assert {"state": "done", "passes": 3}.items() <= finished(working, reply).items()
    assert problems(working)[-1]["resolved_at"]


class StuckTracker(BoxTracker):
    def feed(self, frame):
        time.sleep(1 if frame.index >= 60 else 0)
        return super().feed(frame)


@sqlite_only
def test_two_recordings_run_at_once_and_show_progress(service, working, three_boxes):
    def progress():
        return sorted(one["progress"] for one in items(working, "recordings", state="running"))

    service.vision.make_tracker = StuckTracker
    for padding in range(3):
        upload(working, three_boxes + bytes(padding))
    wait_for(lambda: len(progress()) == 2 and progress()[0] >= 0.4)
    assert len(items(working, "recordings", state="queued")) == 1
    assert len(multiprocessing.active_children()) == 2


@sqlite_only
def test_a_bad_form_is_refused_and_leaves_nothing(service, client):
    tomorrow = (service.clock() + timedelta(days=2)).isoformat()
    cut_short = b'--b\r\nContent-Disposition: form-data; name="file"; filename="a"\r\n\r\nvideo'
    form = {"Content-Type": "multipart/form-data; boundary=b"}
    for reply, status, cause in [
        (upload(client, b"v", camera="Nowhere"), 422, "camera: none has"),
        (upload(client, b"v", recorded_at="2026-03-02T06:30"), 422, "recorded_at"),
        (upload(client, b"v", recorded_at=tomorrow), 422, "in the future"),
        (upload(client, b"v", cow="12"), 422, "cow: Extra"),
        (upload(client, b"v", cow_number="9" * 5000), 400, "maximum size"),
        (client.post("/v1/recordings", files={"video": b"v"}), 422, "named `file`"),
        (client.post("/v1/recordings", content=cut_short, headers=form), 422, "no whole file"),
        (client.post("/v1/recordings", json={}), 415, "multipart"),
    ]:
        assert reply.status_code == status and cause in reply.json()["detail"]
    reader = headers_for(service, "read")
    assert client.post("/v1/recordings", files={"file": b"v"}, headers=reader).status_code == 403
    service.settings.max_upload_mb = 1
    assert upload(client, bytes(2_000_000)).status_code == 413
    assert not any((service.settings.data_dir / "uploads").iterdir())
    assert items(client, "recordings") == []


@sqlite_only
def test_an_upload_is_synced_before_it_is_acknowledged(service, client, monkeypatch):
    synced = []
    monkeypatch.setattr(os, "fsync", lambda descriptor: synced.append(os.fstat(descriptor).st_ino))
    reply = upload(client, b"video" * 500_000, "../../<b>.mp4", cow_number="")
    stored = service.settings.data_dir / "uploads" / reply.json()["id"]
    assert stored.read_bytes() == b"video" * 500_000
    assert synced[:2] == [stored.stat().st_ino, stored.parent.stat().st_ino]


def test_a_watched_folder_takes_each_finished_video_once(
    service, working, boxes, tmp_path, monkeypatch
):
    monkeypatch.setattr(folder, "SCAN_EVERY_S", 0.2)
    watched = service.settings.data_dir / "incoming" / "exit"
    camera = working.post("/v1/cameras", json={"name": "Exit", "source": str(watched)}).json()
    wait_for(lambda: items(working, "cameras", state="offline"))
    (watched / "monday").mkdir(parents=True)
    (watched / "notes.txt").write_text("no video")
    (watched / "link.mp4").symlink_to(write_boxes(tmp_path / "private.mp4", 60))
    video = tmp_path / "0630.mp4"
    video.write_bytes(boxes.read_bytes())
    os.utime(video, (0, MORNING.timestamp() + 2))
    video = video.rename(watched / "monday" / video.name)
    (recording,) = wait_for(lambda: items(working, "recordings", state="done"))
    assert (recording["name"], recording["camera_id"]) == ("0630.mp4", camera["id"])
    assert datetime.fromisoformat(recording["recorded_at"]) == MORNING
    (watched / "broken.mp4").write_bytes(b"no video")
    wait_for(lambda: items(working, "recordings", state="failed"))
    assert len(items(working, "recordings")) == 2 and len(items(working, "passes")) == 1
    assert items(working, "cameras", state="online") and video.exists()


@sqlite_only
def test_a_watched_file_that_grows_or_is_replaced_adds_only_its_new_passes(
    service, working, tmp_path, monkeypatch
):
    monkeypatch.setattr(folder, "SCAN_EVERY_S", 0.2)
    watched = service.settings.data_dir / "incoming"
    wait_for(watched.is_dir)
    working.post("/v1/cameras", json={"name": "Exit", "source": str(watched)})
    whole = write_boxes(tmp_path / "whole.ts", 150).read_bytes()
    other = write_boxes(tmp_path / "other.ts", size=(192, 96)).read_bytes()
    for taken, (data, passes) in enumerate(
        [(whole[: len(whole) // 376 * 188], 2), (whole, 3), (other, 4)], 1
    ):
        (watched / "latest.ts").write_bytes(data)
        wait_for(lambda n=taken: len(items(working, "recordings", state="done")) == n)
        assert len(items(working, "passes")) == passes


def tracker_once_installed(mark, models_dir, lane):
    if not mark.exists():
        raise InputError("models: no such folder")
    return BoxTracker(models_dir, lane)


@sqlite_only
def test_a_recording_waits_out_a_fault_of_the_service(
    service, working, boxes, tmp_path, monkeypatch
):
    monkeypatch.setattr(recordings, "RETRY_AFTER_S", 0.5)
    service.vision.make_tracker = partial(tracker_once_installed, tmp_path / "models")
    reply = upload(working, boxes.read_bytes())
    wait_for(lambda: items(working, "recordings")[0]["error"] == "models: no such folder")
    assert "analysis cannot start: models: no such folder" in problems(working)[0]["message"]
    (tmp_path / "models").touch()
    assert {"state": "done", "error": None, "passes": 1}.items() <= finished(working, reply).items()
    assert problems(working)[-1]["resolved_at"]
