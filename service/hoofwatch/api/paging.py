"""Lists, paged by the last row's sort key so that every page costs the same."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Generic, TypeVar

from fastapi import Depends, Query
from pydantic import BaseModel, Field, TypeAdapter
from pydantic_core import from_json, to_json
from sqlalchemy import Select, SQLColumnExpression, literal, tuple_
from sqlalchemy.orm import Session

from hoofwatch.api.fields import Time
from hoofwatch.errors import InputError
from hoofwatch.store.tables.base import UtcTime

MAX_LIMIT = 1000

T = TypeVar("T")

_TIME = TypeAdapter[Any](Time)
_PLAIN: dict[type, TypeAdapter[Any]] = {
    int: TypeAdapter(Annotated[int, Field(gt=-(2**31), lt=2**31)]),
    float: TypeAdapter(Annotated[float, Field(allow_inf_nan=False)]),
    str: TypeAdapter(Annotated[str, Field(pattern=r"^[^\x00]*$")]),
}


class Page(BaseModel, Generic[T]):
    items: Sequence[T]
    next: str | None = Field(description="Pass it as `cursor` for the next page; null at the end.")


@dataclass
class Paging:
    cursor: Annotated[str | None, Query(max_length=4000, description="A page's `next`.")] = None
    limit: Annotated[int, Query(ge=1, le=MAX_LIMIT)] = 100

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


PagingDep = Annotated[Paging, Depends()]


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
