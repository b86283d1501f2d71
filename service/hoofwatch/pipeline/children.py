"""Processes that can be killed: a decoder that hangs or crashes must not take the service along."""

import logging
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import Any, Self

from hoofwatch.pipeline.logs import start_logging

Send = Callable[[object], None]
Work = Callable[[Any, Send, threading.Event], None]

# Children are forked from one server that has imported the vision libraries, and share its pages.
_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(["hoofwatch.pipeline.preload"])


class ChildLostError(Exception):
    """It died, or said nothing for too long."""


class Child:
    """Runs `work(job, send, stopping)`. Leaving the `with` block kills it."""

    def __init__(self, work: Work, job: object) -> None:
        level = logging.getLevelName(logging.getLogger().level)
        self._pipe, theirs = _CONTEXT.Pipe()
        self._process = _CONTEXT.Process(target=_main, args=(work, job, theirs, level), daemon=True)
        with theirs:
            self._process.start()
        self.pid = self._process.pid

    def receive(self, timeout_s: float) -> object | None:
        try:
            return self._pipe.recv() if self._pipe.poll(timeout_s) else None
        except (EOFError, OSError):
            raise ChildLostError("crashed") from None

    def ask_to_stop(self) -> None:
        try:
            self._pipe.send(None)
        except OSError:
            raise ChildLostError("crashed") from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        self._process.join()
        self._process.close()
        self._pipe.close()


def _main(work: Work, job: object, pipe: Connection, log_level: str) -> None:
    start_logging(log_level)
    # Ctrl-C and systemd signal every process of the service; the parent decides when we stop.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    stopping = threading.Event()
    threading.Thread(target=_follow_parent, args=(pipe, stopping), daemon=True).start()
    work(job, pipe.send, stopping)


def _follow_parent(pipe: Connection, stopping: threading.Event) -> None:
    """The pipe closes when the parent dies, even by `kill -9`."""
    try:
        while True:
            pipe.recv()
            stopping.set()
    except (EOFError, OSError):
        os._exit(1)
