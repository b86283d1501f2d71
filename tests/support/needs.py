"""Waiting for what a test needs, and stopping when the machine lacks it."""

import os
import socket
import time

import pytest


def missing(reason):
    stop = pytest.fail if os.environ.get("HOOFWATCH_TESTS_NEED_ALL") else pytest.skip
    stop(reason)


def wait_for(condition, within_s=60):
    """Returns the first true value of `condition()`."""
    deadline = time.monotonic() + within_s
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still waiting after {within_s} s"
        time.sleep(0.05)
    return value


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]
