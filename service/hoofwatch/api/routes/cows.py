"""The herd, and herd lists."""

from dataclasses import dataclass
from datetime import date, datetime
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Form, Query, Request, UploadFile
from fastapi.responses import JSONResponse, RedirectResponse
from pydantic import Field, Json

from hoofwatch.api.auth import TREAT, Treater
from hoofwatch.api.conflicts import changing_herd
from hoofwatch.api.cow_filter import CowFilterDep
from hoofwatch.api.fields import Body, Name, PeriodDep, Reply, ServiceDep
from hoofwatch.api.paging import Page, PagingDep
from hoofwatch.api.problems import MEDIA_TYPE, ProblemDocument, found
from hoofwatch.cows import herd
from hoofwatch.cows.herd_import import import_herd
from hoofwatch.cows.list_columns import ListField
from hoofwatch.cows.list_report import ImportReport
from hoofwatch.cows.list_rows import Remark
from hoofwatch.cows.listing import CowChoice, Described, describe, page_of_cows
from hoofwatch.dates import DateOrder
from hoofwatch.errors import InputError
from hoofwatch.herd.animals import MAX_LACTATION, Status, check_dates
from hoofwatch.herd.calendar import farm_day
from hoofwatch.herd.rules import State
from hoofwatch.herd.status_words import Meaning
from hoofwatch.runtime.service import Service
from hoofwatch.store.cows import surviving
from hoofwatch.store.rows import find
from hoofwatch.store.tables.cows import Cow

ERRORS_IN_DETAIL = 5
MAX_ERRORS = 1000

router = APIRouter(tags=["cows"])

Tag = Annotated[Name, Field(description="Electronic: 15 digits.", examples=["982000001088420"])]


class Details(Body):
    name: Name | None = None
    tag: Tag | None = None
    group: Name | None = None
    status: Status = "milking"
    born_on: date | None = None
    lactation: Annotated[int | None, Field(ge=0, le=MAX_LACTATION)] = None
    """How many times she has calved."""
    calved_on: date | None = None
    """When she last calved."""


class NewCow(Details):
    number: Name


class CowChange(Details):
    """Fields that are left out stay as they are."""

    number: Name | None = None
    """An unnamed cow that is given the number of a cow in the herd is merged into her."""


class CowReply(Reply):
    id: str
    number: str | None
    """Null for a cow that is known only by her coat or her tag."""
    name: str | None
    tag: str | None
    group: str | None
    status: Status
    born_on: date | None
    left_on: date | None
    lactation: int | None
    calved_on: date | None
    created_at: datetime
    state: State = "unknown"
    mobility_score: int | None = None
    """As of her latest scored pass."""


@dataclass
class ChoiceQuery(CowChoice):
    status: Annotated[
        Status | Literal["present", "all"],
        Query(description="`present` is milking, dry or youngstock."),
    ] = "present"
    named: Annotated[bool | None, Query(description="Whether she has a number.")] = None
    group: Name | None = None
    state: State | None = None
    mobility_score: Annotated[int | None, Query(ge=0, le=3)] = None
    min_mobility_score: Annotated[int | None, Query(ge=0, le=3)] = None
    lactation: Annotated[int | None, Query(ge=0, le=MAX_LACTATION)] = None
    q: Annotated[Name | None, Query(description="Part of her number or name, in any case.")] = None
    like: Annotated[
        Name | None, Query(description="Her number, but for leading zeros, case or spacing.")
    ] = None


class RefusedList(ProblemDocument):
    errors: list[Remark]


@router.post("/cows", status_code=201, dependencies=[TREAT])
def add_cow(service: ServiceDep, body: NewCow) -> CowReply:
    _check_dates(service, body.born_on, body.calved_on)
    with changing_herd(service) as session:
        cow = herd.add_cow(service, session, **body.model_dump())
        return _reply(describe(session, service.clock(), cow))


@router.get("/cows")
def list_cows(
    service: ServiceDep,
    paging: PagingDep,
    added: PeriodDep,
    cows: CowFilterDep,
    choice: Annotated[CowChoice, Depends(ChoiceQuery)],
) -> Page[CowReply]:
    """By number, unnamed cows first. `since` and `until` are about when she was added."""
    with service.database.read() as session:
        rows, next = page_of_cows(session, service.clock(), paging, added, cows, choice)
        return Page(items=list(map(_reply, rows)), next=next)


@router.post("/cows/import", response_model=ImportReport)
def import_herd_list(
    service: ServiceDep,
    key: Treater,
    file: UploadFile,
    preview: Annotated[bool, Form(description="Report the changes and make none.")] = False,
    preview_in_query: Annotated[bool, Query(alias="preview", description="The same.")] = False,
    date_order: Annotated[DateOrder | None, Form(description="For dates like 01/02/25.")] = None,
    columns: Annotated[
        Json[dict[str, ListField | None]] | None,
        Form(description="JSON: a field for each heading, or null to ignore it. It is remembered."),
    ] = None,
    statuses: Annotated[
        Json[dict[str, Meaning]] | None,
        Form(description="JSON: a meaning for each status word. It is remembered."),
    ] = None,
) -> Any:
    """A CSV or xlsx herd list. If a row is at fault nothing is stored, and `errors` says why."""
    name, preview = file.filename or "the list", preview or preview_in_query
    report = import_herd(
        service, file.file.read(), name, key.name, preview, date_order, columns, statuses
    )
    if preview or report.applied:
        return report
    first = "; ".join(f"{e.place}: {e.message}" for e in report.errors[:ERRORS_IN_DETAIL])
    refusal = RefusedList(
        title="Unprocessable Entity",
        status=422,
        detail=f"{name}: nothing was imported; faults: {len(report.errors)}; {first}",
        errors=report.errors[:MAX_ERRORS],
    )
    return JSONResponse(refusal.model_dump(), refusal.status, media_type=MEDIA_TYPE)


@router.get(
    "/cows/{cow_id}",
    response_model=CowReply,
    responses={307: {"description": "She was merged into the cow at `Location`."}},
)
def get_cow(service: ServiceDep, request: Request, cow_id: str) -> CowReply | RedirectResponse:
    with service.database.read() as session:
        cow = found(surviving(session, cow_id), "cow")
        if cow.id != cow_id:
            return RedirectResponse(request.url_for("get_cow", cow_id=cow.id).path)
        return _reply(describe(session, service.clock(), cow))


@router.patch("/cows/{cow_id}")
def change_cow(service: ServiceDep, key: Treater, cow_id: str, body: CowChange) -> CowReply:
    """Names her, changes her details, dries her off or records that she has left."""
    with changing_herd(service) as session:
        cow = found(find(session, Cow, cow_id), "cow")
        changes = body.model_dump(exclude_unset=True)
        _check_dates(service, body.born_on, body.calved_on)
        cow = herd.update_cow(service, session, cow, changes, key.name)
        return _reply(describe(session, service.clock(), cow))


def _check_dates(service: Service, born_on: date | None, calved_on: date | None) -> None:
    try:
        check_dates(born_on, calved_on, farm_day(service.clock(), service.settings.timezone))
    except ValueError as error:
        raise InputError(str(error)) from None


def _reply(described: Described) -> CowReply:
    cow, state, score = described
    return CowReply.model_validate(cow).model_copy(update={"state": state, "mobility_score": score})
