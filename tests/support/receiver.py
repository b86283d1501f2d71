import pytest

from hoofwatch.evaluation.testbed.receiver import Receiver


@pytest.fixture
def receiver():
    with Receiver() as server:
        yield server
