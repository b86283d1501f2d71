"""Parameter types that routes share."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Annotated, Any

from fastapi import Depends, Query, Request
from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, StringConstraints
from sqlalchemy import ColumnElement
from sqlalchemy.orm import QueryableAttribute

from hoofwatch.workers.service import Service

EARLIEST = datetime(1970, 1, 1, tzinfo=UTC)
LATEST = datetime(2200, 1, 1, tzinfo=UTC)

Time = Annotated[AwareDatetime, Field(ge=EARLIEST, le=LATEST)]
Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
Note = Annotated[str, StringConstraints(max_length=4000)]


class Body(BaseModel):
    """A request body. A misspelt field is refused, not ignored."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True)


class Reply(BaseModel):
    """A reply, which `model_validate` can read off a table's row."""

    model_config = ConfigDict(from_attributes=True, use_attribute_docstrings=True)


def service_of(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


async def _service(request: Request) -> Service:
    return service_of(request)


ServiceDep = Annotated[Service, Depends(_service)]


@dataclass
class Period:
    since: Annotated[Time | None, Query(description="From this time, inclusive.")] = None
    until: Annotated[Time | None, Query(description="Up to this time, exclusive.")] = None

    def covers(self, column: QueryableAttribute[Any]) -> list[ColumnElement[bool]]:
        """Conditions for `query.where(*period.covers(column))`."""
        after = [column >= self.since] if self.since else []
        return after + ([column < self.until] if self.until else [])


PeriodDep = Annotated[Period, Depends()]
