"""Readies a data folder and its database."""

import logging
import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import delete, select
from sqlalchemy.exc import DBAPIError
from sqlalchemy.orm import Session

from hoofwatch.errors import InputError
from hoofwatch.runtime.service import Service
from hoofwatch.settings import Role, Settings
from hoofwatch.store import keys
from hoofwatch.store.database import sqlite_path
from hoofwatch.store.durable import replacing
from hoofwatch.store.schema import migrate, revision_of
from hoofwatch.store.tables.keys import Key

KEY_FILE = "admin.key"

log = logging.getLogger(__name__)


@contextmanager
def opened(settings: Settings, *, may_be_new: bool = True) -> Iterator[Service]:
    """A service for a command, which reports a bad data folder or database in one line."""
    advice = "run this where the service runs, or set HOOFWATCH_DATA_DIR as the service has it"
    for path in () if may_be_new else (settings.data_dir.resolve(), sqlite_path(settings)):
        if path and not os.access(path, os.R_OK):
            raise InputError(f"no farm can be read at {path}; {advice}")
    try:
        service = Service(settings)
    except OSError as error:
        raise InputError(f"{error.filename}: {error.strerror}") from None
    try:
        if not may_be_new:
            with service.database.read() as session:
                if revision_of(session.connection()) is None:
                    raise InputError(f"{service.database.url.database} holds no farm; {advice}")
        yield service
    except (DBAPIError, sqlite3.Error) as error:
        cause = str(getattr(error, "orig", error)).splitlines()[0]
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
