"""Looking up one row, for routes and pages, which hold no SQL."""

from typing import TypeVar

from sqlalchemy.orm import Session

from hoofwatch.store.tables.base import Base

_Row = TypeVar("_Row", bound=Base)


def find(session: Session, table: type[_Row], key: object) -> _Row | None:
    """By primary key."""
    return session.get(table, key)
