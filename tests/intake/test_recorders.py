"""A recorder's files in a watched folder, and recordings that are changed afterwards."""

import os
from datetime import UTC, datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

from hoofwatch.evaluation.endurance.footage import cut
from hoofwatch.intake import folder, kept_files
from hoofwatch.store.tables.passes import Pass
from tests.intake.test_recordings import finished, problems, upload
from tests.support.boxes import items
from tests.support.needs import wait_for
from tests.support.recorder import film_walks, remuxed
from tests.support.service import sqlite_only

MORNING = datetime(2026, 3, 2, 6, 30, tzinfo=UTC)
WALKS = [(1, 2), (4, 6), (11, 2)]  # the second is in three files
CUTS = [(0, 5), (5, 8), (8, 12), (12, 14)]


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    return film_walks(tmp_path_factory.mktemp("whole") / "whole.mp4", 14, WALKS)


class Recorder:
    def __init__(self, service, client, scratch):
        self.client, self.scratch = client, scratch
        self.folder = service.settings.data_dir / "incoming"
        wait_for(self.folder.is_dir)
        client.post("/v1/cameras", json={"name": "Exit", "source": str(self.folder)})

    def save(self, name, whole, *times_s, written_s=None):
        path = cut(whole, self.scratch / name, *times_s)
        os.utime(path, written_s and (0, written_s))
        path.rename(self.folder / name)

    def settles(self, count):
        return wait_for(
            lambda: len(done := items(self.client, "recordings", state="done")) == count and done
        )

    def camera_is(self, **expected):
        wait_for(lambda: expected.items() <= items(self.client, "cameras")[0].items())

    def walks(self, since=MORNING):
        passes = sorted(items(self.client, "passes"), key=lambda one: one["observed_at"])
        began = [datetime.fromisoformat(one["observed_at"]) for one in passes]
        return [
            (
                round((at - (since or began[0])).total_seconds(), 2),
                round(one["end_s"] - one["start_s"] + 0.04, 2),
            )
            for at, one in zip(began, passes, strict=True)
        ]

    def announced(self):
        return sum(one["type"] == "pass.recorded" for one in items(self.client, "events"))


@pytest.fixture
def recorder(service, working, tmp_path, monkeypatch):
    monkeypatch.setattr(folder, "SCAN_EVERY_S", 0.2)
    monkeypatch.setattr("hoofwatch.intake.camera_alerts.SAVE_EVERY_S", 0.2)
    service.settings.timezone, service.settings.evidence_clips = ZoneInfo("UTC"), False
    return Recorder(service, working, tmp_path)


def name_at(seconds, began=MORNING):
    return f"ch01_{began + timedelta(seconds=seconds):%Y%m%d%H%M%S}.mp4"


def test_files_that_come_late_and_out_of_order_give_each_walk_once_and_whole(recorder, whole):
    for count, (start_s, end_s) in enumerate((CUTS[n] for n in (2, 0, 3, 1)), 1):
        recorder.save(name_at(start_s), whole, start_s, end_s, -start_s)
        recordings = recorder.settles(count)
    assert recorder.walks() == WALKS
    assert {(one["time_source"], one["counts"]) for one in recordings} == {("name", True)}
    assert sum(one["passes"] for one in recordings) == len(WALKS)


@sqlite_only
def test_a_backlog_is_taken_a_few_at_a_time_and_no_piece_of_a_walk_is_announced(
    service, recorder, whole, monkeypatch
):
    monkeypatch.setattr(folder, "_MOST_FILES", 1)
    monkeypatch.setattr(folder, "_FEW_WAITING", 0)
    service.settings.timezone = ZoneInfo("America/Chicago")
    batch = recorder.scratch / "monday"
    batch.mkdir()
    for start_s, end_s in CUTS:
        cut(whole, batch / name_at(start_s), start_s, end_s)
    batch.rename(recorder.folder / "monday")
    recorder.settles(4)
    assert recorder.walks(MORNING + timedelta(hours=6)) == WALKS and recorder.announced() == 3


@sqlite_only
def test_a_cow_at_the_end_of_a_live_recorders_file_waits_for_the_next_but_not_for_ever(
    service, recorder, whole
):
    def waits(count):
        wait_for(lambda: "next file" in str(items(recorder.client, "recordings", state="queued")))
        recorder.settles(count)

    began = service.clock().replace(microsecond=0)
    for start_s, end_s in [(0, 4), (4, 8)]:
        recorder.save(name_at(start_s, began), whole, start_s, end_s)
    waits(1)
    assert recorder.walks(began) == WALKS[:1]
    recorder.save(name_at(8, began), whole, 8, 12)
    waits(2)
    assert recorder.walks(began) == WALKS[:2]
    service.clock.advance(minutes=1)
    recorder.settles(3)
    assert recorder.walks(began) == [*WALKS[:2], (11, 1)] and recorder.announced() == 3


@sqlite_only
def test_numbered_files_that_were_copied_take_their_times_from_each_other(recorder, whole):
    for count, number in enumerate((1, 2, 0, 3), 1):
        recorder.save(
            f"out{number:03}.mp4",
            whole,
            *CUTS[number],
            -CUTS[number][0],
            written_s=MORNING.timestamp() + 60 * count,
        )
        recordings = recorder.settles(count)
    assert recorder.walks(since=None) == [(start_s - 1, lasts_s) for start_s, lasts_s in WALKS]
    assert [one["time_source"] for one in recordings] == ["adjoining_file"] * 3 + ["modified"]


