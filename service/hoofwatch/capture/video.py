"""Reads video files, which may be cut short, damaged or hostile."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import av
from av.container import InputContainer

from hoofwatch.capture.decode import MAX_VIDEO_PIXELS, PIXEL_LIMIT, Decoder
from hoofwatch.capture.files import first_bytes
from hoofwatch.capture.frame import Frame
from hoofwatch.capture.timeline import Timeline
from hoofwatch.errors import InputError

MAX_DURATION_H = 12
# How a video is told from the other files in a folder. One that is named is read by its content.
VIDEO_ENDINGS = {".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".ts", ".mts", ".mpg", ".flv"}
VIDEO_ENDINGS |= {".wmv", ".asf", ".dav", ".264", ".h264", ".265", ".h265"}

# Only formats that hold their own video. Playlists (concat, HLS, DASH, SDP) name other files and
# addresses, which the decoder would go on to open.
_FORMATS = "mov,matroska,avi,mpegts,mpeg,flv,asf,dhav,ogg,mxf,gif,h264,hevc,m4v,mjpeg,yuv4mpegpipe"
_OPTIONS = {"format_whitelist": _FORMATS, "protocol_whitelist": "file", **PIXEL_LIMIT}
_PHOTO_BRANDS = {"heic", "heix", "mif1", "avif"}
_TRANSPORT_PACKET_BYTES = (188, 192, 204)
_END_SLACK_FRAMES = 3


@dataclass(frozen=True)
class VideoFacts:
    """What a file's header says. Some formats state no length."""

    duration_s: float | None
    frames: int | None
    fps: float
    stretch: float  # frames are widened by this much, to make their pixels square


def probe(path: Path, name: str | None = None) -> VideoFacts:
    with _opened(path, name) as (container, decoder):
        duration_s = _duration_s(container)
        estimate = None if duration_s is None else round(duration_s * decoder.fps)
        return VideoFacts(
            duration_s, decoder.stream.frames or estimate, decoder.fps, decoder.stretch
        )


def read_frames(path: Path, name: str | None = None) -> Iterator[Frame]:
    """Every undamaged frame, upright. A file that is cut short gives what it has, then raises.

    Errors call the file `name`, where that is given.
    """
    with _opened(path, name) as (container, decoder):
        timeline, index, time_s, decodable = Timeline(), -1, 0.0, False
        # AVI stores decoding times only, and FFmpeg's guess at the others is out of order.
        by_decoding_time = container.format.name == "avi"
        ending = _Ending()
        for decoded in _decoded(decoder, ending):
            stamp = decoded.dts if by_decoding_time else decoded.pts
            stamp_s = None if stamp is None else stamp * float(decoder.stream.time_base or 0)
            index, time_s = index + 1, timeline.place(stamp_s, 1 / decoder.fps)
            _check_duration(time_s)
            if not decoded.is_corrupt:
                decodable = True
                yield Frame(index, time_s, decoder.picture(decoded))
        if not decodable:
            raise InputError("has no frame that can be decoded: it is damaged or truncated")
        if ending.damaged or _stops_early(container, decoder, ending.reached_s):
            raise InputError(f"is truncated: the video breaks off after {time_s:.1f} s")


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
    try:
        return av.open(f"file:{path}", options=_OPTIONS, metadata_errors="replace")
    except av.FFmpegError:
        if start[4:8] == b"ftyp":
            raise InputError("is truncated or damaged: the MP4 index is missing") from None
        raise InputError("is not a video in a known format") from None


def _duration_s(container: InputContainer) -> float | None:
    return container.duration / av.time_base if container.duration else None


def _check_duration(duration_s: float) -> None:
    if duration_s > MAX_DURATION_H * 3600:
        raise InputError(f"is longer than {MAX_DURATION_H} hours")


@dataclass
class _Ending:
    reached_s: float = 0.0  # by any stream: sound may outlast the picture
    damaged: bool = False


def _decoded(decoder: Decoder, ending: _Ending) -> Iterator[av.VideoFrame]:
    try:
        for packet in decoder.packets():
            if packet.pts is not None:
                end_s = (packet.pts + (packet.duration or 0)) * float(packet.time_base)
                ending.reached_s = max(ending.reached_s, end_s)
            if packet.stream is not decoder.stream:
                continue
            frames = decoder.decode(packet)
            if packet.size:
                ending.damaged = frames is None or packet.is_corrupt
            for frame in frames or ():
                # The frames that were held back for reordering come with the last, empty packet.
                ending.damaged |= frame.is_corrupt
                yield frame
    except av.FFmpegError:
        ending.damaged = True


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
            return reached_s < (_duration_s(container) or 0)
        case "mpegts":
            return all(size % packet_bytes for packet_bytes in _TRANSPORT_PACKET_BYTES)
    return False
