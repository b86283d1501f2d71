"""Reads video files, which may be cut short, damaged or hostile."""

import hashlib
from collections import deque
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

import av
from av.container import InputContainer

from hoofwatch.capture.decode import MAX_VIDEO_PIXELS, PIXEL_LIMIT, Decoder
from hoofwatch.capture.files import JPEG_START, first_bytes
from hoofwatch.capture.files import VIDEO_ENDINGS as VIDEO_ENDINGS
from hoofwatch.capture.frame import Frame
from hoofwatch.capture.frames import frames_of, timed_packets
from hoofwatch.capture.gate import Received, Wanted, always
from hoofwatch.errors import InputError

MAX_DURATION_H = 12

# Only formats that hold their own video. Playlists (concat, HLS, DASH, SDP) name other files and
# addresses, which the decoder would go on to open.
_FORMATS = "mov,matroska,avi,mpegts,mpeg,flv,asf,dhav,ogg,mxf,gif,h264,hevc,m4v,mjpeg,yuv4mpegpipe"
_OPTIONS = {"format_whitelist": _FORMATS, "protocol_whitelist": "file", **PIXEL_LIMIT}
_PHOTO_BRANDS = {"heic", "heix", "mif1", "avif"}
_TRANSPORT_PACKET_BYTES = (188, 192, 204)
_END_SLACK_FRAMES = 3
_REORDERED_FRAMES = 16  # at most, in H.264 and H.265
_LAST_KEYS = 8
_DIGESTED_BYTES = 1024
_TIME_TAGS = ("com.apple.quicktime.creationdate", "creation_time", "date", "creationdate")
_NO_FRAME = "has no frame that can be decoded: it is damaged or truncated"


@dataclass(frozen=True)
class VideoFacts:
    """What a file's header says. Some formats state no length."""

    duration_s: float | None
    frames: int | None
    fps: float
    fps_is_assumed: bool  # the file states no rate and has no timestamps
    stretch: float  # frames are widened by this much, to make their pixels square
    made_at: str | None  # ISO 8601


@dataclass(frozen=True)
class Survey:
    """What a file's packets say, read from end to end without decoding."""

    facts: VideoFacts
    length_s: float
    stamps_s: tuple[float, float] | None  # its own timestamps of its first and last frames
    opening: str  # a digest of its first packet
    last_keys_s: dict[str, float]  # the times of its last few key frames, by their digests


def probe(path: Path, name: str | None = None) -> VideoFacts:
    with _opened(path, name) as (container, decoder):
        return _facts(container, decoder)


def survey(path: Path, name: str | None = None) -> Survey:
    with _opened(path, name) as (container, decoder):
        packets = _packets(decoder, _Ending())
        if (first := next(packets, None)) is None:
            raise InputError(_NO_FRAME)
        last, keys = deque([first], _REORDERED_FRAMES), deque[Received](maxlen=_LAST_KEYS)
        for received in packets:
            last.append(received)
            keys.extend([received] * received.packet.is_keyframe)
        first_s = decoder.seconds(first.packet.pts)
        last_s = decoder.seconds(max(one.packet.pts or 0 for one in last))
        return Survey(
            _facts(container, decoder),
            length_s=last[-1].time_s + 1 / decoder.fps,
            stamps_s=None if first_s is None or last_s is None else (first_s, last_s),
            opening=_digest(first),
            last_keys_s={_digest(key): key.time_s for key in keys},
        )


def read_frames(
    path: Path, name: str | None = None, wanted: Wanted = always, from_s: float = 0
) -> Generator[Frame, None, None]:
    """The undamaged frames, upright. A file that is cut short gives what it has, then raises.

    Errors call the file `name`, where that is given. While `wanted` is false, most frames of an
    unchanging picture are left out. Frames begin at the last key frame before `from_s`.
    """
    with _opened(path, name) as (container, decoder):
        ending, time_s = _Ending(), None
        packets = _packets(decoder, ending)
        first = _first_packets(packets, from_s)
        for frame in frames_of(decoder, chain(first, packets), wanted):
            time_s = first[0].time_s + frame.time_s
            yield replace(frame, time_s=time_s) if first[0].time_s else frame
        if time_s is None:
            raise InputError(_NO_FRAME)
        if ending.damaged or decoder.damaged or _stops_early(container, decoder, ending.reached_s):
            raise InputError(f"is truncated: the video breaks off after {time_s:.1f} s")


