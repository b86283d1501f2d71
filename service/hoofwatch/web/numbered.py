"""Numbered pages, for lists that are never much longer than the herd."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Query
from sqlalchemy import Row, Select, func, select
from sqlalchemy.orm import Session

PageNumber = Annotated[int, Query(ge=1)]


@dataclass(frozen=True)
class Numbered:
    rows: Sequence[Row[*tuple[Any, ...]]]
    total: int
    number: int
    last: int


def count_of(session: Session, query: Select[*tuple[Any, ...]]) -> int:
    counting = select(func.count()).select_from(query.order_by(None).subquery())
    return session.execute(counting).scalar_one()


def page_of(session: Session, query: Select[*tuple[Any, ...]], number: int, size: int) -> Numbered:
    """Past the end is the last page, since acting on a list can shorten it."""
    total = count_of(session, query)
    last = max(1, -(-total // size))
    number = min(number, last)
    rows = session.execute(query.offset((number - 1) * size).limit(size)).all()
    return Numbered(rows, total, number, last)
