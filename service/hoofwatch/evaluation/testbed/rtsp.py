"""A network camera on loopback: MediaMTX, fed a video in a loop without encoding it again."""

import base64
import hashlib
import json
import os
import shutil
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Self

import av
from av.bitstream import BitStreamFilterContext

from hoofwatch.errors import InputError
from hoofwatch.evaluation.testbed.waiting import free_port

USER = "farm"
PASSWORD = "m00@c0w/#?&="  # MediaMTX takes no colon
_TICK = Fraction(1, 90_000)


def mediamtx() -> str:
    program = shutil.which(os.environ.get("HOOFWATCH_MEDIAMTX", "mediamtx"))
    if program is None:
        raise InputError("mediamtx: is not on the PATH, and HOOFWATCH_MEDIAMTX does not name it")
    return program


@dataclass(frozen=True)
class _Packet:
    data: bytes
    due_s: float
    shown_s: float


class _Film:
    """An MP4's packets, with the parameter sets in each key frame as cameras send them."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with av.open(path) as container:
            stream = container.streams.video[0]
            self.filter_name = f"{stream.codec_context.name}_mp4toannexb"
            to_annex_b = BitStreamFilterContext(self.filter_name, stream)
            packets = [out for one in container.demux(stream) for out in to_annex_b.filter(one)]
            first, tick_s = packets[0].dts or 0, float(stream.time_base or 0)
        self.packets = [
            _Packet(bytes(p), ((p.dts or 0) - first) * tick_s, ((p.pts or 0) - first) * tick_s)
            for p in packets
        ]
        self.duration_s = self.packets[-1].due_s * len(packets) / (len(packets) - 1)


class RtspCamera:
    """It plays on through any fault, so a viewer who comes back joins it where it has got to."""

    def __init__(self, video: Path, start_s: float = 0, clock_rate: float = 1) -> None:
        self._tick_s = _TICK / clock_rate  # of true time, in each tick of its timestamps
        self._program = mediamtx()
        self._folder = Path(tempfile.mkdtemp(prefix="hoofwatch-camera-"))
        self._address = f"127.0.0.1:{free_port()}"
        self.url = f"rtsp://{USER}:{PASSWORD}@{self._address}/lane"
        self._film, self._start_s = _Film(video), start_s
        self._closed, self._on_air = threading.Event(), threading.Event()
        self._publisher = threading.Thread(target=self._publish, daemon=True)
        self.loops_began: list[float] = []  # on the monotonic clock

    def __enter__(self) -> Self:
        self.start()
        self._publisher.start()
        self._on_air.wait(30)  # an early viewer would be refused, and would report a fault
        return self

    def __exit__(self, *_: object) -> None:
        self._closed.set()
        self.kill()
        self._publisher.join()
        shutil.rmtree(self._folder)

    def start(self, password: str = PASSWORD) -> None:
        digest = base64.b64encode(hashlib.sha256(password.encode()).digest()).decode()
        config = {
            **dict.fromkeys(("rtmp", "hls", "webrtc", "srt"), False),
            "rtspAddress": self._address,
            "rtspTransports": ["tcp"],
            "authInternalUsers": [
                {"user": "any", "permissions": [{"action": "publish"}]},
                {"user": USER, "pass": f"sha256:{digest}", "permissions": [{"action": "read"}]},
            ],
            "paths": {"lane": {}},
        }
        # Under a new name each time, or a dying server would reload it.
        path = self._folder / f"{time.monotonic_ns()}.yml"
        path.write_text(json.dumps(config))
        self.server = subprocess.Popen(
            [self._program, path], cwd=self._folder, stdout=subprocess.DEVNULL
        )

    def kill(self) -> None:
        self.server.kill()
        self.server.wait()

    def fall_silent(self) -> None:
        """Connections stay open and new ones are accepted, but nothing is sent."""
        self.server.send_signal(signal.SIGSTOP)

    def speak(self) -> None:
        self.server.send_signal(signal.SIGCONT)

    def play(self, video: Path) -> None:
        """Changes the video at once, within the same stream."""
        self._film = _Film(video)

    def _due(self) -> Iterator[tuple[bytes, float, float]]:
        zero = time.monotonic()
        began = zero - self._start_s
        while True:
            film = self._film
            self.loops_began.append(began)
            for packet in film.packets:
                if self._closed.wait(max(0.0, began + packet.due_s - time.monotonic())):
                    return
                if film is not self._film:
                    began += packet.shown_s + 0.2 - film.duration_s
                    break
                if time.monotonic() - began - packet.due_s < 1 and began + packet.due_s >= zero:
                    yield packet.data, began + packet.due_s - zero, began + packet.shown_s - zero
            began += film.duration_s

    def _publish(self) -> None:
        due = self._due()
        for _ in due:
            with suppress(av.FFmpegError):
                self._send(due)
            self._closed.wait(0.1)

    def _send(self, due: Iterator[tuple[bytes, float, float]]) -> None:
        options = {"rtsp_transport": "tcp", "timeout": "2000000"}
        with (
            av.open(self._film.path) as source,
            av.open(f"rtsp://{self._address}/lane", "w", "rtsp", options) as output,
        ):
            stream = output.add_stream_from_template(source.streams.video[0], opaque=True)
            BitStreamFilterContext(self._film.filter_name, source.streams.video[0], stream)
            output.start_encoding()
            for data, due_s, shown_s in due:
                packet = av.Packet(data)
                packet.stream, packet.time_base = stream, _TICK
                packet.dts, packet.pts = round(due_s / self._tick_s), round(shown_s / self._tick_s)
                output.mux(packet)
                self._on_air.set()
