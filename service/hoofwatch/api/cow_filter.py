"""The filters by cow that the lists of passes, alerts, treatments and scores share."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Query

from hoofwatch.api.fields import Name
from hoofwatch.store.listing import CowFilter


@dataclass
class CowQuery(CowFilter):
    cow_id: Annotated[Name | None, Query()] = None
    number: Annotated[Name | None, Query(description="Every cow that has had this number.")] = None
    tag: Annotated[Name | None, Query()] = None


CowFilterDep = Annotated[CowFilter, Depends(CowQuery)]
