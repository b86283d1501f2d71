"""Copies a whole database to and from a SQLite file, whichever engine the farm uses."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Connection
from sqlalchemy.exc import DatabaseError

from hoofwatch.errors import InputError
from hoofwatch.store.schema import migrate, revision_of
from hoofwatch.store.tables.base import Base

BATCH_ROWS = 1000


class DamageError(InputError):
    """A SQLite file that fails its own check."""


def _engine(path: Path) -> sa.Engine:
    return sa.create_engine(sa.URL.create("sqlite", database=str(path)), poolclass=sa.NullPool)


@contextmanager
def sqlite_file(path: Path, revision: str = "head") -> Iterator[Connection]:
    """A connection to the file, brought to a schema, which is usually this release's."""
    with _engine(path).begin() as connection:
        migrate(connection, revision)
        yield connection


def size_in_bytes(connection: Connection) -> int:
    if connection.dialect.name == "sqlite":
        query = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
    else:
        query = "SELECT pg_database_size(current_database())"
    return int(connection.exec_driver_sql(query).scalar_one())


def damage_in(connection: Connection) -> str | None:
    """What is wrong with a SQLite file, on reading all of it. PostgreSQL is not examined."""
    if connection.dialect.name != "sqlite":
        return None
    try:
        verdict = str(connection.exec_driver_sql("PRAGMA integrity_check(1)").scalar())
    except DatabaseError as error:
        return str(error.orig)
    return None if verdict == "ok" else verdict.splitlines()[-1]


def require_whole(path: Path) -> None:
    with _engine(path).connect() as connection:
        if damage := damage_in(connection):
            raise DamageError(f"the database is damaged ({damage})")


def dump(source: Connection, path: Path) -> None:
    """Writes the source's snapshot to a new SQLite file, in the schema that it has."""
    if isinstance(driver := source.connection.driver_connection, sqlite3.Connection):
        with closing(sqlite3.connect(path)) as copy:
            driver.backup(copy)
    else:
        with sqlite_file(path, str(revision_of(source))) as target:
            _copy_rows(source, target)


def load(path: Path, target: Connection) -> None:
    """Replaces every row of the target, in its transaction."""
    for table in reversed(Base.metadata.sorted_tables):
        target.execute(table.delete())
    with sqlite_file(path) as source, _references_deferred(target):
        _copy_rows(source, target)
    if target.dialect.name == "postgresql":
        _continue_numbering(target)


def _copy_rows(source: Connection, target: Connection) -> None:
    """JSON goes across as text, which is quicker and keeps NULL apart from `null`."""
    stored, names = sa.MetaData(), set(sa.inspect(target).get_table_names()) - {"alembic_version"}
    stored.reflect(source, only=lambda name, _: name in names)
    for table in stored.sorted_tables:
        read: list[Any] = []
        written: list[Any] = []
        for column in table.columns:
            is_json = isinstance(column.type, sa.JSON)
            read.append(sa.cast(column, sa.Text).label(column.name) if is_json else column)
            written.append(sa.column(column.name, None if is_json else column.type.as_generic()))
        insert = sa.table(table.name, *written).insert()
        rows = source.execute(sa.select(*read).execution_options(yield_per=BATCH_ROWS))
        for batch in rows.mappings().partitions():
            target.execute(insert, [dict(row) for row in batch])


@contextmanager
def _references_deferred(connection: Connection) -> Iterator[None]:
    """A row may refer to a later row of its own table, as a merged cow does."""
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql("PRAGMA defer_foreign_keys=ON")
        yield
        return
    alterations = [
        f'ALTER TABLE "{table.name}" ALTER CONSTRAINT "{reference.name}"'
        for table in Base.metadata.sorted_tables
        for reference in table.foreign_key_constraints
        if reference.referred_table is table
    ]
    for alteration in alterations:
        connection.exec_driver_sql(f"{alteration} DEFERRABLE INITIALLY DEFERRED")
    yield
    connection.exec_driver_sql("SET CONSTRAINTS ALL IMMEDIATE")
    for alteration in alterations:
        connection.exec_driver_sql(f"{alteration} NOT DEFERRABLE")


def _continue_numbering(connection: Connection) -> None:
    for table in Base.metadata.sorted_tables:
        if (column := table.autoincrement_column) is not None:
            sequence = sa.func.pg_get_serial_sequence(table.name, column.name)
            connection.execute(sa.select(sa.func.setval(sequence, sa.func.max(column))))
