"""The list that a drafting gate polls."""

from datetime import datetime, timedelta
from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import Field

from hoofwatch.api.fields import Reply, ServiceDep
from hoofwatch.api.paging import Page
from hoofwatch.errors import InputError
from hoofwatch.health.sort_list import cases_to_sort
from hoofwatch.herd.animals import parse_tag
from hoofwatch.herd.calendar import day_start, farm_day

GOOD_FOR = timedelta(hours=1)

router = APIRouter(tags=["sort list"])


class SortEntry(Reply):
    tag: str = Field(examples=["982000001088420"])
    number: str | None = Field(examples=["214"])
    cow_id: str
    episode_id: str
    mobility_score: int
    provisional: bool


class SortList(Page[SortEntry]):
    expires_at: datetime = Field(description="After this, sort no cow until you have a new list.")
    daily_cap: int


@router.get("/sort-list")
def get_sort_list(
    service: ServiceDep,
    tag: Annotated[str | None, Query(max_length=40, description="Ask about one cow.")] = None,
) -> SortList:
    """Current cases with a tag and an undisputed identity, in order of need, on one page."""
    now, settings = service.clock(), service.settings
    try:
        tag = None if tag is None else parse_tag(tag)
    except ValueError as error:
        raise InputError(str(error)) from None
    entries = [
        SortEntry(
            tag=cow.tag,
            number=cow.number,
            cow_id=cow.id,
            episode_id=case.episode.id,
            mobility_score=case.episode.mobility_score,
            provisional=case.episode.provisional,
        )
        for cow, case in cases_to_sort(service, now)
        if cow.tag and tag in (None, cow.tag)
    ]
    midnight = day_start(farm_day(now, settings.timezone) + timedelta(days=1), settings.timezone)
    return SortList(
        items=entries,
        next=None,
        expires_at=min(now + GOOD_FOR, midnight),
        daily_cap=settings.sort_list_daily_cap,
    )
