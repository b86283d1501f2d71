"""What the queries behind lists share: pages, a period of time, and a choice of cows."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Annotated, Any

from pydantic import AwareDatetime, Field, TypeAdapter
from pydantic_core import from_json, to_json
from sqlalchemy import (
    ColumnElement,
    Row,
    Select,
    SQLColumnExpression,
    func,
    literal,
    select,
    tuple_,
)
from sqlalchemy.orm import QueryableAttribute, Session

from hoofwatch.errors import InputError
from hoofwatch.store.cows import ids_of, present_id
from hoofwatch.store.tables.base import UtcTime
from hoofwatch.store.tables.cows import Cow

EARLIEST = datetime(1970, 1, 1, tzinfo=UTC)
LATEST = datetime(2200, 1, 1, tzinfo=UTC)

Time = Annotated[AwareDatetime, Field(ge=EARLIEST, le=LATEST)]

_TIME = TypeAdapter[Any](Time)
_PLAIN: dict[type, TypeAdapter[Any]] = {
    int: TypeAdapter(Annotated[int, Field(gt=-(2**31), lt=2**31)]),
    float: TypeAdapter(Annotated[float, Field(allow_inf_nan=False)]),
    str: TypeAdapter(Annotated[str, Field(pattern=r"^[^\x00]*$")]),
}


@dataclass
class Paging:
    """Pages by the last row's sort key, so that every page costs the same."""

    cursor: str | None = None
    limit: int = 100

    def fetch(
        self,
        session: Session,
        query: Select[*tuple[Any, ...]],
        *order: SQLColumnExpression[Any],
        descending: bool = False,
    ) -> tuple[list[Any], str | None]:
        """One page and the next one's cursor. `order` is never null, and unique as a whole.

        Rows are tuples if the query selects several things, and otherwise that one thing.
        """
        width = len(query.column_descriptions)
        key = tuple_(*order)
        if self.cursor:
            last = tuple_(*_read_cursor(self.cursor, [part.type for part in key.clauses]))
            query = query.where(key < last if descending else key > last)
        query = query.add_columns(*(part.label(None) for part in order))
        query = query.order_by(*(part.desc() if descending else part for part in order))
        rows = session.execute(query.limit(self.limit + 1)).all()
        page = rows[: self.limit]
        items = [row[0] if width == 1 else row[:width] for row in page]
        return items, cursor_after(*page[-1][width:]) if len(rows) > self.limit else None


def cursor_after(*key: object) -> str:
    return base64.urlsafe_b64encode(to_json(key)).decode().rstrip("=")


def _read_cursor(cursor: str, types: list[Any]) -> list[Any]:
    readers = [_TIME if isinstance(t, UtcTime) else _PLAIN[t.python_type] for t in types]
    try:
        values = from_json(base64.urlsafe_b64decode(cursor + "=="))
        return [
            literal(reader.validate_python(value), type)
            for value, reader, type in zip(values, readers, types, strict=True)
        ]
    except (ValueError, TypeError):
        raise InputError("cursor: not a `next` value from this list") from None


@dataclass
class Period:
    since: datetime | None = None  # inclusive
    until: datetime | None = None  # exclusive

    def covers(self, column: SQLColumnExpression[Any]) -> list[ColumnElement[bool]]:
        """Conditions for `query.where(*period.covers(column))`."""
        after = [column >= self.since] if self.since else []
        return after + ([column < self.until] if self.until else [])


@dataclass
class CowFilter:
    cow_id: str | None = None
    number: str | None = None
    tag: str | None = None

    @property
    def given(self) -> bool:
        return any((self.cow_id, self.number, self.tag))

    def covers(
        self, session: Session, column: QueryableAttribute[str | None]
    ) -> list[ColumnElement[bool]]:
        """Conditions on a column of cow ids. A cow includes those that were merged into her."""
        if not self.given:
            return []
        cow_id = self.cow_id and present_id(session, self.cow_id)
        wanted = {"id": cow_id, "number": self.number, "tag": self.tag}
        cows = select(Cow.id).filter_by(**{name: value for name, value in wanted.items() if value})
        return [
            column.in_([id for cow in session.scalars(cows).all() for id in ids_of(session, cow)])
        ]


@dataclass(frozen=True)
class Numbered:
    """One numbered page, for lists that are never much longer than the herd."""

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
