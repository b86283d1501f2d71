"""One connection to a live camera."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import chain, islice, takewhile
from queue import SimpleQueue

import av
from av.container import InputContainer

from hoofwatch.capture.address import kind_of, url_to_open
from hoofwatch.capture.decode import PIXEL_LIMIT, Decoder
from hoofwatch.capture.frame import Frame
from hoofwatch.capture.frames import frames_of, timed_packets
from hoofwatch.capture.gate import Received, Wanted, always
from hoofwatch.capture.timeline import ClockRate, Metronome
from hoofwatch.errors import InputError

TIMEOUT_S = 4.0
LONGEST_WAIT_FOR_KEY_FRAME_S = 150.0
_LONGEST_GAP_S = 2 * TIMEOUT_S  # a camera that was really silent for longer would have timed out
_LONGEST_BACKLOG_S = 20.0

# A short probe: whatever FFmpeg reads while probing arrives later, in one burst.
_COMMON = {**PIXEL_LIMIT, "analyzeduration": "200000", "fpsprobesize": "0"}
_RTSP = {
    "rtsp_transport": "tcp",  # over UDP, a lost packet smears every frame up to the next key frame
    "allowed_media_types": "video",
    "protocol_whitelist": "rtsp,rtsps,rtp,tcp,tls",
}
_STILL_FORMATS = ("jpeg_pipe", "png_pipe", "webp_pipe", "bmp_pipe", "image2")
_HTTP = {
    "format_whitelist": ",".join(("mpjpeg", "mjpeg", "mpegts", "flv", *_STILL_FORMATS)),
    "protocol_whitelist": "http,https,tcp,tls",
}
_USB_720P = {"input_format": "mjpeg", "video_size": "1280x720"}

_REFUSED = "the camera refused the user name or password"
_USE_THE_STREAM = "use the camera's stream address, which usually begins rtsp://"
_NO_STREAM = f"the address gives a web page, or something else that is not video: {_USE_THE_STREAM}"
_SNAPSHOT = f"the address gives a single snapshot, not video: {_USE_THE_STREAM}"
_NO_KEY_FRAME = "the camera sends no key frame: set its I-frame interval to 2 seconds"
_GARBLED = "the camera sends nothing that can be decoded"
UNDECODABLE = (_NO_KEY_FRAME, _GARBLED)
_CAUSES: dict[type[Exception], str] = {
    av.error.HTTPUnauthorizedError: _REFUSED,
    av.error.HTTPForbiddenError: _REFUSED,
    av.error.HTTPNotFoundError: "the camera has no stream at this path",
    av.error.ConnectionRefusedError: "the camera refused the connection",
    av.error.FileNotFoundError: "there is no such device",
    av.error.InvalidDataError: _NO_STREAM,
    av.error.ArgumentError: _NO_STREAM,  # a format that is not allowed, such as a playlist
}


def read_stream(
    source: str, wanted: Wanted = always, waiting: Callable[[], None] = lambda: None
) -> Iterator[Frame]:
    """Undamaged frames until the connection fails, then an `InputError` without the address.

    While `wanted` is false, most frames of an unchanging picture are left out. `waiting` is called
    for each packet before the first key frame, which some cameras send only once a minute.
    """
    began = time.monotonic()
    try:
        container = _connect(source)
    except av.FFmpegError as error:
        # FFmpeg's own message holds the address, and so the password.
        cause = _CAUSES.get(type(error), f"the camera cannot be reached ({error.strerror})")
        raise InputError(cause if cause == _REFUSED else _unless_silent(began, cause)) from None
    with container:
        try:
            decoder = Decoder(container, _LONGEST_GAP_S)
        except InputError as error:
            raise InputError(f"the stream {error}") from None
        receiver = _Receiver(decoder)
        try:
            packets = timed_packets(decoder, receiver.keyed(waiting))
            first = list(islice(packets, 2))
            if len(first) == 1 and container.format.name in ("mjpeg", *_STILL_FORMATS):
                raise InputError(_SNAPSHOT)
            for frame in frames_of(decoder, chain(first, packets), wanted):
                receiver.decoded_at = time.monotonic()
                yield frame
        finally:
            receiver.stop()
    raise InputError(receiver.cause)


def _unless_silent(heard_at: float, cause: str) -> str:
    """A timeout comes up from FFmpeg as one of several errors, or as the end of the stream."""
    return "the camera is silent" if time.monotonic() - heard_at >= TIMEOUT_S else cause


class _Receiver:
    """Takes packets on a thread of its own, so that their arrival times ignore the decoding."""

    def __init__(self, decoder: Decoder) -> None:
        self.cause = "the camera closed the connection"
        self.decoded_at = time.monotonic()
        self._decoder, self._stopping = decoder, False
        self._packets: SimpleQueue[Received | None] = SimpleQueue()
        self._thread = threading.Thread(target=self._receive, name="receiver", daemon=True)
        self._thread.start()

    def keyed(self, waiting: Callable[[], None]) -> Iterator[Received]:
        """From the first key frame on. Before it, H.265 decodes to grey with moving specks."""
        keyed = False
        for received in iter(self._packets.get, None):
            now, keyed = time.monotonic(), keyed or received.packet.is_keyframe
            if now - self.decoded_at > LONGEST_WAIT_FOR_KEY_FRAME_S:
                raise InputError(_GARBLED if keyed else _NO_KEY_FRAME)
            if now - (received.arrived_at or now) > _LONGEST_BACKLOG_S:
                raise InputError("this computer cannot decode as fast as the camera sends")
            if keyed:
                yield received
            if not keyed or self._decoder.damaged:
                waiting()

    def stop(self) -> None:
        self._stopping = True
        self._thread.join()

    def _receive(self) -> None:
        decoder, heard_at = self._decoder, time.monotonic()
        metronome, clock = Metronome(decoder.fps), ClockRate()
        try:
            with suppress(av.FFmpegError):
                for packet in takewhile(lambda _: not self._stopping, decoder.packets()):
                    if packet.stream is decoder.stream and packet.size:
                        heard_at = time.monotonic()
                        clock.see(decoder.seconds(packet.dts), heard_at)
                        step_s = metronome.step_s(heard_at)
                        self._packets.put(Received(packet, step_s, 0.0, heard_at, clock.rate))
            self.cause = _unless_silent(heard_at, self.cause)
        finally:
            self._packets.put(None)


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
