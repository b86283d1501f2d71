"""The ICAR Animal Data Exchange routes that herd management software polls."""

from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Query, Request

from hoofwatch.api import icar
from hoofwatch.api.fields import ServiceDep, Time
from hoofwatch.api.paging import PagingDep
from hoofwatch.cows.listing import page_of_alerted, page_of_animals
from hoofwatch.store.listing import Paging, Period

ANY_LOCATION = "hoofwatch.farm/1"
AT_LOCATION = "/locations/{location_scheme}/{location_id}"

router = APIRouter(tags=["ICAR"])


def _location(service: ServiceDep, location_scheme: str, location_id: str) -> icar.Identifier:
    if service.settings.icar_location not in (None, f"{location_scheme}/{location_id}"):
        raise HTTPException(404, "There is no such location.")
    return icar.Identifier(scheme=location_scheme, id=location_id)


def _changed(
    since: Annotated[Time | None, Query(alias="meta-modified-from")] = None,
    until: Annotated[Time | None, Query(alias="meta-modified-to")] = None,
) -> Period:
    return Period(since, until)


ChangedDep = Annotated[Period, Depends(_changed)]
LocationDep = Annotated[icar.Identifier, Depends(_location)]


@router.get("/locations", response_model_exclude_none=True)
def list_icar_locations(service: ServiceDep) -> icar.Collection[icar.Location]:
    """This farm."""
    settings = service.settings
    scheme, id = (settings.icar_location or ANY_LOCATION).split("/")
    farm = icar.Location(
        identifier=icar.Identifier(scheme=scheme, id=id),
        name=settings.farm_name,
        time_zone_id=settings.timezone.key,
    )
    return icar.Collection(view=icar.View(), member=[farm])


@router.get(f"{AT_LOCATION}/animals", response_model_exclude_none=True)
def list_icar_animals(
    request: Request,
    service: ServiceDep,
    location: LocationDep,
    paging: PagingDep,
    changed: ChangedDep,
) -> icar.Collection[icar.Animal]:
    """Every cow, past and present. Follow `view.next` for the rest."""
    with service.database.read() as session:
        cows, next = page_of_animals(session, paging, changed)
    animals = [icar.animal(cow, location) for cow in cows]
    return icar.Collection(view=_view(request, paging, next), member=animals)


@router.get(f"{AT_LOCATION}/attention-events", response_model_exclude_none=True)
def list_icar_attention_events(
    request: Request,
    service: ServiceDep,
    location: LocationDep,
    paging: PagingDep,
    changed: ChangedDep,
    date_from: Annotated[Time | None, Query(alias="date-from")] = None,
    date_to: Annotated[Time | None, Query(alias="date-to")] = None,
) -> icar.Collection[icar.AttentionEvent]:
    """Lameness alerts, newest first. One that was withdrawn has `meta.isDeleted`."""
    with service.database.read() as session:
        rows, next = page_of_alerted(session, paging, Period(date_from, date_to), changed)
    events = [icar.attention_event(episode, cow, location) for episode, cow in rows]
    return icar.Collection(view=_view(request, paging, next), member=events)


def _view(request: Request, paging: Paging, cursor: str | None) -> icar.View:
    next = cursor and str(request.url.include_query_params(cursor=cursor))
    return icar.View(page_size=paging.limit, next=next)
