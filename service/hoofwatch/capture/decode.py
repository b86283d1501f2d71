"""From FFmpeg's packets to upright pictures, for files and cameras alike."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import av
import cv2
import numpy as np
from av.container import InputContainer
from av.video.plane import VideoPlane
from av.video.reformatter import ColorRange, VideoReformatter

from hoofwatch.arrays import Image
from hoofwatch.capture.timeline import LONGEST_GAP_S
from hoofwatch.errors import InputError
from hoofwatch.evidence.picture import Picture

MAX_VIDEO_PIXELS = 4096 * 4096
PIXEL_LIMIT = {"max_pixels": str(MAX_VIDEO_PIXELS)}

_USUAL_FPS = 25.0
_JPEG_STREAMS = {"mjpeg", "mpjpeg", "jpeg_pipe"}  # FFmpeg makes up their timestamps
_RAW = {"h264", "hevc", "m4v", *_JPEG_STREAMS}
_PLANAR = {f"yuv{j}{layout}p" for j in ("", "j") for layout in (420, 422, 444)}


@dataclass(frozen=True)
class Orientation:
    """What a display matrix, or a photo's EXIF tag, says must be done to show a picture."""

    transpose: bool = False
    mirror: bool = False
    upend: bool = False

    @classmethod
    def of(cls, frame: av.VideoFrame) -> "Orientation":
        matrix = frame.side_data.get("DISPLAYMATRIX")
        if matrix is None:
            return cls()
        a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
        return cls(True, c < 0, b < 0) if abs(b) > abs(a) else cls(False, a < 0, d < 0)

    def upright(self, image: Image) -> Image:
        if self.transpose:
            image = cv2.transpose(image)
        if self.mirror:
            image = cv2.flip(image, 1)
        return cv2.flip(image, 0) if self.upend else image


class Decoder:
    """Decodes a container's main video stream, on the calling thread."""

    def __init__(self, container: InputContainer, longest_gap_s: float = LONGEST_GAP_S) -> None:
        self._container = container
        self.longest_gap_s = longest_gap_s  # between timestamps; a longer leap is not believed
        self.stream = _video_stream(container)
        self.stream.codec_context.thread_count = 1
        self.stream.codec_context.options = dict(PIXEL_LIMIT)
        form, stream = container.format.name, self.stream
        # A raw stream has no timestamps, and FFmpeg's average rate for it is always 25.
        stated = stream.codec_context.framerate if form in _RAW else stream.average_rate
        rate = float(stated or stream.guessed_rate or 0)
        self.fps = rate if 0.1 <= rate <= 1000 else _USUAL_FPS
        self.fps_is_assumed = form in _RAW and not stated
        self.damaged = False  # the last packet could not be decoded, or not wholly
        self._stamped, self.tick_s = form not in _JPEG_STREAMS, float(stream.time_base or 0)
        # AVI stores decoding times only, and FFmpeg's guess at the others is out of order.
        self._by_decoding_time = form == "avi"
        self._for_key_frames: av.VideoCodecContext | None = None
        stretch = float(self.stream.sample_aspect_ratio or 1)
        self.stretch = stretch if 0.25 <= stretch <= 4 and abs(stretch - 1) > 0.02 else 1.0
        self._orientation: Orientation | None = None
        self._reformatter = VideoReformatter()

    def packets(self) -> Iterator["av.Packet[Any]"]:
        """The packets of every stream, sound included."""
        # PyAV raises this at the very end if a stream has appeared since the start.
        with suppress(IndexError):
            yield from self._container.demux()

    def seconds(self, stamp: int | None) -> float | None:
        return stamp * self.tick_s if self._stamped and stamp is not None else None

    def stamp_s(self, frame: av.VideoFrame) -> float | None:
        return self.seconds(frame.dts if self._by_decoding_time else frame.pts)

    def decode(self, packet: "av.Packet[Any]") -> list[av.VideoFrame]:
        """The frames that this packet completes."""
        frames = _decoded(self.stream.codec_context, packet)
        self.damaged = frames is None or packet.is_corrupt or any(f.is_corrupt for f in frames)
        return frames or []

    def drain(self) -> list[av.VideoFrame]:
        """The frames that were held back for reordering. Decoding may go on from a key frame."""
        frames = _decoded(self.stream.codec_context, None) or []
        self.damaged |= any(frame.is_corrupt for frame in frames)
        return frames

    def decode_alone(self, key: "av.Packet[Any]") -> av.VideoFrame | None:
        """A key frame, without disturbing `decode`. None if it needs other packets after all."""
        if self._for_key_frames is None:
            context = av.CodecContext.create(self.stream.codec_context.name, "r")
            assert isinstance(context, av.VideoCodecContext)
            context.extradata = self.stream.codec_context.extradata
            context.thread_count, context.options = 1, dict(PIXEL_LIMIT)
            self._for_key_frames = context
        frames = [f for one in (key, None) for f in _decoded(self._for_key_frames, one) or ()]
        return next((frame for frame in frames if frame.key_frame and not frame.is_corrupt), None)

    def picture(self, frame: av.VideoFrame) -> Picture:
        """Shares the decoder's memory, unless the frame must be turned or converted."""
        self._orientation = self._orientation or Orientation.of(frame)
        if frame.format.name not in _PLANAR or self.stretch != 1:
            frame = self._reformatter.reformat(
                frame,
                width=round(frame.width * self.stretch),
                format="yuv420p",
                src_color_range=frame.color_range,
                dst_color_range=ColorRange.MPEG,
                threads=1,
            )
        y, u, v = (self._orientation.upright(_pixels(plane)) for plane in frame.planes)
        return Picture(y, u, v, full_range=frame.color_range == ColorRange.JPEG)


def _decoded(
    context: av.VideoCodecContext, packet: "av.Packet[Any] | None"
) -> list[av.VideoFrame] | None:
    """None if it is too damaged to decode. No packet drains the decoder, and then resets it."""
    try:
        return context.decode(packet)
    except av.FFmpegError:
        return None
    finally:
        if packet is None:
            context.flush_buffers()


def _video_stream(container: InputContainer) -> av.VideoStream:
    cover_art = av.stream.Disposition.attached_pic
    streams = [stream for stream in container.streams.video if not stream.disposition & cover_art]
    if not streams:
        raise InputError("holds no video")
    readable = [stream for stream in streams if stream.codec_context is not None]
    if not readable:
        raise InputError("uses a video codec that cannot be decoded")
    stream = max(readable, key=lambda stream: stream.width * stream.height)
    if stream.width * stream.height > MAX_VIDEO_PIXELS:
        raise InputError(f"has more than {MAX_VIDEO_PIXELS:,} pixels a frame")
    return stream


def _pixels(plane: VideoPlane) -> Image:
    rows = np.frombuffer(plane, np.uint8).reshape(plane.height, plane.line_size)  # type: ignore[call-overload]
    return np.asarray(rows[:, : plane.width])
