"""Writes JPEG, and H.264 in MP4, which every browser and phone shows."""

from fractions import Fraction
from pathlib import Path
from typing import Self

import av
import cv2

from hoofwatch.arrays import Image
from hoofwatch.errors import InputError

_TICKS_PER_S = 90_000
_BT601 = 6
_CAMERA = {
    "libx264": {"preset": "veryfast", "bf": "0", "sc_threshold": "0"},
    "libx265": {
        "preset": "ultrafast",
        "x265-params": "bframes=0:scenecut=0:open-gop=0:pools=none:log-level=none",
    },
}


def as_jpeg(image: Image, quality: int) -> bytes:
    return cv2.imencode(".jpg", image, (cv2.IMWRITE_JPEG_QUALITY, quality))[1].tobytes()


class VideoWriter:
    """Takes BGR frames. The first sets the size, less a row or column if that is odd.

    A lower `crf` keeps more detail in a larger file; a slower x264 `preset` makes it smaller.
    With `bit_rate`, in bits a second, it encodes as a camera does instead: at that rate, and with
    no frame that depends on a later one.
    """

    def __init__(
        self,
        path: Path,
        fps: float,
        *,
        crf: int = 21,
        preset: str = "superfast",
        threads: int = 1,
        bit_rate: int = 0,
        codec: str = "libx264",
    ) -> None:
        try:
            path.write_bytes(b"")
        except OSError as error:
            raise InputError(f"{path}: {str(error.strerror).lower()}") from error
        self._container = av.open(f"file:{path}", "w", "mp4", options={"movflags": "+faststart"})
        options = {"crf": str(crf), "preset": preset}
        if bit_rate:
            options = dict.fromkeys(("b", "maxrate", "bufsize"), str(bit_rate)) | _CAMERA[codec]
        options["g"] = str(max(1, round(2 * fps)))
        rate = Fraction(fps).limit_denominator(1001)
        stream = self._container.add_stream(codec, rate=rate, options=options)
        assert isinstance(stream, av.VideoStream)
        self._stream = stream
        self._stream.pix_fmt = "yuv420p"
        self._stream.codec_context.colorspace = _BT601
        self._stream.codec_context.thread_count = threads
        self._stream.codec_context.time_base = Fraction(1, _TICKS_PER_S)
        self._fps = fps
        self._count = 0
        self._tick = -1

    def write(self, bgr: Image, time_s: float | None = None) -> None:
        """Add a frame at `time_s`, or else one step of `fps` after the last."""
        height, width = bgr.shape[0] // 2 * 2, bgr.shape[1] // 2 * 2
        if self._count == 0:
            self._stream.width, self._stream.height = width, height
        planes: Image = cv2.cvtColor(bgr[:height, :width], cv2.COLOR_BGR2YUV_I420)
        frame = av.VideoFrame.from_ndarray(planes, format="yuv420p")
        time_s = self._count / self._fps if time_s is None else time_s
        self._tick = max(self._tick + 1, round(time_s * _TICKS_PER_S))
        frame.pts, frame.time_base = self._tick, Fraction(1, _TICKS_PER_S)
        self._count += 1
        self._container.mux(self._stream.encode(frame))

    def close(self) -> None:
        with self._container:
            if self._count:
                self._container.mux(self._stream.encode(None))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
