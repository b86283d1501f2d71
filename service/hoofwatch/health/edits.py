"""Changes to stored rows, made so that they can be listed under Changes and taken back."""

from collections.abc import Iterable
from datetime import UTC, date, datetime
from typing import Any, Literal

from pydantic_core import to_jsonable_python
from sqlalchemy import Date
from sqlalchemy.orm import Session

from hoofwatch.health.cases import pairing_of
from hoofwatch.runtime.service import Service
from hoofwatch.store.cows import HerdConflictError, present_id
from hoofwatch.store.tables.audit import Correction
from hoofwatch.store.tables.base import Base, UtcTime

Kind = Literal[
    "name",
    "reassign",
    "merge",
    "split",
    "details",
    "acknowledge",
    "dismiss",
    "reopen",
    "trim",
    "remove_trim",
    "import_trims",
    "flag",
    "remove_flag",
    "score",
    "remove_score",
    "void_report",
]
FORMAT = 2  # of `Correction.before`


class RowEdit:
    """Adds, changes and removes rows of any table with an `id`, remembering how each was."""

    def __init__(self, service: Service, session: Session, by: str) -> None:
        self.service, self.session, self.by = service, session, by
        self.before: dict[str, Any] = {"format": FORMAT, "rows": [], "passes": {}, "flanks": {}}
        self.correction: Correction | None = None

    def add(self, *rows: Base) -> None:
        self.session.add_all(rows)
        self.session.flush()
        for row in rows:
            self._note(row, None, {})  # taking it back needs only its id

    def remove(self, row: Base) -> None:
        self._note(row, _values(row, row.__table__.columns.keys()), None)
        self.session.delete(row)

    def change(self, row: Base, **fields: Any) -> None:
        was = _values(row, fields)
        for name, value in fields.items():
            setattr(row, name, value)
        self._note(row, was, _values(row, fields))

    def _note(self, row: Base, was: dict[str, Any] | None, now: dict[str, Any] | None) -> None:
        key = _values(row, ["id"])
        self.before["rows"].append({"table": row.__tablename__, **key, "was": was, "now": now})

    def record(
        self, kind: Kind, from_cow_id: str | None, to_cow_id: str | None, detail: str | None = None
    ) -> Correction:
        """Store all that it has done. Recording it again brings the same correction up to date."""
        self.correction = correction = self.correction or Correction(
            kind=kind,
            made_at=self.service.clock(),
            made_by=self.by,
            from_cow_id=from_cow_id,
            to_cow_id=to_cow_id,
            detail=detail,
        )
        cow_ids = [id for id in (from_cow_id, to_cow_id) if id]
        cow_ids += [present_id(self.session, id) for id in cow_ids]  # merged cows' cases move
        self.before.setdefault("episodes", pairing_of(self.session, cow_ids))
        correction.pass_count = len(self.before["passes"])
        correction.before = to_jsonable_python(self.before)
        self.session.add(correction)
        self.session.flush()
        return correction


def restore_rows(session: Session, before: dict[str, Any]) -> list[Base]:
    """Take back a `RowEdit`, and return its rows. A field that has changed since is left alone."""
    tables = {mapper.class_.__tablename__: mapper.class_ for mapper in Base.registry.mappers}
    first_format = [
        {"table": "cows", "id": id, "was": was, "now": {}}
        for id, was in before.get("cows", {}).items()
    ]
    rows = []
    for noted in reversed(before.get("rows", first_format)):
        table, was, now = tables[noted["table"]], noted["was"], noted["now"]
        row: Any = session.get(table, noted["id"])
        if (row is None) != (now is None):
            raise HerdConflictError("That has already been taken back in another way.")
        if was is None:
            session.delete(row)
        else:
            row = row or table()
            present = _values(row, was)
            for name, value in was.items():
                # Whether she is merged is only ever changed together with her status.
                if not now or "merged_into" in was or present[name] == now[name]:
                    setattr(row, name, _parsed(table, name, value))
            session.add(row)
        rows.append(row)
    return rows


def _values(row: Base, names: Iterable[str]) -> dict[str, Any]:
    return {name: to_jsonable_python(_in_utc(getattr(row, name))) for name in names}


def _in_utc(value: Any) -> Any:
    return value.astimezone(UTC) if isinstance(value, datetime) else value


def _parsed(table: type[Base], name: str, value: Any) -> Any:
    type = table.__table__.columns[name].type
    if value and isinstance(type, UtcTime | Date):
        return (date if isinstance(type, Date) else datetime).fromisoformat(value)
    return value
