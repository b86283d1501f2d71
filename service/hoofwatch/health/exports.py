"""Whole tables for export, read a page at a time so that memory stays flat."""

from collections.abc import Iterator
from typing import Any

from sqlalchemy import Select, SQLColumnExpression, func, select

from hoofwatch.gait.vocabulary import TRAITS
from hoofwatch.health.queries import state_at
from hoofwatch.runtime.service import Service
from hoofwatch.store.listing import Paging, Period
from hoofwatch.store.tables.cows import Cow
from hoofwatch.store.tables.health import CowHealth, Treatment
from hoofwatch.store.tables.passes import Pass
from hoofwatch.store.tables.sources import Camera

ROWS_A_CHUNK = 1000

Export = tuple[list[str], Iterator[dict[str, Any]]]  # the columns' names, and the rows


def herd(service: Service) -> Export:
    query = (
        select(Cow.number, Cow.tag, Cow.name, Cow.group, Cow.status)
        .add_columns(state_at(service.clock()).label("state"), CowHealth.mobility_score)
        .add_columns(CowHealth.lameness_probability, CowHealth.provisional)
        .add_columns(CowHealth.last_scored_at, Cow.id.label("cow_id"))
        .add_columns(Cow.born_on, Cow.left_on, Cow.lactation, Cow.calved_on)
        .outerjoin(CowHealth, CowHealth.cow_id == Cow.id)
        .where(Cow.merged_into.is_(None))
    )
    return _export(service, query, func.coalesce(Cow.number, ""), Cow.id)


def passes(service: Service, period: Period) -> Export:
    query = (
        select(Pass.observed_at, Cow.number, Cow.tag, Camera.name.label("camera"))
        .add_columns(Pass.mobility_score, Pass.lameness_probability, Pass.provisional)
        .add_columns(Pass.reason, Pass.cow_id, Pass.id.label("pass_id"))
        .add_columns(Cow.group, Pass.traits)
        .outerjoin(Cow, Cow.id == Pass.cow_id)
        .outerjoin(Camera, Camera.id == Pass.camera_id)
        .where(*period.covers(Pass.observed_at))
    )
    (*columns, _), rows = _export(service, query, Pass.observed_at, Pass.id)
    unmeasured = dict.fromkeys(TRAITS)
    return [*columns, *TRAITS], (unmeasured | row["traits"] | row for row in rows)


def treatments(service: Service, period: Period) -> Export:
    query = (
        select(Treatment.treated_at, Cow.number, Cow.tag)
        .add_columns(Treatment.foot, Treatment.finding, Treatment.note, Treatment.cow_id)
        .add_columns(Treatment.claw, Treatment.severity, Treatment.block, Treatment.bandage)
        .add_columns(Treatment.block_removed, Treatment.pain_relief, Treatment.trimmer)
        .add_columns(Treatment.purpose)
        .join(Cow, Cow.id == Treatment.cow_id)
        .where(*period.covers(Treatment.treated_at))
    )
    return _export(service, query, Treatment.treated_at, Treatment.id)


def _export(
    service: Service, query: Select[*tuple[Any, ...]], *order: SQLColumnExpression[Any]
) -> Export:
    columns = query.selected_columns.keys()

    def rows() -> Iterator[dict[str, Any]]:
        """A transaction for each page, so that a slow download holds no connection."""
        paging = Paging(limit=ROWS_A_CHUNK)
        while True:
            with service.database.read() as session:
                page, paging.cursor = paging.fetch(session, query, *order)
            yield from (dict(zip(columns, row, strict=True)) for row in page)
            if paging.cursor is None:
                return

    return columns, rows()