@sqlite_only
def test_a_file_that_pauses_in_a_walk_and_then_grows_gives_the_whole_walk(recorder, whole):
    for count, until_s in enumerate((5, 8, 14), 1):
        recorder.save("latest.ts", whole, 0, until_s)
        recordings = recorder.settles(count)
    assert recorder.walks(datetime.fromisoformat(recordings[-1]["recorded_at"])) == WALKS


@sqlite_only
def test_unreadable_and_broken_files_are_reported_and_hold_up_no_other(
    service, recorder, whole, monkeypatch
):
    def refusing(path, *arguments, real=Path.open, **options):
        if path.name == "a.mp4":  # by its mode, a test that runs as root could still read it
            raise PermissionError(13, "Permission denied", str(path))
        return real(path, *arguments, **options)

    monkeypatch.setattr(Path, "open", refusing)
    recorder.save("a.mp4", whole, 0, 4)
    recorder.camera_is(
        state="offline", detail="none of its files can be read (a.mp4: permission denied)"
    )
    (recorder.folder / "b.mp4").write_bytes(b"encrypted" * 99)
    cause = "its files cannot be analysed (b.mp4: is not a video in a known format)"
    recorder.camera_is(state="offline", detail=cause)
    recorder.save("c.mp4", whole, 0, 4)
    recorder.camera_is(state="online", files_unreadable=1)
    assert len(recorder.walks()) == 1
    assert "a.mp4: permission denied" in problems(recorder.client)[-1]["message"]
    service.clock.advance(hours=37)
    recorder.camera_is(state="offline", detail="its recorder has saved no new video for 36 hours")


def test_a_recording_is_given_its_details_afterwards_or_removed(service, working, boxes):
    service.settings.only_cameras = ["no other"]
    working.post("/v1/cameras", json={"name": "Exit", "source": "/dev/video0"})
    first = finished(working, upload(working, boxes.read_bytes()))
    path = f"/v1/recordings/{first['id']}"
    assert not first["counts"] and "its camera and its time" in first["caveat"]

    def her_pass():
        (one,) = items(working, "passes")
        with service.database.read() as session:
            moves = session.get(Pass, one["id"]).moves_state
        return moves, datetime.fromisoformat(one["observed_at"]), one["cow_id"]

    again = upload(working, boxes.read_bytes(), camera="Exit", recorded_at=MORNING.isoformat())
    assert {"counts": True, "caveat": None, "time_source": "given"}.items() <= again.json().items()
    assert her_pass() == (True, MORNING + timedelta(seconds=0.4), None)
    assert working.patch(path, json={"cow_number": "7"}).json()["cow_number"] == "7"
    assert her_pass()[2] == items(working, "cows", number="7")[0]["id"]
    assert not working.patch(path, json={"camera": None}).json()["counts"] and not her_pass()[0]
    assert working.patch(path, json={"camera": "Nowhere"}).status_code == 422
    assert working.delete(path).status_code == 204
    assert items(working, "passes") == items(working, "recordings") == []
    assert not list(service.media.folder.rglob("*.*"))
    assert working.delete(path).status_code == working.patch(path, json={}).status_code == 404
    assert finished(working, upload(working, boxes.read_bytes()))["passes"] == 1


@sqlite_only
def test_an_upload_is_dated_by_its_name_or_metadata_and_says_which(
    service, working, whole, tmp_path
):
    service.settings.timezone = ZoneInfo("UTC")
    data = remuxed(whole, tmp_path / "a.mp4", creation_time="2026-03-02T06:30:00Z").read_bytes()
    by_name = upload(working, data + b"\0", name_at(3600)).json()
    by_metadata = finished(working, upload(working, data))
    for recording, source, hours in ((by_name, "name", 1), (by_metadata, "metadata", 0)):
        assert datetime.fromisoformat(recording["recorded_at"]) == MORNING + timedelta(hours=hours)
        assert recording["time_source"] == source
    raw = film_walks(tmp_path / "raw.mjpeg", 2, [(0.5, 1)], codec="mjpeg", form="mjpeg")
    recording = finished(working, upload(working, raw.read_bytes(), raw.name))
    assert recording["passes"] == 1 and "states no frame rate" in recording["caveat"]


@sqlite_only
def test_analysed_files_are_kept_only_for_a_day_and_within_their_room(settings, monkeypatch):
    monkeypatch.setattr(kept_files, "KEPT_BYTES", 15)
    kept, now_s = kept_files.kept_folder(settings), datetime.now(UTC).timestamp()
    kept.mkdir(parents=True)
    for hours, left in [((0, 1, 2), ["0", "1"]), ((25,), ["0"])]:
        (kept / "1").unlink(missing_ok=True)
        for age in hours:
            (kept / str(age)).write_bytes(bytes(10))
            os.utime(kept / str(age), (0, now_s - 3600 * age))
        kept_files.prune(settings)
        assert sorted(path.name for path in kept.iterdir()) == left
