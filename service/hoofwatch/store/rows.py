"""Looking rows up by their ids."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

from sqlalchemy.orm import Session

from hoofwatch.store.tables.base import Base

_BATCH = 5000  # below either database's limit on a statement's parameters
_Row = TypeVar("_Row", bound=Base)


def in_batches(ids: Iterable[str]) -> Iterator[list[str]]:
    """For `column.in_(batch)`."""
    wanted = list(ids)
    return (wanted[start : start + _BATCH] for start in range(0, len(wanted), _BATCH))


def find(session: Session, table: type[_Row], key: object) -> _Row | None:
    """By primary key, for routes and pages, which hold no SQL."""
    return session.get(table, key)
