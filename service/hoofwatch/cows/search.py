"""Finding and ordering cows for the herd's page."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import Field
from sqlalchemy import ColumnElement, SQLColumnExpression, case, func, select
from sqlalchemy.orm import Session

from hoofwatch.cows.listing import search_condition
from hoofwatch.health.queries import state_at
from hoofwatch.herd.rules import State
from hoofwatch.store.cows import IS_PRESENT
from hoofwatch.store.listing import Numbered, count_of, page_of
from hoofwatch.store.tables.cows import Cow
from hoofwatch.store.tables.health import CowHealth

BY_CONCERN = (
    "new_case",
    "chronic",
    "recovering",
    "watch",
    "sound",
    "stale",
    "not_in_milk",
    "unknown",
)

_COWS = select(Cow).outerjoin(CowHealth, CowHealth.cow_id == Cow.id)


@dataclass
class Search:
    q: Annotated[str, Field(max_length=200)] = ""
    state: State | Literal["", "dry", "youngstock", "gone"] = ""
    group: Annotated[str, Field(max_length=200)] = ""
    sort: Literal["state", "number", "score", "seen", "group"] = "state"
    page: Annotated[int, Field(ge=1)] = 1

    def fetch(self, session: Session, now: datetime, size: int) -> Numbered:
        """Each row is a cow, her health if she has been scored, and her state."""
        chosen = _COWS.where(*self._conditions(session, now)).add_columns(CowHealth, state_at(now))
        return page_of(session, chosen.order_by(*self._order(now)), self.page, size)

    def count_gone(self, session: Session, now: datetime) -> int:
        """How many cows that have left match the text, which a search of the herd leaves out."""
        gone = Search(self.q, "gone")
        return gone.fetch(session, now, 1).total if self.q.strip() and self.state != "gone" else 0

    def _conditions(self, session: Session, now: datetime) -> Iterable[ColumnElement[bool]]:
        yield ~IS_PRESENT & Cow.merged_into.is_(None) if self.state == "gone" else IS_PRESENT
        if self.state in BY_CONCERN:
            yield state_at(now) == self.state
        elif self.state in ("dry", "youngstock"):
            yield Cow.status == self.state
        if self.group:
            yield Cow.group == self.group
        if self.q.strip():
            yield search_condition(session, self.q)

    def _order(self, now: datetime) -> list[SQLColumnExpression[Any]]:
        worst_first = CowHealth.lameness_probability.desc().nulls_last()
        concern = case({state: rank for rank, state in enumerate(BY_CONCERN)}, value=state_at(now))
        firsts: dict[str, list[SQLColumnExpression[Any]]] = {
            "state": [concern, worst_first],
            "score": [CowHealth.mobility_score.desc().nulls_last(), worst_first],
            "seen": [CowHealth.last_scored_at.asc().nulls_first()],
            "group": [Cow.group.asc().nulls_last()],
            "number": [],
        }
        exact = [case((Cow.number == self.q.strip(), 0), else_=1)] if self.q else []
        by_number = [func.length(Cow.number).asc().nulls_last(), Cow.number, Cow.id]
        return [*exact, *firsts[self.sort], *by_number]


def count_unseen(session: Session, now: datetime) -> int:
    return count_of(session, _COWS.where(Cow.status == "milking", state_at(now) == "stale"))


def group_names(session: Session) -> Sequence[str | None]:
    groups = select(Cow.group).where(IS_PRESENT, Cow.group.is_not(None)).distinct()
    return session.scalars(groups.order_by(Cow.group)).all()
