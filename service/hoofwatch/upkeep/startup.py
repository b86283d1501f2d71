"""Readies a data folder and its database."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import delete, select
from sqlalchemy.exc import DBAPIError
from sqlalchemy.orm import Session

from hoofwatch.errors import InputError
from hoofwatch.runtime.service import Service
from hoofwatch.settings import Role, Settings
from hoofwatch.store import keys
from hoofwatch.store.durable import replacing
from hoofwatch.store.schema import migrate
from hoofwatch.store.tables.keys import Key

KEY_FILE = "admin.key"

log = logging.getLogger(__name__)


@contextmanager
def opened(settings: Settings) -> Iterator[Service]:
    """A service for a command, which reports a bad data folder or database in one line."""
    try:
        service = Service(settings)
    except OSError as error:
        raise InputError(f"{error.filename}: {error.strerror}") from None
    try:
        yield service
    except DBAPIError as error:
        cause = str(error.orig).splitlines()[0]
        raise InputError(f"database {service.database.url.database}: {cause}") from None
    except OSError as error:
        raise InputError(f"{error.filename or settings.data_dir}: {error.strerror}") from None
    finally:
        service.database.close()


def prepare(service: Service) -> str | None:
    """Migrates, and sees that the API has an admin key. Returns that key if it is at hand."""
    settings = service.settings
    secret = settings.api_key.get_secret_value() if settings.api_key else None
    with service.database.write() as session:
        migrate(session.connection())
        if Role.API not in settings.roles:
            return None
        keys.adopt_settings_key(session, secret, service.clock())
        if not session.scalar(select(Key).filter_by(scope="admin")):
            _make_admin_key(service, session)
    path = settings.data_dir / KEY_FILE
    return secret or (path.read_text().strip() if path.is_file() else None)


def reset_keys(service: Service) -> None:
    """Revokes every key and log-in, apart from the `api_key` setting, and makes one admin key."""
    with service.database.write() as session:
        session.execute(delete(Key).where(Key.id != keys.SETTINGS_KEY_ID))
        _make_admin_key(service, session)


def _make_admin_key(service: Service, session: Session) -> None:
    _, secret = keys.create_key(session, "admin", "admin", service.clock())
    path = service.settings.data_dir / KEY_FILE
    with replacing(path) as partial:
        partial.touch(mode=0o600)
        partial.write_text(secret + "\n")
    log.info("made an admin key, in %s", path)
