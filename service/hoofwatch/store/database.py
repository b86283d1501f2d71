"""Transactions that mean the same on SQLite and PostgreSQL.

A read sees one snapshot and blocks nobody. Writes run one at a time across all processes and hosts,
so "look, then insert" is safe, and rows are numbered in the order of their commits. A herd makes a
few writes a second at most; keep slow work (decoding, HTTP) outside them.
"""

import fcntl
import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

from pydantic_core import from_json, to_json
from sqlalchemy import URL, Engine, create_engine, event, exc, make_url
from sqlalchemy.orm import Session

from hoofwatch.errors import InputError
from hoofwatch.settings import Settings
from hoofwatch.store.durable import try_lock

SQLITE_FILE = "hoofwatch.db"
WAL_SHRINKS_TO = "journal_size_limit=50000000"
LOCK_WAIT_S = 30
WRITE_LOCK = int.from_bytes(b"hoof")

DATABASE_AWAY = (exc.OperationalError, exc.InterfaceError, exc.TimeoutError)
"""What a stopped, unreachable, busy or full database raises. Try again later."""


class Database:
    def __init__(self, settings: Settings) -> None:
        self.url, self._file = _url_of(settings), sqlite_path(settings)
        connect = _sqlite if self._file else _postgresql
        self._reader = connect(self.url, writes=False)
        self._writer = connect(self.url, writes=True)

    @contextmanager
    def read(self) -> Iterator[Session]:
        with Session(self._reader) as session:
            yield session

    @contextmanager
    def write(self) -> Iterator[Session]:
        """Commits to disk on leaving, or rolls back on an exception. Never nest two."""
        turn = _only_writer(self._file.parent) if self._file else nullcontext()
        with turn, Session(self._writer, expire_on_commit=False) as session, session.begin():
            yield session

    def close(self) -> None:
        self._reader.dispose()
        self._writer.dispose()


@contextmanager
def _only_writer(folder: Path) -> Iterator[None]:
    """Keeps other threads and processes from writing until this one has also checkpointed.

    SQLite lets go of its write lock before the checkpoint that follows a commit. Before 3.51.3, a
    write that meets a checkpoint can corrupt the file ("The WAL-Reset Bug", sqlite.org/wal.html).
    The lock is on the folder, since closing the database's own file would drop SQLite's locks.
    """
    descriptor, deadline_s = os.open(folder, os.O_RDONLY), time.monotonic() + LOCK_WAIT_S
    try:
        while not try_lock(descriptor):
            if time.monotonic() > deadline_s:
                raise exc.OperationalError(None, None, TimeoutError("database is locked"))
            time.sleep(0.002)
        yield
    finally:
        fcntl.flock(descriptor, fcntl.LOCK_UN)  # a process forked meanwhile would keep it
        os.close(descriptor)


def sqlite_path(settings: Settings) -> Path | None:
    """The database's file, or None for PostgreSQL."""
    url = _url_of(settings)
    return Path(str(url.database)).resolve() if url.get_backend_name() == "sqlite" else None


def _url_of(settings: Settings) -> URL:
    if settings.database_url is None:
        return URL.create("sqlite", database=str(settings.data_dir.resolve() / SQLITE_FILE))
    try:
        url = make_url(settings.database_url.get_secret_value())
    except (exc.ArgumentError, ValueError):
        raise InputError("settings: database_url is not a URL") from None
    if url.get_backend_name() in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    if url.get_backend_name() == "sqlite" and url.database not in (None, "", ":memory:"):
        return url
    raise InputError("settings: database_url must name a PostgreSQL database or a SQLite file")


def _engine(url: URL, **options: Any) -> Engine:
    return create_engine(
        url,
        json_serializer=lambda value: to_json(value, inf_nan_mode="null").decode(),
        json_deserializer=from_json,
        hide_parameters=True,  # they include camera passwords, and errors are logged
        **options,
    )


def _sqlite(url: URL, *, writes: bool) -> Engine:
    with suppress(FileExistsError):  # it will hold camera passwords and webhook secrets
        Path(str(url.database)).touch(mode=0o600, exist_ok=False)
    engine = _engine(url, connect_args={"timeout": LOCK_WAIT_S, "isolation_level": None})
    begin = "BEGIN IMMEDIATE" if writes else "BEGIN"
    own_pragma = "journal_mode=WAL" if writes else "query_only=ON"

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: object) -> None:
        for pragma in (own_pragma, "synchronous=FULL", "foreign_keys=ON", WAL_SHRINKS_TO):
            connection.execute(f"PRAGMA {pragma}").close()

    event.listen(engine, "begin", lambda connection: connection.exec_driver_sql(begin))
    return engine


def _postgresql(url: URL, *, writes: bool) -> Engine:
    # The keep-alives and the idle limit free the write lock from a host that lost power.
    options = f"-c lock_timeout={LOCK_WAIT_S}s -c synchronous_commit=on"
    if writes:
        options += " -c tcp_keepalives_idle=5 -c tcp_keepalives_interval=2"
        options += " -c tcp_keepalives_count=3 -c idle_in_transaction_session_timeout=120s"
    else:
        options += " -c default_transaction_read_only=on"
    engine = _engine(
        url,
        pool_pre_ping=True,
        isolation_level="READ COMMITTED" if writes else "REPEATABLE READ",
        connect_args={
            "options": options,
            "connect_timeout": 5,
            "tcp_user_timeout": 10_000,
            "keepalives_idle": 5,
        },
    )
    if writes:
        lock = f"SELECT pg_advisory_xact_lock({WRITE_LOCK})"
        event.listen(engine, "begin", lambda connection: connection.exec_driver_sql(lock))
    return engine
