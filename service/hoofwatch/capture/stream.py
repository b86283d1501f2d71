"""One connection to a live camera."""

import time
from collections.abc import Iterator

import av
from av.container import InputContainer

from hoofwatch.capture.address import kind_of, url_to_open
from hoofwatch.capture.decode import PIXEL_LIMIT, Decoder
from hoofwatch.capture.frame import Frame
from hoofwatch.capture.timeline import Metronome, Timeline
from hoofwatch.errors import InputError

TIMEOUT_S = 4.0
_LONGEST_WAIT_FOR_KEY_FRAME_S = 20.0

# A short probe: whatever FFmpeg reads while probing arrives later, in one burst.
_COMMON = {**PIXEL_LIMIT, "analyzeduration": "200000", "fpsprobesize": "0"}
_RTSP = {
    "rtsp_transport": "tcp",  # over UDP, a lost packet smears every frame up to the next key frame
    "allowed_media_types": "video",
    "protocol_whitelist": "rtsp,rtsps,rtp,tcp,tls",
}
_HTTP = {"format_whitelist": "mpjpeg,mjpeg,mpegts,flv", "protocol_whitelist": "http,https,tcp,tls"}
_USB_720P = {"input_format": "mjpeg", "video_size": "1280x720"}
_UNTIMED_FORMATS = {"mpjpeg", "mjpeg"}  # FFmpeg makes up 25 frames a second for these

_REFUSED = "the camera refused the user name or password"
_CAUSES: dict[type[Exception], str] = {
    av.error.HTTPUnauthorizedError: _REFUSED,
    av.error.HTTPForbiddenError: _REFUSED,
    av.error.HTTPNotFoundError: "the camera has no stream at this path",
    av.error.ConnectionRefusedError: "the camera refused the connection",
    av.error.FileNotFoundError: "there is no such device",
    av.error.InvalidDataError: "the address does not give a video stream",
}


def read_stream(source: str) -> Iterator[Frame]:
    """Undamaged frames until the connection fails, then an `InputError` without the address."""
    heard_at, connected, cause = time.monotonic(), False, "the camera closed the connection"
    try:
        with _connect(source) as container:
            connected = True
            for frame in _frames(container):
                yield frame
                heard_at = time.monotonic()
    except av.FFmpegError as error:
        # FFmpeg's own message holds the address, and so the password.
        if not connected:
            cause = _CAUSES.get(type(error), f"the camera cannot be reached ({error.strerror})")
    # A timeout comes up from FFmpeg as one of several errors, or as the end of the stream.
    silent = time.monotonic() - heard_at >= TIMEOUT_S and cause != _REFUSED
    raise InputError("the camera is silent" if silent else cause)


def _connect(source: str) -> InputContainer:
    def connect(address: str, form: str | None, options: dict[str, str]) -> InputContainer:
        return av.open(
            address, "r", form, _COMMON | options, metadata_errors="replace", timeout=TIMEOUT_S
        )

    match kind_of(source):
        case "rtsp":
            return connect(url_to_open(source), "rtsp", _RTSP)
        case "http":
            return connect(url_to_open(source), None, _HTTP)
        case "usb":
            try:
                return connect(source, "v4l2", _USB_720P)
            except av.error.ArgumentError:
                return connect(source, "v4l2", {})
    raise InputError("the source is not a camera")


def _frames(container: InputContainer) -> Iterator[Frame]:
    try:
        decoder = Decoder(container)
    except InputError as error:
        raise InputError(f"the stream {error}") from None
    timed = container.format.name not in _UNTIMED_FORMATS
    timeline, index, keyed = Timeline(longest_gap_s=2 * _LONGEST_WAIT_FOR_KEY_FRAME_S), 0, False
    metronome, arrived = Metronome(decoder.fps), time.monotonic()
    for packet in decoder.packets():
        if packet.stream is not decoder.stream:
            continue
        # Before its first key frame, H.265 decodes to grey with moving specks.
        keyed = keyed or packet.is_keyframe
        for frame in (keyed and decoder.decode(packet)) or ():
            if frame.is_corrupt:
                continue
            arrived = time.monotonic()
            stamp_s = frame.time if timed and frame.pts is not None else None
            time_s = timeline.place(stamp_s, metronome.step_s(arrived))
            yield Frame(index, time_s, decoder.picture(frame))
            index += 1
        if time.monotonic() - arrived > _LONGEST_WAIT_FOR_KEY_FRAME_S:
            raise InputError("the camera sends nothing that can be decoded")
