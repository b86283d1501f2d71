"""Trims, and what they found."""

from datetime import datetime

from fastapi import APIRouter
from pydantic import ConfigDict

from hoofwatch.api.auth import Treater
from hoofwatch.api.cow_filter import CowFilterDep
from hoofwatch.api.fields import Body, Note, PeriodDep, Reply, ServiceDep, Time
from hoofwatch.api.paging import Page, PagingDep
from hoofwatch.api.problems import found
from hoofwatch.health.answers import record_treatment, remove_treatment
from hoofwatch.health.queries import page_of_treatments
from hoofwatch.herd.treatments import Finding, Foot
from hoofwatch.store.cows import surviving
from hoofwatch.store.rows import find
from hoofwatch.store.tables.health import Treatment

router = APIRouter(tags=["treatments"])


class NewTreatment(Body):
    """One foot's finding. Send one for each foot that had any."""

    model_config = ConfigDict(
        json_schema_extra={
            "examples": [{"foot": "LH", "finding": "sole_ulcer", "note": "Block on"}]
        }
    )

    finding: Finding
    foot: Foot | None = None
    treated_at: Time | None = None
    """Now, if left out."""
    note: Note | None = None


class TreatmentReply(Reply):
    id: str
    cow_id: str
    treated_at: datetime
    foot: Foot | None
    finding: Finding
    note: str | None
    episode_id: str | None
    """The case that it treated. Null for a routine trim."""


@router.post("/cows/{cow_id}/treatments", status_code=201)
def add_treatment(
    service: ServiceDep, key: Treater, cow_id: str, body: NewTreatment
) -> TreatmentReply:
    """Takes her off the list and starts her quiet period."""
    treated_at = body.treated_at or service.clock()
    with service.database.write() as session:
        cow = found(surviving(session, cow_id), "cow")
        return TreatmentReply.model_validate(
            record_treatment(
                service, session, cow.id, treated_at, body.foot, body.finding, body.note, key.name
            )
        )


@router.get("/treatments")
def list_treatments(
    service: ServiceDep, paging: PagingDep, period: PeriodDep, cows: CowFilterDep
) -> Page[TreatmentReply]:
    """Newest first."""
    with service.database.read() as session:
        rows, next = page_of_treatments(session, paging, period, cows)
        return Page(items=[TreatmentReply.model_validate(row) for row in rows], next=next)


@router.delete("/treatments/{treatment_id}", status_code=204)
def delete_treatment(service: ServiceDep, key: Treater, treatment_id: str) -> None:
    """For one recorded by mistake. Her state becomes what it would have been without it."""
    with service.database.write() as session:
        remove_treatment(
            service, session, found(find(session, Treatment, treatment_id), "treatment"), key.name
        )
