"""Whole tables as CSV, in flat memory."""

from collections.abc import Iterator
from typing import Any

from fastapi import APIRouter
from sqlalchemy import Select, SQLColumnExpression, func, select

from hoofwatch.api.csv_reply import ROWS_A_CHUNK, CsvReply, Row, csv_reply
from hoofwatch.api.fields import PeriodDep, ServiceDep
from hoofwatch.health.queries import state_at
from hoofwatch.runtime.service import Service
from hoofwatch.store.listing import Paging
from hoofwatch.store.tables.cows import Cow
from hoofwatch.store.tables.health import CowHealth, Treatment
from hoofwatch.store.tables.passes import Pass
from hoofwatch.store.tables.sources import Camera

router = APIRouter(prefix="/exports", tags=["reports"], default_response_class=CsvReply)

Query = Select[*tuple[Any, ...]]


@router.get("/herd.csv", status_code=200)
def export_herd(service: ServiceDep) -> CsvReply:
    """Every cow, past and present, with her state."""
    query = (
        select(Cow.number, Cow.tag, Cow.name, Cow.group, Cow.status)
        .add_columns(state_at(service.clock()).label("state"), CowHealth.mobility_score)
        .add_columns(CowHealth.lameness_probability, CowHealth.provisional)
        .add_columns(CowHealth.last_scored_at, Cow.id.label("cow_id"))
        .outerjoin(CowHealth, CowHealth.cow_id == Cow.id)
        .where(Cow.merged_into.is_(None))
    )
    return _export(service, "herd", query, func.coalesce(Cow.number, ""), Cow.id)


@router.get("/passes.csv", status_code=200)
def export_passes(service: ServiceDep, period: PeriodDep) -> CsvReply:
    """Oldest first."""
    query = (
        select(Pass.observed_at, Cow.number, Cow.tag, Camera.name.label("camera"))
        .add_columns(Pass.mobility_score, Pass.lameness_probability, Pass.provisional)
        .add_columns(Pass.reason, Pass.cow_id, Pass.id.label("pass_id"))
        .outerjoin(Cow, Cow.id == Pass.cow_id)
        .outerjoin(Camera, Camera.id == Pass.camera_id)
        .where(*period.covers(Pass.observed_at))
    )
    return _export(service, "passes", query, Pass.observed_at, Pass.id)


@router.get("/treatments.csv", status_code=200)
def export_treatments(service: ServiceDep, period: PeriodDep) -> CsvReply:
    """Oldest first."""
    query = (
        select(Treatment.treated_at, Cow.number, Cow.tag)
        .add_columns(Treatment.foot, Treatment.finding, Treatment.note, Treatment.cow_id)
        .join(Cow, Cow.id == Treatment.cow_id)
        .where(*period.covers(Treatment.treated_at))
    )
    return _export(service, "treatments", query, Treatment.treated_at, Treatment.id)


def _export(
    service: Service, name: str, query: Query, *order: SQLColumnExpression[Any]
) -> CsvReply:
    columns = query.selected_columns.keys()

    def rows() -> Iterator[Row]:
        """A transaction for each page, so that a slow download holds no connection."""
        paging = Paging(limit=ROWS_A_CHUNK)
        while True:
            with service.database.read() as session:
                page, paging.cursor = paging.fetch(session, query, *order)
            yield from (dict(zip(columns, row, strict=True)) for row in page)
            if paging.cursor is None:
                return

    return csv_reply(name, columns, rows(), service.settings.timezone)
