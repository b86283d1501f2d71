"""Imports a herd list: all of it, or nothing."""

from collections.abc import Mapping
from dataclasses import replace

from sqlalchemy import func, insert, select, update
from sqlalchemy.orm import Session

from hoofwatch.cows.corrections import merge_cows
from hoofwatch.cows.edits import Edit
from hoofwatch.cows.herd import set_details
from hoofwatch.cows.herd_list import HerdList, read_herd_list
from hoofwatch.cows.herd_plan import Known, Plan, plan_import
from hoofwatch.cows.list_choices import remember, with_remembered
from hoofwatch.cows.list_report import MOST_LISTED, ImportReport, StatusWord, as_remarks, columns_of
from hoofwatch.cows.list_rows import DETAILS, Remark
from hoofwatch.dates import DateOrder
from hoofwatch.errors import InputError
from hoofwatch.health.updates import catch_up
from hoofwatch.herd.animals import GONE
from hoofwatch.herd.calendar import farm_day
from hoofwatch.herd.status_words import Meaning
from hoofwatch.runtime.service import Service
from hoofwatch.spreadsheet.headings import Chosen
from hoofwatch.spreadsheet.tables import Header, MissingColumnError
from hoofwatch.store.tables.cows import Cow
from hoofwatch.store.tables.passes import Pass

COLUMNS, WORDS = "herd columns", "status words"  # what is remembered
MOST_AWAITED = 200  # changed cows whose health the reply waits for; past it, a job catches up

_HERD_VERSION = select(func.count(Cow.id), func.max(Cow.changed_at))


def import_herd(
    service: Service,
    data: bytes,
    name: str,
    by: str,
    preview: bool = False,
    order: DateOrder | None = None,
    columns: Chosen | None = None,
    words: Mapping[str, Meaning] | None = None,
) -> ImportReport:
    """Faults in rows are in the report. A file that cannot be read at all raises InputError.

    `columns` and `words` say what headings and status words mean. An import remembers them.
    """
    today = farm_day(service.clock(), service.settings.timezone)
    given: dict[str, Chosen] = {COLUMNS: columns or {}, WORDS: words or {}}
    with service.database.read() as session:
        choices = [with_remembered(session, *choice) for choice in given.items()]
        version, herd = session.execute(_HERD_VERSION).one(), _known_cows(service, session)
    try:
        listed = read_herd_list(data, name, today, order, *choices)
    except MissingColumnError as error:
        if not (preview and error.top):
            raise
        return _without_numbers(error)
    if not (listed.animals or listed.errors):
        raise InputError(f"{name}: there are no cows under the header")
    plan = plan_import(listed.animals, herd, today)
    if preview or listed.errors or plan.errors:
        return _report(listed, plan, herd)
    with service.database.write() as session:
        if session.execute(_HERD_VERSION).one() != version:  # it changed while the list was read
            plan = plan_import(listed.animals, herd := _known_cows(service, session), today)
        if not plan.errors:
            _apply(service, session, plan, by)
            for choice in given.items():
                remember(session, *choice)
    if sum(bool(change.cow_id) for change in plan.changes) <= MOST_AWAITED:
        catch_up(service)
    return replace(_report(listed, plan, herd), applied=not plan.errors)


def _report(listed: HerdList, plan: Plan, herd: list[Known]) -> ImportReport:
    present = {cow.id for cow in herd if not cow.gone}
    gone = [change for change in plan.changes if change.details.get("status") in GONE]
    new = [change for change in plan.changes if change.cow_id is None]
    return ImportReport(
        columns=listed.table.headings,
        headings=columns_of(listed.table.headers, listed.table.rows),
        status_words=[StatusWord(*word) for word in listed.words[:MOST_LISTED]],
        added=len(new),
        updated=len(plan.changes) - len(new),
        unchanged=plan.unchanged,
        joining=[change.number for change in new if change.details.get("status") not in GONE],
        leaving=[change.number for change in gone if change.cow_id in present],
        changes=plan.changes,
        errors=sorted(listed.errors + plan.errors, key=lambda error: (error.sheet, error.line)),
        notes=(plan.notes + listed.notes)[:MOST_LISTED],
        skipped=as_remarks(listed.table.skipped),
    )


def _without_numbers(error: MissingColumnError) -> ImportReport:
    """The columns of a list that has no known heading for the number, so that one can be chosen."""
    first, *below = error.top
    header = Header([cell or f"Column {at}" for at, cell in enumerate(first.texts, start=1)], {})
    message = "no column is known to hold the cows' numbers; say which does"
    return ImportReport(
        headings=columns_of([header], [replace(row, header=header) for row in below]),
        errors=[Remark(first.line, message, first.sheet)],
    )


def _known_cows(service: Service, session: Session) -> list[Known]:
    last_seen = select(func.max(Pass.observed_at)).where(Pass.cow_id == Cow.id, Pass.moves_state)
    details = (getattr(Cow, name) for name in DETAILS)
    query = select(Cow.created_at, last_seen.scalar_subquery(), Cow.id, Cow.listed, *details)
    zone = service.settings.timezone
    return [
        Known(farm_day(added, zone), farm_day(seen, zone) if seen else None, *row)
        for added, seen, *row in session.execute(query.where(Cow.merged_into.is_(None)))
    ]


def _apply(service: Service, session: Session, plan: Plan, by: str) -> None:
    updates = [change for change in plan.changes if change.cow_id]
    cows = {cow.id: cow for cow in session.scalars(select(Cow))} if updates else {}
    edit = Edit(service, session, by)
    for change in updates:
        set_details(service, session, cows[str(change.cow_id)], change.details, edit)
    if updates:
        edit.record("details", None, None, "herd list")
    blank = dict.fromkeys(DETAILS) | {"status": "milking", "created_at": service.clock()}
    additions = [
        blank | change.details | {"listed": change.details.get("status") not in GONE}
        for change in plan.changes
        if change.cow_id is None
    ]
    if additions:
        session.execute(insert(Cow).execution_options(render_nulls=True), additions)
    if plan.listed:
        session.execute(update(Cow), [{"id": id, "listed": is_} for id, is_ in plan.listed.items()])
    for change in updates:
        if change.absorbs:
            merge_cows(service, session, cows[change.absorbs], cows[str(change.cow_id)], by)
