"""Runs the jobs and the HTTP server of this process's roles until it is told to stop."""

import logging
import signal
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import uvicorn
from fastapi import FastAPI

from hoofwatch.errors import InputError
from hoofwatch.jobs.running import running_jobs
from hoofwatch.runtime.service import Service
from hoofwatch.settings import Role, Settings

FINISH_REQUESTS_S = 5

log = logging.getLogger(__name__)


def serve(service: Service, app: FastAPI, on_ready: Callable[[], None] | None = None) -> None:
    """Returns after SIGTERM, SIGINT or `service.stopping.set()`. Port 0 picks a free port."""
    settings = service.settings
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: service.stopping.set())
    if Role.API not in settings.roles:
        with running_jobs(service):
            log.info("running %s", ", ".join(sorted(settings.roles)))
            service.stopping.wait()
        return
    with _listen(settings) as listener, running_jobs(service):
        settings.port = listener.getsockname()[1]
        log.info("serving at %s", settings.link("/"))
        if on_ready:
            on_ready()
        _Server(service, app).run([listener])


def _listen(settings: Settings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        listener = socket.create_server((settings.host, settings.port), family=family)
    except OSError as error:
        raise InputError(f"{settings.host}:{settings.port}: {error.strerror}") from None
    # asyncio sets this only on sockets that it made. Without it a reply can wait 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


class _Server(uvicorn.Server):
    def __init__(self, service: Service, app: FastAPI) -> None:
        self._stopping = service.stopping
        super().__init__(
            uvicorn.Config(
                app,
                log_config=None,
                access_log=False,
                server_header=False,
                forwarded_allow_ips=[str(net) for net in service.settings.trusted_proxies],
                timeout_graceful_shutdown=FINISH_REQUESTS_S,
            )
        )

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield

    async def on_tick(self, counter: int) -> bool:
        return await super().on_tick(counter) or self._stopping.is_set()
