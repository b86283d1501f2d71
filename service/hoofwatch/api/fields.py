"""Parameter types that routes share."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Query, Request
from pydantic import BaseModel, ConfigDict, StringConstraints

from hoofwatch.runtime.service import Service
from hoofwatch.store.listing import Period
from hoofwatch.store.listing import Time as Time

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
class PeriodQuery(Period):
    since: Annotated[Time | None, Query(description="From this time, inclusive.")] = None
    until: Annotated[Time | None, Query(description="Up to this time, exclusive.")] = None


PeriodDep = Annotated[Period, Depends(PeriodQuery)]
