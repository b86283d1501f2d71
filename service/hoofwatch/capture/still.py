"""Reads photos."""

import io
from pathlib import Path

import av
import numpy as np

from hoofwatch.arrays import Image
from hoofwatch.capture.decode import Orientation
from hoofwatch.capture.files import JPEG_START, MJPEG_ENDINGS, first_bytes
from hoofwatch.errors import InputError

MAX_STILL_PIXELS = 64_000_000
MAX_STILL_BYTES = 64 * 2**20

_SIGNATURES = {
    "mjpeg": (0, JPEG_START),
    "png": (0, b"\x89PNG"),
    "webp": (8, b"WEBP"),
    "bmp": (0, b"BM"),
}


def is_still(path: Path) -> bool:
    """By content, not by name. A raw MJPEG video opens with a JPEG, so its ending decides."""
    return _codec(first_bytes(path)) is not None and path.suffix.lower() not in MJPEG_ENDINGS


def read_still(source: Path | bytes, name: str | None = None) -> Image:
    """An upright BGR picture. Errors call it `name`, where that is given."""
    if isinstance(source, Path):
        first_bytes(source, name)
    name = name or (str(source) if isinstance(source, Path) else "the photo")
    with source.open("rb") if isinstance(source, Path) else io.BytesIO(source) as file:
        data = file.read(MAX_STILL_BYTES + 1)
    if len(data) > MAX_STILL_BYTES:
        raise InputError(f"{name}: is larger than {MAX_STILL_BYTES >> 20} MB")
    codec = _codec(data)
    if codec is None:
        cause = "is not a JPEG, PNG, WebP or BMP picture" if data else "is empty"
        raise InputError(f"{name}: {cause}")
    try:
        frame = _decode(codec, data)
    except (av.FFmpegError, IndexError):
        raise InputError(
            f"{name}: is truncated or damaged, or has over {MAX_STILL_PIXELS:,} pixels"
        ) from None
    bgr = frame.to_ndarray(format="bgr24", interpolation="BICUBIC", threads=1)
    return np.ascontiguousarray(Orientation.of(frame).upright(bgr))


def _codec(start: bytes) -> str | None:
    known = (codec for codec, (at, mark) in _SIGNATURES.items() if start.startswith(mark, at))
    return next(known, None)


def _decode(codec: str, data: bytes) -> av.VideoFrame:
    context = av.CodecContext.create(codec, "r")
    assert isinstance(context, av.VideoCodecContext)
    context.thread_count = 1
    context.options = {"max_pixels": str(MAX_STILL_PIXELS), "err_detect": "explode"}
    return [*context.decode(av.Packet(data)), *context.decode(None)][0]
