"""Live cameras, through the API, real processes and a real RTSP server."""

import base64
import multiprocessing
import os
import signal
import threading
import time
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import cv2
import numpy as np
import pytest

from hoofwatch.capture.stream import read_stream
from hoofwatch.capture.video import read_frames
from hoofwatch.errors import InputError
from hoofwatch.evaluation.testbed.rtsp import PASSWORD
from hoofwatch.intake import camera_alerts, runner
from hoofwatch.intake.spool import Spool
from hoofwatch.jobs import unwatched_cameras
from tests.runtime.test_outages import OUTAGE_S
from tests.support.boxes import BoxTracker, box_feed, box_picture, items, write_boxes
from tests.support.needs import wait_for
from tests.support.postgres import Postgres
from tests.support.rtsp import rtsp_camera
from tests.support.service import sqlite_only


class Watched:
    def __init__(self, client, source, **fields):
        self.client = client
        reply = client.post("/v1/cameras", json={"name": "Exit", "source": source, **fields})
        self.path = f"/v1/cameras/{reply.json()['id']}"

    def get(self):
        return self.client.get(self.path).json()

    def becomes(self, **expected):
        wait_for(lambda: expected.items() <= self.get().items())

    def passes_go_on(self):
        before = len(items(self.client, "passes"))
        wait_for(lambda: len(items(self.client, "passes")) > before)

    def events(self):
        return [e["type"] for e in items(self.client, "events") if e["type"].startswith("camera.")]


@pytest.fixture(autouse=True)
def quick_reports(monkeypatch):
    monkeypatch.setattr(camera_alerts, "SAVE_EVERY_S", 0.5)


def simulated(service, client, feed=box_feed, **fields):
    service.vision.feeds["simulated"] = feed
    return Watched(client, "simulated", **fields)


def test_a_live_pass_is_stored_with_its_time_clip_and_preview(service, working, boxes):
    with rtsp_camera(boxes) as rtsp:
        camera, added = Watched(working, rtsp.url), service.clock()
        whole = wait_for(
            lambda: [p for p in items(working, "passes") if p["end_s"] - p["start_s"] > 0.9]
        )[0]
        camera.becomes(state="online", width=160, height=96, view="clear")
        preview = wait_for(lambda: (r := working.get(f"{camera.path}/preview")).is_success and r)
    assert whole["source"] == "Exit" and whole["end_s"] - whole["start_s"] == pytest.approx(0.96)
    assert items(working, "passes", since=added.isoformat(), until=service.clock().isoformat())
    assert cv2.imdecode(np.frombuffer(preview.content, np.uint8), 1).shape == (96, 160, 3)
    clip = wait_for(lambda: service.media.find(f"clips/{whole['id'][:2]}/{whole['id']}.mp4"))
    assert len(list(read_frames(clip))) == 13
    assert camera.events() == []


@sqlite_only
def test_each_fault_of_a_camera_is_reported_and_passes_resume(
    working, boxes, monkeypatch, capfd, caplog
):
    monkeypatch.setattr(runner, "OFFLINE_AFTER_S", 3.0)
    with rtsp_camera(boxes) as rtsp:
        camera = Watched(working, rtsp.url)
        camera.passes_go_on()
        rtsp.kill()
        camera.becomes(state="offline", detail="the camera refused the connection")
        rtsp.start(password="changed")
        camera.becomes(state="offline", detail="the camera refused the user name or password")
        alerts = items(working, "alerts")
        rtsp.kill()
        rtsp.start()
        camera.becomes(state="online", detail=None)
        camera.passes_go_on()
        rtsp.fall_silent()
        camera.becomes(state="offline", detail="the camera is silent")
        rtsp.speak()
        camera.becomes(state="online")
        camera.passes_go_on()
    assert "Exit is offline: the camera refused the user name" in str(alerts)
    assert camera.events()[-4:] == ["camera.offline", "camera.online"] * 2
    said = [working.get(f"/v1/{path}").text for path in ("cameras", "alerts", "events", "metrics")]
    for text in (*said, caplog.text, *capfd.readouterr()):
        assert PASSWORD[:3] + "@" not in text and "c0w" not in text


@sqlite_only
def test_h265_that_changes_size_mid_stream_is_reported_and_followed(working, tmp_path):
    small, large = (
        write_boxes(tmp_path / f"{w}.mp4", size=(w, 96), codec="libx265") for w in (160, 320)
    )
    with rtsp_camera(small) as rtsp:
        camera = Watched(working, rtsp.url)
        camera.becomes(state="online", width=160)
        rtsp.play(large)
        camera.becomes(state="online", width=320)
        camera.passes_go_on()
    assert "from 160x96 to 320x96" in str(items(working, "events"))


def test_h265_joined_between_key_frames_gives_no_grey_frames(tmp_path):
    def first_frames():
        try:
            return [frame for frame, _ in zip(read_stream(rtsp.url), range(12), strict=False)]
        except InputError:
            return None

    with rtsp_camera(write_boxes(tmp_path / "h265.mp4", codec="libx265")) as rtsp:
        for _ in range(3):
            time.sleep(0.13)
            for frame in wait_for(first_frames):
                assert frame.picture.y[0, 0] < 70 < 120 < frame.picture.y[-1, 0]


