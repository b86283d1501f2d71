"""An empty lane is not decoded, and no frame of anything that moves is lost."""

import numpy as np
import pytest

from hoofwatch.capture.video import read_frames
from hoofwatch.capture.view import ViewMonitor
from tests.support.recorder import FPS, film, film_walks, lane_picture


def gated(path):
    return list(read_frames(path, wanted=lambda: False))


def shown(frames, start_s, lasts_s):
    return sum(start_s <= frame.time_s + 1e-3 < start_s + lasts_s for frame in frames)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("lane.mp4", {}),
        ("lane.mkv", {"key_s": 3}),
        ("open-groups.ts", {"codec": "libx265", "key_s": 2}),
        ("lane.h264", {"key_s": 2}),
        ("lane.avi", {"codec": "mjpeg", "b": "3M"}),
    ],
)
def test_a_walk_just_after_a_key_frame_comes_whole_and_as_if_all_were_decoded(
    tmp_path, name, options
):
    start_s = 3 * options.get("key_s", 2) + 0.04
    path = film_walks(tmp_path / name, 22, [(start_s, 4)], **options)
    every, frames = list(read_frames(path)), gated(path)
    assert shown(frames, start_s, 4) == 4 * FPS
    assert shown(frames, 3.5, 1.5) <= 2 and len(frames) < 0.8 * len(every)
    for frame in frames:
        twin = every[frame.index]
        if frame.is_key and "open" in name:  # its index is short by the frames that lead it
            twin = min(every, key=lambda one: abs(one.time_s - frame.time_s))
        assert frame.time_s == pytest.approx(twin.time_s, abs=1e-3)
        assert np.array_equal(frame.picture.y, twin.picture.y)
    assert frames[-1].index == len(every) - 1


@pytest.mark.parametrize(
    ("walk", "conditions"),
    [
        ((6, 200), {}),  # a pixel a second
        ((6.5, 4), {"shade": 10, "light": 0.15, "noise": 4}),
        ((6.3, 1.2), {"noise": 0.5}),  # between two looks, so that only the packets' sizes show it
    ],
)
def test_a_slow_a_dark_and_a_running_cow_each_wake_it(tmp_path, walk, conditions):
    path = film(tmp_path / "lane.mp4", 12, lambda t: lane_picture(t, [walk], **conditions), key_s=2)
    frames, lasts_s = gated(path), min(walk[1], 4)
    assert shown(frames, walk[0], lasts_s) == round(lasts_s * FPS)
    assert shown(frames, 2.1, 1.8) == 0


def test_a_change_of_light_does_not_wake_it_but_being_wanted_does(tmp_path):
    """It starts with its highlights burnt out."""
    path = film(tmp_path / "dusk.mp4", 12, lambda t: lane_picture(t, light=2.4 - t / 10))
    assert shown(gated(path), 2, 8) == 4
    frames = []
    for frame in read_frames(path, wanted=lambda: bool(frames) and frames[-1].time_s >= 6):
        frames.append(frame)
    assert shown(frames, 6, 6) == 6 * FPS


def test_with_rare_key_frames_everything_is_decoded(tmp_path):
    assert len(gated(film_walks(tmp_path / "rare.mp4", 12, [], key_s=5))) == 12 * FPS


@pytest.mark.parametrize(
    ("noise", "clock", "codec", "state"),
    [
        (0, False, "libx264", "frozen"),
        (0, True, "libx264", "frozen"),
        (0, True, "libx265", "frozen"),
        (1.5, True, "libx264", "clear"),
    ],
)
def test_one_still_at_a_capped_bit_rate_is_frozen_and_a_quiet_lane_is_not(
    tmp_path, noise, clock, codec, state
):
    detail = np.random.default_rng(1).integers(0, 40, lane_picture(0).shape, np.uint8)

    def picture_at(time_s):
        grey = lane_picture(time_s, noise=noise) + detail
        grey[4:14, 4:16] = 255 * (int(time_s) >> np.arange(12) % 6 & 1) * clock
        return grey

    cap = {"b": "100k", "maxrate": "100k", "bufsize": "100k"}
    monitor = ViewMonitor()
    for frame in gated(
        film(tmp_path / "a.mp4", 70, picture_at, fps=5, key_s=2, codec=codec, **cap)
    ):
        monitor.see(frame.picture, frame.time_s, frame.is_key)
    assert monitor.state == state
