"""The service and a client for it. A test that uses them runs on SQLite and on PostgreSQL."""

from datetime import UTC, datetime, timedelta

import pytest
from alembic import command
from fastapi.testclient import TestClient

from hoofwatch.api.app import create_app
from hoofwatch.runtime.service import Service
from hoofwatch.settings import Settings
from hoofwatch.store.keys import adopt_settings_key, create_key
from hoofwatch.store.schema import alembic_config
from hoofwatch.store.tables.base import Base

ADMIN_KEY = "the-admin-key-of-the-tests"

sqlite_only = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
postgres_only = pytest.mark.parametrize("database_url", ["postgres"], indirect=True)


class MovableClock:
    """Runs like the real clock from wherever a test puts it."""

    def __init__(self):
        self._offset = timedelta()

    def __call__(self):
        return datetime.now(UTC) + self._offset

    def advance(self, **duration):
        self._offset += timedelta(**duration)

    def set(self, time):
        self._offset = time - datetime.now(UTC)


def bearer(key):
    return {"Authorization": f"Bearer {key}"}


def headers_for(service, scope):
    with service.database.write() as session:
        return bearer(create_key(session, scope, scope, service.clock())[1])


@pytest.fixture(params=["sqlite", "postgres"])
def database_url(request):
    if request.param == "sqlite":
        yield None
        return
    server = request.getfixturevalue("postgres")
    url = server.new_database()
    yield url
    server.drop_database(url)


@pytest.fixture
def settings(tmp_path, database_url):
    return Settings(
        data_dir=tmp_path / "data",
        database_url=database_url,
        api_key=ADMIN_KEY,
        webhook_allowed_networks="127.0.0.0/8",
        min_free_gb=0,
    )


@pytest.fixture
def clock():
    return MovableClock()


@pytest.fixture
def service(settings, clock):
    service = Service(settings, clock)
    with service.database.write() as session:
        Base.metadata.create_all(session.connection())
        command.stamp(alembic_config(session.connection()), "head")
        adopt_settings_key(session, ADMIN_KEY, clock())
    yield service
    service.stopping.set()
    service.database.close()


@pytest.fixture
def client(service):
    """Calls the API with an admin key. No background job runs."""
    with TestClient(create_app(service), headers=bearer(ADMIN_KEY)) as client:
        yield client