def _first_packets(packets: Iterator[Received], from_s: float) -> list[Received]:
    """Reads up to `from_s`, and keeps what is needed to decode from there."""
    kept: list[Received] = []
    for received in packets:
        if received.packet.is_keyframe and received.time_s <= from_s:
            kept.clear()
        kept.append(received)
        if received.time_s >= from_s:
            break
    return kept


def _facts(container: InputContainer, decoder: Decoder) -> VideoFacts:
    duration_s = _duration_s(container)
    estimate = None if duration_s is None else round(duration_s * decoder.fps)
    tags = {name.lower(): value for name, value in container.metadata.items()}
    return VideoFacts(
        duration_s,
        decoder.stream.frames or estimate,
        decoder.fps,
        decoder.fps_is_assumed,
        decoder.stretch,
        made_at=next((tags[name] for name in _TIME_TAGS if name in tags), None),
    )


def _digest(received: Received) -> str:
    # Its end alone, since a muxer may put the stream's parameters before a file's first frame.
    return hashlib.sha256(bytes(received.packet)[-_DIGESTED_BYTES:]).hexdigest()[:16]


@contextmanager
def _opened(path: Path, name: str | None) -> Iterator[tuple[InputContainer, Decoder]]:
    start = first_bytes(path, name)
    try:
        with _open(path, start) as container:
            if container.metadata.get("major_brand") in _PHOTO_BRANDS:
                raise InputError("is a HEIF photo, which cannot be read: save it as JPEG")
            _check_duration(_duration_s(container) or 0)
            decoder = Decoder(container)
            if not decoder.stream.width:
                raise InputError(f"is damaged, or has over {MAX_VIDEO_PIXELS:,} pixels a frame")
            yield container, decoder
    except InputError as error:
        raise InputError(f"{name or path}: {error}") from None


def _open(path: Path, start: bytes) -> InputContainer:
    # FFmpeg would take a raw MJPEG video for its first picture.
    form = "mjpeg" if start.startswith(JPEG_START) else None
    try:
        return av.open(f"file:{path}", "r", form, _OPTIONS, metadata_errors="replace")
    except av.FFmpegError:
        if start[4:8] == b"ftyp":
            raise InputError("is truncated or damaged: the MP4 index is missing") from None
        raise InputError("is not a video in a known format") from None


def _duration_s(container: InputContainer) -> float | None:
    duration, start = container.duration, container.start_time or 0
    # In Matroska, FFmpeg writes the last timestamp as the duration, whatever the first was.
    if duration and container.format.name.startswith("matroska") and duration > start > 0:
        duration -= start
    return duration / av.time_base if duration else None


def _check_duration(duration_s: float) -> None:
    if duration_s > MAX_DURATION_H * 3600:
        raise InputError(f"is longer than {MAX_DURATION_H} hours")


@dataclass
class _Ending:
    reached_s: float = 0.0  # by any stream: sound may outlast the picture
    damaged: bool = False


def _packets(decoder: Decoder, ending: _Ending) -> Iterator[Received]:
    def of_video() -> Iterator[Received]:
        try:
            for packet in decoder.packets():
                is_video = packet.stream is decoder.stream
                if packet.pts is not None:
                    tick_s = decoder.tick_s if is_video else float(packet.time_base)
                    end_s = (packet.pts + (packet.duration or 0)) * tick_s
                    ending.reached_s = max(ending.reached_s, end_s)
                if is_video and packet.size:
                    yield Received(packet, 1 / decoder.fps)
        except av.FFmpegError:
            ending.damaged = True

    for received in timed_packets(decoder, of_video()):
        _check_duration(received.time_s)
        yield received


def _stops_early(container: InputContainer, decoder: Decoder, reached_s: float) -> bool:
    """FFmpeg takes a cut for the end of the file, so hold the file to what its header promised."""
    size, stream = container.size or 0, decoder.stream
    reached_s += _END_SLACK_FRAMES / decoder.fps
    match container.format.name.split(",")[0]:
        case "mov":
            return any(entry.pos + entry.size > size for entry in stream.index_entries)
        case "avi":
            return reached_s < stream.frames * float(stream.time_base or 0)
        case "matroska" | "flv":
            return reached_s < (container.duration or 0) / av.time_base
        case "mpegts":
            return all(size % packet_bytes for packet_bytes in _TRANSPORT_PACKET_BYTES)
    return False
