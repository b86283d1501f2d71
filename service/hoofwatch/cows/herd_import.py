"""Imports a herd list: all of it, or nothing."""

from dataclasses import dataclass

from sqlalchemy import func, insert, select
from sqlalchemy.orm import Session

from hoofwatch.cows.corrections import merge_cows
from hoofwatch.cows.herd import set_details
from hoofwatch.cows.herd_list import HerdList, RowError, read_herd_list
from hoofwatch.cows.herd_plan import DETAILS, Change, Known, plan_import
from hoofwatch.dates import DateOrder
from hoofwatch.errors import InputError
from hoofwatch.herd.calendar import farm_day
from hoofwatch.runtime.service import Service
from hoofwatch.store.tables.cows import Cow
from hoofwatch.store.tables.passes import Pass


@dataclass(frozen=True)
class ImportReport:
    applied: bool  # false for a preview, and whenever there are errors
    columns: dict[str, str]  # each field that was read, and its heading in the file
    added: int
    updated: int
    unchanged: int
    changes: list[Change]
    errors: list[RowError]


def import_herd(
    service: Service,
    data: bytes,
    name: str,
    by: str,
    preview: bool = False,
    order: DateOrder | None = None,
) -> ImportReport:
    """Faults in rows are in the report. A file that cannot be read at all raises InputError."""
    listed = read_herd_list(data, name, order)
    if not (listed.animals or listed.errors):
        raise InputError(f"{name}: there are no cows under the header")
    with service.database.read() if preview else service.database.write() as session:
        return _import(service, session, listed, by, preview)


def _import(
    service: Service, session: Session, listed: HerdList, by: str, preview: bool
) -> ImportReport:
    plan = plan_import(listed.animals, _known_cows(service, session))
    errors = sorted(listed.errors + plan.errors, key=lambda error: error.line)
    applied = not (preview or errors)
    if applied:
        _apply(service, session, plan.changes, by)
    added = sum(change.cow_id is None for change in plan.changes)
    updated = len(plan.changes) - added
    return ImportReport(
        applied, listed.headings, added, updated, plan.unchanged, plan.changes, errors
    )


def _known_cows(service: Service, session: Session) -> list[Known]:
    last_seen = select(func.max(Pass.observed_at)).where(Pass.cow_id == Cow.id, Pass.moves_state)
    details = (getattr(Cow, name) for name in DETAILS)
    query = select(Cow.created_at, last_seen.scalar_subquery(), Cow.id, *details)
    zone = service.settings.timezone
    return [
        Known(farm_day(added, zone), farm_day(seen, zone) if seen else None, *row)
        for added, seen, *row in session.execute(query.where(Cow.merged_into.is_(None)))
    ]


def _apply(service: Service, session: Session, changes: list[Change], by: str) -> None:
    updates = [change for change in changes if change.cow_id]
    cows = {cow.id: cow for cow in session.scalars(select(Cow))} if updates else {}
    for change in updates:
        set_details(service, session, cows[str(change.cow_id)], change.details)
    blank = dict.fromkeys(DETAILS) | {"status": "milking", "created_at": service.clock()}
    if additions := [blank | change.details for change in changes if change.cow_id is None]:
        session.execute(insert(Cow).execution_options(render_nulls=True), additions)
    for change in updates:
        if change.absorbs:
            merge_cows(service, session, cows[change.absorbs], cows[str(change.cow_id)], by)