class MjpegCamera(BaseHTTPRequestHandler):
    FPS = 10

    def do_GET(self):
        if self.headers["Authorization"] != "Basic " + base64.b64encode(b"me:p@ss:/#").decode():
            self.send_response(401)
            self.send_header("WWW-Authenticate", 'Basic realm="camera"')
            return self.end_headers()
        self.send_response(200)
        self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
        self.end_headers()
        started = time.monotonic()
        for index in range(40):
            jpeg = cv2.imencode(".jpg", box_picture(index))[1].tobytes()
            time.sleep(max(0, started + index / self.FPS - time.monotonic()))
            head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {len(jpeg)}\r\n\r\n"
            self.wfile.write(head.encode() + jpeg + b"\r\n")
        return None

    def log_message(self, *_):
        pass


def test_mjpeg_over_http_is_timed_by_arrival_and_not_by_its_claimed_rate():
    frames = []
    with ThreadingHTTPServer(("127.0.0.1", 0), MjpegCamera) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        place = f"127.0.0.1:{server.server_port}/video"
        with pytest.raises(InputError, match="closed the connection"):
            frames.extend(read_stream(f"http://me:p@ss:/#@{place}"))
        with pytest.raises(InputError, match="refused the user name or password"):
            next(read_stream(f"http://me:wrong@{place}"))
        server.shutdown()
    assert len(frames) == 40
    assert frames[-1].time_s > 3  # at FFmpeg's 25 a second, it would be 1.6


def test_an_absent_usb_camera_says_so():
    with pytest.raises(InputError, match="no such device"):
        next(read_stream("/dev/video987"))


def hanging_feed(mark):
    """Hangs for good after one box, the first time that it is opened."""
    first_time = not mark.exists()
    mark.touch()
    for frame in box_feed():
        if first_time and frame.index == 45:
            threading.Event().wait()
        yield frame


@sqlite_only
def test_a_hung_decoder_is_killed_and_a_crashed_worker_restarts(
    service, working, tmp_path, monkeypatch
):
    monkeypatch.setattr(runner, "HUNG_AFTER_S", 4.0)
    camera = simulated(service, working, partial(hanging_feed, tmp_path / "mark"))
    camera.becomes(restarts=1)
    camera.passes_go_on()
    (child,) = multiprocessing.active_children()
    os.kill(child.pid, signal.SIGKILL)
    camera.becomes(restarts=2, state="online")
    camera.passes_go_on()


class SlowTracker(BoxTracker):
    def feed(self, frame):
        time.sleep(0.05)
        return super().feed(frame)


@sqlite_only
def test_an_overloaded_camera_sheds_frames_and_says_so(service, working, monkeypatch):
    monkeypatch.setattr(camera_alerts, "_OVERLOAD_WINDOW", 3)
    service.vision.make_tracker = SlowTracker
    camera = simulated(service, working, partial(box_feed, 100))
    wait_for(lambda: "more than this computer can analyse" in str(items(working, "alerts")))
    assert camera.get()["dropped_frames"] > 0 and camera.get()["state"] == "online"
    working.delete(camera.path)
    assert items(working, "events")[-1]["type"] in ("system.resolved", "pass.recorded")
    assert "system.resolved" in [event["type"] for event in items(working, "events")]


@sqlite_only
def test_a_camera_follows_its_lane_and_stops_when_removed(service, working):
    camera = simulated(service, working, lane=[[0, 0.7], [1, 0.7], [1, 1]])
    wait_for(lambda: camera.get()["frames"] > 60)
    assert items(working, "passes") == []
    working.patch(camera.path, json={"lane": None})
    camera.passes_go_on()
    wait_for(lambda: "cow size" in working.get(f"{camera.path}/view-check").text)
    working.delete(camera.path)
    wait_for(lambda: not multiprocessing.active_children())
    assert items(working, "passes")


@pytest.fixture
def own_postgres():
    with Postgres() as server:
        yield server


class TestWithoutTheDatabase:
    @pytest.fixture
    def database_url(self, own_postgres):
        return own_postgres.new_database()

    def test_a_camera_goes_on_and_its_passes_follow(self, service, working, own_postgres):
        spool = Spool(service.settings.data_dir / "spool")
        camera = simulated(service, working)
        camera.passes_go_on()
        own_postgres.stop()
        time.sleep(OUTAGE_S)
        wait_for(lambda: len(spool.waiting()) >= 3)
        waiting = {spool.read(path).pass_id for path in spool.waiting()}
        own_postgres.start()
        wait_for(lambda: waiting <= {one["id"] for one in items(working, "passes")})
        starts_s = sorted(one["start_s"] for one in items(working, "passes"))
        assert starts_s == pytest.approx(0.4 + 2 * np.arange(len(starts_s)))
        assert camera.get()["restarts"] == 0 and camera.events() == []


@sqlite_only
def test_a_camera_that_no_worker_runs_is_reported(service, client, monkeypatch):
    monkeypatch.setattr(unwatched_cameras, "GRACE_S", 0.1)
    camera = Watched(client, "/dev/video0")
    job = threading.Thread(target=unwatched_cameras.run, args=(service,))
    job.start()
    camera.becomes(state="offline", detail="no worker is running it")
    service.stopping.set()
    job.join()
    assert camera.events() == ["camera.offline"]
