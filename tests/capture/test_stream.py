"""Live cameras with faults of their own, through a real RTSP server and a real web server."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from itertools import takewhile

import cv2
import numpy as np
import pytest

from hoofwatch.capture import stream
from hoofwatch.capture.stream import read_stream
from hoofwatch.errors import InputError
from tests.support.recorder import FPS, film_walks, lane_picture
from tests.support.rtsp import rtsp_camera


@pytest.fixture(scope="module")
def lane(tmp_path_factory):
    return film_walks(tmp_path_factory.mktemp("lane") / "lane.mp4", 12, [(6.1, 2)], bf="0")


def watched(camera, seconds, **options):
    with camera:
        until = time.monotonic() + seconds
        return list(
            takewhile(lambda _: time.monotonic() < until, read_stream(camera.url, **options))
        )


def test_a_clock_that_runs_wrong_is_measured_and_frames_keep_true_time(lane):
    rates = (0.1, 1.4, 10)
    with ThreadPoolExecutor() as pool:
        runs = pool.map(lambda rate: watched(rtsp_camera(lane, clock_rate=rate), 8), rates)
    for rate, frames in zip(rates, runs, strict=True):
        assert frames[-1].clock_rate == pytest.approx(rate, rel=0.05)
        assert np.diff([frame.time_s for frame in frames[-30:]]) == pytest.approx(1 / FPS, rel=0.08)


def test_a_live_lane_rests_while_it_is_empty_and_loses_no_frame_of_a_walk(lane):
    frames = watched(rtsp_camera(lane), 10, wanted=lambda: False)
    walk = [frame for frame in frames if (frame.picture.y > 215).sum() > 1000]
    assert np.diff([frame.index for frame in walk]).tolist() == [1] * (2 * FPS - 1)
    assert max(np.diff([frame.index for frame in frames])) == 2 * FPS
    # Frames that were held keep the time at which they came, from which her pass is dated.
    assert walk[-1].arrived_at - walk[0].arrived_at == pytest.approx(2, abs=0.5)


def test_a_camera_with_rare_key_frames_is_waited_for_but_not_for_ever(tmp_path, monkeypatch):
    rare, heard = film_walks(tmp_path / "rare.mp4", 7, [], fps=10, key_s=7, bf="0"), []
    with rtsp_camera(rare, start_s=6) as camera:
        time.sleep(2)  # until its first key frame has gone
        first = next(read_stream(camera.url, waiting=lambda: heard.append(1)))
        assert first.is_key and heard
        monkeypatch.setattr(stream, "LONGEST_WAIT_FOR_KEY_FRAME_S", 0.5)
        with pytest.raises(InputError, match="no key frame: set its I-frame interval"):
            next(read_stream(camera.url))


@pytest.mark.parametrize(
    ("address", "cause"),
    [
        ("http://{}/snapshot.jpg", "a single snapshot"),
        ("http://{}/picture", "a single snapshot"),
        ("http://{}/snapshot.png", "a single snapshot"),
        ("http://{}/index.html", "a web page"),
        ("http://{}/", "a web page"),
        ("rtsp://{}/stream1", "a web page"),
    ],
)
def test_an_address_that_is_no_stream_says_what_it_is(tmp_path, address, cause):
    for name, ending in (("snapshot.jpg", ".jpg"), ("picture", ".jpg"), ("snapshot.png", ".png")):
        (tmp_path / name).write_bytes(cv2.imencode(ending, lane_picture(0))[1].tobytes())
    (tmp_path / "index.html").write_text("<!doctype html><title>Log in</title>" * 20)
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        with pytest.raises(InputError, match=cause):
            next(read_stream(address.format(f"127.0.0.1:{server.server_port}")))
        server.shutdown()
