"""The farm's name and time zone."""

from typing import Annotated

from fastapi import APIRouter
from pydantic import AfterValidator, Field

from hoofwatch.api.auth import ADMIN
from hoofwatch.api.conflicts import conflicts_as_409
from hoofwatch.api.fields import Body, Name, Reply, ServiceDep
from hoofwatch.runtime import farm

router = APIRouter(tags=["farm"])


def _is_a_zone(name: str) -> str:
    if name not in farm.zone_names():
        raise ValueError("it is not the name of a time zone, such as Europe/London")
    return name


class FarmChange(Body):
    """Fields that are left out stay as they are."""

    name: Name | None = None
    timezone: Annotated[Name, AfterValidator(_is_a_zone)] | None = Field(
        default=None, examples=["America/Chicago"]
    )
    """Null goes back to the zone of the machine that runs the service."""


class FarmReply(Reply):
    name: str | None
    timezone: str
    """Days, reports and digests follow it."""


@router.get("/farm")
def get_farm(service: ServiceDep) -> FarmReply:
    return FarmReply(**farm.describe_farm(service.settings))


@router.patch("/farm", dependencies=[ADMIN])
def change_farm(service: ServiceDep, body: FarmChange) -> FarmReply:
    """The settings `farm_name` and `timezone` win where they are given: a change is then a 409."""
    with conflicts_as_409():
        farm.change_farm(service, body.model_dump(exclude_unset=True))
    return FarmReply(**farm.describe_farm(service.settings))
