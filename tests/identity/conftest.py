import pytest

from tests.support.coats import Barn


@pytest.fixture
def barn(service, client):
    return Barn(service, client)
