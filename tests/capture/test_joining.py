"""A recorder's files, read as one stream, and the times of their frames."""

import os

import numpy as np
import pytest

from hoofwatch.capture.gate import always
from hoofwatch.capture.video import probe, read_frames, survey
from hoofwatch.evaluation.endurance.footage import cut
from hoofwatch.pipeline.examine import streams_among
from tests.support.recorder import FPS, film_walks, remuxed

CUTS = [(0, 3), (3, 5), (5, 8)]
NOON_S = 1_797_768_000


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    return film_walks(tmp_path_factory.mktemp("whole") / "whole.mp4", 8, [(1, 6)])


def assert_one_stream_like(whole, paths):
    (stream,) = streams_among(paths[::-1])
    frames, expected = list(stream.frames(always)), list(read_frames(whole))
    assert [frame.time_s for frame in frames] == pytest.approx(np.arange(8 * FPS) / FPS, abs=2e-3)
    assert all(
        np.array_equal(a.picture.y, b.picture.y) for a, b in zip(frames, expected, strict=True)
    )


@pytest.mark.parametrize("ending", ["mp4", "mkv", "ts", "flv"])
@pytest.mark.parametrize("stamps", ["run on", "start again"])
@pytest.mark.parametrize("name", ["ch01_2026122006300{start}", "part{number}"])
def test_files_named_by_time_or_by_number_are_one_stream(whole, tmp_path, name, stamps, ending):
    paths = [
        cut(whole, tmp_path / f"{name.format(start=a, number=9 + n)}.{ending}", a, b, shift_s)
        for n, (a, b) in enumerate(CUTS)
        for shift_s in [1 - a * (stamps == "start again")]
    ]
    assert_one_stream_like(whole, paths)


def test_files_that_have_only_their_modification_times_are_one_stream(whole, tmp_path):
    paths = [
        cut(whole, tmp_path / f"{n}.mp4", a, b, -a) for n, (a, b) in zip("zxy", CUTS, strict=True)
    ]
    for path, (_, end_s) in zip(paths, CUTS, strict=True):
        os.utime(path, (0, NOON_S + end_s + 0.4))
    assert_one_stream_like(whole, paths)


def test_parts_that_share_one_exports_time_are_one_stream(whole, tmp_path):
    made = {"creation_time": "2026-12-20T06:30:00Z"}
    paths = [
        remuxed(cut(whole, tmp_path / "part.mp4", a, b, -a), tmp_path / f"x{n}.mp4", **made)
        for n, (a, b) in enumerate(CUTS)
    ]
    assert_one_stream_like(whole, paths)


def test_what_two_exports_both_hold_is_read_once(whole, tmp_path):
    paths = [cut(whole, tmp_path / f"2026122006300{a}.ts", a, b, -a) for a, b in [(0, 5), (3, 8)]]
    assert_one_stream_like(whole, paths)


@pytest.mark.parametrize("names", [("cow1", "cow2"), ("20261220063000", "20261220063004")])
def test_clips_of_two_walks_are_not_joined_whatever_their_names(whole, tmp_path, names):
    first, second = (tmp_path / f"{name}.mp4" for name in names)
    paths = [cut(whole, first, 0, 4), film_walks(second, 4, [(-0.5, 6)])]
    assert [len(stream.parts) for stream in streams_among(paths)] == [1, 1]


@pytest.mark.parametrize("ending", ["mkv", "mp4", "ts", "flv"])
@pytest.mark.parametrize("shift_s", [600, 50_000])
def test_timestamps_that_run_on_do_not_lengthen_a_file(whole, tmp_path, ending, shift_s):
    path = cut(whole, tmp_path / f"late.{ending}", shift_s=shift_s)
    assert survey(path).length_s == pytest.approx(8, abs=0.01)
    assert probe(path).duration_s == pytest.approx(8, abs=0.2)
    assert len(list(read_frames(path))) == 8 * FPS


@pytest.mark.parametrize("ending", ["ts", "mkv", "mp4"])
def test_one_frame_stamped_ahead_leaves_no_gap(whole, tmp_path, ending):
    def restamp(packet):
        if packet.pts * packet.time_base == 2:
            packet.pts += round(5 / packet.time_base)

    path = remuxed(whole, tmp_path / f"wild.{ending}", restamp)
    times_s = [frame.time_s for frame in read_frames(path)]
    assert times_s == pytest.approx(np.arange(8 * FPS) / FPS, abs=2e-3)
    assert survey(path).length_s == pytest.approx(8, abs=0.1)


@pytest.mark.parametrize(
    ("name", "codec", "form", "timed_at"),
    [
        ("raw.h264", "libx264", "h264", 15),
        ("raw.h265", "libx265", "hevc", 15),
        ("raw.m4v", "mpeg4", "m4v", 15),
        ("raw.mjpeg", "mjpeg", "mjpeg", 25),
        ("no-ending", "mjpeg", "mjpeg", 25),
    ],
)
def test_a_raw_stream_is_timed_by_its_own_rate_or_says_that_it_has_none(
    tmp_path, name, codec, form, timed_at
):
    path = film_walks(tmp_path / name, 2, [], fps=15, codec=codec, form=form)
    assert [frame.time_s for frame in read_frames(path)] == pytest.approx(np.arange(30) / timed_at)
    assert probe(path).fps_is_assumed == (timed_at != 15)


def test_reading_may_begin_at_the_key_frame_before_a_time(whole):
    first, expected = next(read_frames(whole, from_s=3.5)), list(read_frames(whole))[3 * FPS]
    assert first.time_s == pytest.approx(3) and np.array_equal(first.picture.y, expected.picture.y)
