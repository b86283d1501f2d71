"""Trims, and what they found."""

from datetime import date, datetime, tzinfo
from typing import Annotated

from fastapi import APIRouter, Form, UploadFile
from pydantic import ConfigDict, Field

from hoofwatch.api.auth import Treater
from hoofwatch.api.cow_filter import CowFilterDep
from hoofwatch.api.fields import Body, Name, Note, PeriodDep, Reply, ServiceDep, Time
from hoofwatch.api.paging import Page, PagingDep
from hoofwatch.api.problems import found
from hoofwatch.dates import DateOrder
from hoofwatch.health.queries import page_of_treatments
from hoofwatch.health.trims import Visit, recheck_on, record_visit, remove_treatment
from hoofwatch.herd.treatments import Claw, Finding, Foot, FootFinding, Purpose, Severity
from hoofwatch.programme.trim_import import ImportedTrims, import_trims
from hoofwatch.store.cows import surviving
from hoofwatch.store.rows import find
from hoofwatch.store.tables.health import Treatment

router = APIRouter(tags=["treatments"])

MOST_FINDINGS = 24


class NewFinding(Body):
    finding: Finding
    foot: Foot | None = None
    claw: Claw | None = None
    severity: Severity | None = None
    block: bool = False
    bandage: bool = False
    block_removed: bool = False


class NewTreatment(NewFinding):
    """One visit: a foot's finding, and any others."""

    model_config = ConfigDict(
        json_schema_extra={"examples": [{"foot": "LH", "finding": "sole_ulcer", "block": True}]}
    )

    other_feet: list[NewFinding] = Field(default=[], max_length=MOST_FINDINGS)
    """A foot with two lesions is given twice."""
    treated_at: Time | None = None
    """Now, if left out."""
    purpose: Purpose | None = None
    """Unset, `treatment` if she has a case or anything was found. A `recheck` that finds nothing
    ends her case, unless the camera still finds her lame."""
    pain_relief: bool = False
    trimmer: Name | None = None
    note: Note | None = None
    recheck_on: date | None = None
    """Unset, it follows from what was found. A case is off the list until then, or for 14 days."""


class TreatmentReply(Reply):
    """One foot's finding. A cow's findings of one day are one visit."""

    id: str
    cow_id: str
    treated_at: datetime
    foot: Foot | None
    finding: Finding
    claw: Claw | None
    severity: Severity | None
    block: bool
    bandage: bool
    block_removed: bool
    pain_relief: bool
    trimmer: str | None
    purpose: Purpose
    note: str | None
    recheck_on: date | None = None
    episode_id: str | None
    """The case that it treated, if any."""
    correction_id: int | None
    """Undoing this takes back the whole visit, or the whole import."""


def treatment_reply(trim: Treatment, zone: tzinfo) -> TreatmentReply:
    reply = TreatmentReply.model_validate(trim)
    reply.recheck_on = recheck_on(trim, zone)
    return reply


@router.post("/cows/{cow_id}/treatments", status_code=201)
def add_treatment(
    service: ServiceDep, key: Treater, cow_id: str, body: NewTreatment
) -> TreatmentReply:
    """Takes her off the list until her recheck, unless she is very lame and nothing was found.

    The reply is the first foot's finding.
    """
    of_a_foot = set(NewFinding.model_fields)
    visit = Visit(
        body.treated_at or service.clock(),
        [FootFinding(**each.model_dump(include=of_a_foot)) for each in (body, *body.other_feet)],
        **body.model_dump(exclude={*of_a_foot, "other_feet", "treated_at"}),
    )
    with service.database.write() as session:
        cow = found(surviving(session, cow_id), "cow")
        first, *_ = record_visit(service, session, cow.id, visit, key.name)
    return treatment_reply(first, service.settings.timezone)


@router.post("/treatments/import")
def import_treatments(
    service: ServiceDep,
    key: Treater,
    file: UploadFile,
    date_order: Annotated[DateOrder | None, Form(description="For dates like 01/02/25.")] = None,
) -> ImportedTrims:
    """Past trims, from CSV, xlsx or a DairyComp events list. A repeat adds nothing."""
    return import_trims(
        service, file.file.read(), file.filename or "the list", date_order, key.name
    )


@router.get("/treatments")
def list_treatments(
    service: ServiceDep, paging: PagingDep, period: PeriodDep, cows: CowFilterDep
) -> Page[TreatmentReply]:
    """Newest first."""
    with service.database.read() as session:
        rows, next = page_of_treatments(session, paging, period, cows)
    return Page(items=[treatment_reply(row, service.settings.timezone) for row in rows], next=next)


@router.delete("/treatments/{treatment_id}", status_code=204)
def delete_treatment(service: ServiceDep, key: Treater, treatment_id: str) -> None:
    """For one recorded by mistake. Her state becomes what it would have been without it."""
    with service.database.write() as session:
        remove_treatment(
            service, session, found(find(session, Treatment, treatment_id), "treatment"), key.name
        )
