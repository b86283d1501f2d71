"""Processes that can be killed: a decoder that hangs or crashes must not take the service along."""

import logging
import multiprocessing
import multiprocessing.util
import os
import signal
import tempfile
import threading
from collections.abc import Callable
from dataclasses import dataclass
from multiprocessing.connection import Connection
from typing import Any, Self

from hoofwatch.errors import InputError
from hoofwatch.pipeline.logs import start_logging

Send = Callable[[object], None]
Work = Callable[[Any, Send, threading.Event], None]

# Children are forked from one server that has imported the vision libraries, and share its pages.
_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(["hoofwatch.pipeline.preload"])
_LONGEST_TEMPORARY_PATH = 70  # bytes: a socket's may have 103, of which multiprocessing adds 32
_CHOOSING_FOLDER = threading.Lock()


class ChildLostError(Exception):
    """It died, or said nothing for too long."""


class ChildStartError(Exception):
    """No analysis can begin, whatever the video: the fault is the service's own."""


@dataclass(frozen=True)
class _Failed:
    cause: str


class Child:
    """Runs `work(job, send, stopping)`. Leaving the `with` block kills it."""

    def __init__(self, work: Work, job: object) -> None:
        level = logging.getLevelName(logging.getLogger().level)
        self._heard = False
        self._pipe, theirs = _CONTEXT.Pipe()
        self._process = _CONTEXT.Process(target=_main, args=(work, job, theirs, level), daemon=True)
        try:
            with theirs:
                _make_room_for_sockets()
                self._process.start()
        except (OSError, EOFError) as error:
            self._pipe.close()
            raise ChildStartError(f"its process could not start ({error})") from None
        self.pid = self._process.pid

    def receive(self, timeout_s: float) -> object | None:
        """The work must send something once it is ready, and before it touches any video."""
        try:
            message = self._pipe.recv() if self._pipe.poll(timeout_s) else None
        except (EOFError, OSError):
            message = _Failed("its process crashed as it started")
        if isinstance(message, _Failed):
            raise ChildLostError("crashed") if self._heard else ChildStartError(message.cause)
        self._heard |= message is not None
        return message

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


def _make_room_for_sockets() -> None:
    """Children are started through a socket in a temporary folder, whose path must be short."""
    with _CHOOSING_FOLDER:
        usual = tempfile.gettempdir()
        if len(os.fsencode(usual)) > _LONGEST_TEMPORARY_PATH:
            tempfile.tempdir = "/tmp"
            try:
                multiprocessing.util.get_temp_dir()  # it makes a private folder, and keeps to it
            finally:
                tempfile.tempdir = usual


def _main(work: Work, job: object, pipe: Connection, log_level: str) -> None:
    start_logging(log_level)
    # Ctrl-C and systemd signal every process of the service; the parent decides when we stop.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    stopping = threading.Event()
    threading.Thread(target=_follow_parent, args=(pipe, stopping), daemon=True).start()
    try:
        work(job, pipe.send, stopping)
    except Exception as error:
        pipe.send(_Failed(str(error) if isinstance(error, InputError) else repr(error)))
        raise


def _follow_parent(pipe: Connection, stopping: threading.Event) -> None:
    """The pipe closes when the parent dies, even by `kill -9`."""
    try:
        while True:
            pipe.recv()
            stopping.set()
    except (EOFError, OSError):
        os._exit(1)
