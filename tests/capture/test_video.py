import socket
from fractions import Fraction

import av
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hoofwatch.capture.encode import VideoWriter
from hoofwatch.capture.video import probe, read_frames
from hoofwatch.errors import InputError
from tests.support.boxes import FPS, box_picture, write_boxes

KINDS = {
    "indexed-first.mp4": {"movflags": "+faststart"},
    "fragments.mp4": {"movflags": "+frag_keyframe+empty_moov"},
    "h265.mp4": {"codec": "libx265", "movflags": "+faststart"},
    "lane.mkv": {},
    "lane.avi": {},
    "mjpeg.avi": {"codec": "mjpeg"},
    "lane.flv": {},
    "lane.ts": {},
}


@pytest.fixture(scope="module")
def videos(tmp_path_factory):
    folder = tmp_path_factory.mktemp("videos")
    return {name: write_boxes(folder / name, 100, **options) for name, options in KINDS.items()}


def read_until_fault(path):
    frames = []
    try:
        frames.extend(read_frames(path))
    except InputError as error:
        return frames, str(error)
    return frames, None


def write_frames(path, pictures, ticks=None, pix_fmt="yuv420p", codec="libx264", prepare=None):
    with av.open(path, "w") as container:
        stream = container.add_stream(codec, rate=FPS)
        stream.height, stream.width = pictures[0].shape[:2]
        stream.pix_fmt, stream.codec_context.time_base = pix_fmt, Fraction(1, 1000)
        if prepare:
            prepare(stream)
        for index, bgr in enumerate(pictures):
            frame = av.VideoFrame.from_ndarray(bgr, "bgr24")
            frame.pts, frame.time_base = ticks[index] if ticks else 40 * index, Fraction(1, 1000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path


@pytest.mark.parametrize("name", KINDS)
def test_a_whole_file_gives_every_frame_at_its_time(videos, name):
    frames = list(read_frames(videos[name]))
    assert [frame.index for frame in frames] == list(range(100))
    assert [frame.time_s for frame in frames] == pytest.approx(np.arange(100) / FPS, abs=1e-3)
    assert np.abs(frames[20].picture.bgr().astype(int) - box_picture(20)).mean() < 4
    assert probe(videos[name]).frames == pytest.approx(100, abs=2)


@pytest.mark.parametrize("share", [0.55, 0.7, 0.85])
@pytest.mark.parametrize("name", KINDS)
def test_a_truncated_file_gives_what_it_has_and_then_says_so(videos, tmp_path, name, share):
    data = videos[name].read_bytes()
    cut = tmp_path / name
    cut.write_bytes(data[: int(len(data) * share)])
    frames, fault = read_until_fault(cut)
    assert len(frames) < 100 and (frames or share < 0.6)
    assert fault.startswith(f"{cut}: ") and "truncated" in fault


@pytest.mark.parametrize("name", ["indexed-first.mp4", "lane.mkv", "lane.avi", "lane.flv"])
def test_a_cut_between_two_frames_is_noticed(videos, tmp_path, name):
    with av.open(videos[name]) as container:
        starts = [packet.pos for packet in container.demux() if packet.size]
    cut = tmp_path / name
    cut.write_bytes(videos[name].read_bytes()[: starts[60]])
    frames, fault = read_until_fault(cut)
    assert len(frames) == 60 and "truncated" in fault


def test_each_bad_file_gets_its_own_cause(tmp_path):
    indexed_last = write_boxes(tmp_path / "whole.mp4").read_bytes()
    with av.open(tmp_path / "sound.mkv", "w") as container:
        stream = container.add_stream("pcm_s16le", rate=8000, layout="mono")
        frame = av.AudioFrame.from_ndarray(np.zeros((1, 800), np.int16), layout="mono")
        frame.sample_rate = 8000
        container.mux(stream.encode(frame))
    for name, data in {
        "empty": b"",
        "text.mp4": b"cows\n" * 99,
        "cut": indexed_last[:2000],
    }.items():
        (tmp_path / name).write_bytes(data)
    causes = {
        "absent": "no such file or directory",
        "empty": "is empty",
        "text.mp4": "is not a video in a known format",
        "cut": "is truncated or damaged: the MP4 index is missing",
        "sound.mkv": "holds no video",
        ".": "is not a file",
    }
    for name, cause in causes.items():
        assert read_until_fault(tmp_path / name) == ([], f"{tmp_path / name}: {cause}")


@settings(max_examples=60)
@given(st.sampled_from(sorted(KINDS)), st.integers(0, 2**32), st.integers(1, 40))
def test_damage_gives_rising_times_or_a_one_line_error(videos, name, seed, spots):
    rng, data = (
        np.random.default_rng(seed),
        np.frombuffer(videos[name].read_bytes(), np.uint8).copy(),
    )
    data[rng.integers(len(data), size=spots)] = rng.integers(256, size=spots)
    damaged = videos[name].with_name(f"damaged-{name}")
    damaged.write_bytes(data.tobytes())
    frames, fault = read_until_fault(damaged)
    assert (np.diff([frame.time_s for frame in frames]) > 0).all()
    assert frames or fault
    assert "\n" not in (fault or "")


def test_a_damaged_frame_in_the_middle_is_skipped(tmp_path):
    noise = np.random.default_rng(0).integers(256, size=(9, 96, 160, 3), dtype=np.uint8)
    path = write_frames(tmp_path / "hurt.mp4", noise)
    with av.open(path) as container:
        packet = next(packet for packet in container.demux() if packet.pts * packet.time_base > 0.1)
    with path.open("r+b") as file:
        file.seek(packet.pos + packet.size // 4)
        file.write(bytes(packet.size // 2))
    indexes = [frame.index for frame in read_frames(path)]
    assert len(indexes) == 8 and (indexes[0], indexes[-1]) == (0, 8)


def test_a_varying_frame_rate_keeps_its_times(tmp_path):
    ticks = [0, 33, 66, 200, 233, 1000, 1040, 1050]
    path = write_frames(tmp_path / "uneven.mp4", [box_picture(n) for n in range(8)], ticks)
    assert [round(1000 * frame.time_s) for frame in read_frames(path)] == ticks


def test_a_stream_without_timestamps_is_timed_by_its_rate(tmp_path):
    frames = list(read_frames(write_boxes(tmp_path / "raw.h264")))
    assert frames[-1].time_s == pytest.approx(49 / FPS)


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("turns", [0, 1, 2, 3])
def test_rotation_metadata_is_applied(tmp_path, turns, mirrored):
    def tag(stream):
        stream.set_display_rotation(90 * turns, hflip=mirrored)

    path = write_frames(tmp_path / "phone.mp4", [box_picture(12)] * 2, prepare=tag)
    upright = np.rot90(box_picture(12), turns)[:, :: -1 if mirrored else 1]
    for frame in read_frames(path):
        assert np.abs(frame.picture.bgr().astype(int) - upright).mean() < 4


def test_squeezed_pixels_are_made_square(tmp_path):
    def tag(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(2)

    path = write_frames(tmp_path / "recorder.mp4", [box_picture(12)] * 2, prepare=tag)
    assert next(read_frames(path)).picture.size == (320, 96)
    assert probe(path).stretch == 2


@pytest.mark.parametrize(
    ("codec", "pix_fmt"),
    [("libx264", "yuv420p10le"), ("libx264", "yuv444p"), ("mjpeg", "yuvj422p"), ("png", "rgb24")],
)
def test_other_pixel_formats_keep_their_colours(tmp_path, codec, pix_fmt):
    bgr = np.full((64, 64, 3), (30, 90, 220), np.uint8)
    path = write_frames(tmp_path / "colour.mov", [bgr] * 2, pix_fmt=pix_fmt, codec=codec)
    assert np.abs(next(read_frames(path)).picture.bgr().astype(int) - bgr).max() <= 4


def test_the_size_may_change_within_a_file(tmp_path):
    parts = [write_boxes(tmp_path / f"{w}.ts", 10, (w, 96)).read_bytes() for w in (160, 320)]
    (tmp_path / "joined.ts").write_bytes(b"".join(parts))
    frames = list(read_frames(tmp_path / "joined.ts"))
    assert {frame.picture.size for frame in frames} == {(160, 96), (320, 96)}
    assert (np.diff([frame.time_s for frame in frames]) > 0).all()


def test_a_playlist_cannot_open_other_files_or_addresses(tmp_path):
    write_boxes(tmp_path / "private.ts")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        hls = "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\n{}\n#EXT-X-ENDLIST\n"
        playlists = {
            "concat.mp4": "ffconcat version 1.0\nfile private.ts\n",
            "local.m3u8": hls.format("private.ts"),
            "remote.m3u8": hls.format(f"http://127.0.0.1:{port}/private.ts"),
        }
        for name, text in playlists.items():
            (tmp_path / name).write_text(text)
            with pytest.raises(InputError, match="not a video"):
                next(read_frames(tmp_path / name))
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
    with av.open(tmp_path / "concat.mp4") as unguarded:
        assert next(unguarded.decode()).width == 160


def test_a_name_is_never_taken_for_an_address(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = write_boxes(tmp_path / "a.mp4").rename("pipe:0 100%d.mp4")
    assert len(list(read_frames(path))) == 50


def test_too_many_pixels_and_too_long_are_refused(tmp_path):
    (tmp_path / "vast.y4m").write_bytes(b"YUV4MPEG2 W8000 H8000 F25:1 Ip C420\nFRAME\n" + bytes(99))
    assert "16,777,216 pixels" in read_until_fault(tmp_path / "vast.y4m")[1]
    long = write_frames(tmp_path / "long.mkv", [box_picture(0)] * 2, [0, 13 * 3600_000])
    assert read_until_fault(long) == ([], f"{long}: is longer than 12 hours")


def test_what_is_written_is_h264_that_a_browser_can_stream(tmp_path):
    path = tmp_path / "out.mp4"
    with VideoWriter(path, FPS) as writer:
        for index, time_s in enumerate((0, 0.04, 0.2)):
            writer.write(box_picture(20 + index, (161, 97)), time_s)
    with av.open(path) as container:
        codec = container.streams.video[0].codec_context
        assert (codec.name, codec.pix_fmt, codec.width, codec.height) == (
            "h264",
            "yuv420p",
            160,
            96,
        )
    assert path.read_bytes().index(b"moov") < path.read_bytes().index(b"mdat")
    assert [frame.time_s for frame in read_frames(path)] == pytest.approx([0, 0.04, 0.2])
    with pytest.raises(InputError, match="no such file"):
        VideoWriter(tmp_path / "absent" / "out.mp4", FPS)
