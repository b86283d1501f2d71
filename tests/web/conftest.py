from datetime import UTC, datetime

import pytest
from fastapi.testclient import TestClient

from hoofwatch.web.app import build_app
from tests.support.browser import chromium, dashboard, log_in, watched_page
from tests.support.service import ADMIN_KEY, bearer
from tests.web.farm import Farm


@pytest.fixture
def clock(clock):
    """Mid-morning, so that no test meets midnight."""
    clock.set(datetime.now(UTC).replace(hour=8, minute=0))
    return clock


@pytest.fixture
def client(service):
    with TestClient(build_app(service), headers=bearer(ADMIN_KEY)) as client:
        yield client


@pytest.fixture
def farm(service, client, receiver):
    return Farm(service, client, receiver)


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def stranger(browser, service):
    """A phone that has not logged in."""
    with dashboard(service) as url, watched_page(browser, url) as page:
        yield page


@pytest.fixture
def page(stranger):
    stranger.goto("/log-in")
    log_in(stranger, ADMIN_KEY)
    return stranger
