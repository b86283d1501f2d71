"""The parameters and the reply that every list has."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Generic, TypeVar

from fastapi import Depends, Query
from pydantic import BaseModel, Field

from hoofwatch.store.listing import Paging

MAX_LIMIT = 1000

T = TypeVar("T")


class Page(BaseModel, Generic[T]):
    items: Sequence[T]
    next: str | None = Field(description="Pass it as `cursor` for the next page; null at the end.")


@dataclass
class PagingQuery(Paging):
    cursor: Annotated[str | None, Query(max_length=4000, description="A page's `next`.")] = None
    limit: Annotated[int, Query(ge=1, le=MAX_LIMIT)] = 100


PagingDep = Annotated[Paging, Depends(PagingQuery)]


PageNumber = Annotated[int, Query(ge=1)]
