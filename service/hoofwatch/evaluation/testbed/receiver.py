"""A real HTTP server on loopback that receives webhooks."""

import json
import threading
import time
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self

from standardwebhooks import Webhook


@dataclass(frozen=True)
class Received:
    path: str
    headers: dict[str, str]
    body: bytes
    status: int
    arrived_s: float  # by `time.monotonic`

    @property
    def event(self) -> Any:
        return json.loads(self.body)

    def verified(self, secret: str) -> Any:
        return Webhook(secret).verify(self.body, self.headers)


class Receiver(ThreadingHTTPServer):
    """Set `status` and `reply_headers` to choose its answer; clear `answering` to make it hang."""

    def __init__(self, port: int = 0) -> None:
        super().__init__(("127.0.0.1", port), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/hook"
        self.received: list[Received] = []
        self.status = 200
        self.reply_headers: dict[str, str] = {}
        self.answering = threading.Event()
        self.answering.set()

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.answering.set()
        self.shutdown()
        self.server_close()

    def accepted(self, type: str | None = None) -> list[Received]:
        return [r for r in self.received if r.status < 300 and type in (None, r.event.get("type"))]

    def handle_error(self, *_: object) -> None:
        """Senders are killed and timed out on purpose."""


class _Handler(BaseHTTPRequestHandler):
    server: Receiver

    def do_POST(self) -> None:
        length = int(self.headers["content-length"])
        body = self.rfile.read(length)
        if len(body) < length:
            return
        headers = {name.lower(): value for name, value in self.headers.items()}
        status = self.server.status
        self.server.received.append(Received(self.path, headers, body, status, time.monotonic()))
        self.server.answering.wait()
        self.send_response(status)
        for name, value in self.server.reply_headers.items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, format: str, *args: object) -> None:
        """Keeps standard error for results."""
