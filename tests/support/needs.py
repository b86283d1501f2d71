"""Waiting for what a test needs, and stopping when the machine lacks it."""

import os

import pytest

from hoofwatch.evaluation.testbed.waiting import free_port, wait_for

__all__ = ["free_port", "missing", "wait_for"]


def missing(reason):
    stop = pytest.fail if os.environ.get("HOOFWATCH_TESTS_NEED_ALL") else pytest.skip
    stop(reason)
