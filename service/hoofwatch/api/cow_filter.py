"""The filters by cow that the lists of passes, alerts, treatments and scores share."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Query
from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import QueryableAttribute, Session

from hoofwatch.api.fields import Name, Reply
from hoofwatch.store.tables.cows import Cow
from hoofwatch.store.timelines import ids_of, present_id


class CowLabel(Reply):
    id: str
    number: str | None
    tag: str | None


@dataclass
class CowFilter:
    cow_id: Annotated[Name | None, Query()] = None
    number: Annotated[Name | None, Query(description="Every cow that has had this number.")] = None
    tag: Annotated[Name | None, Query()] = None

    @property
    def given(self) -> bool:
        return any((self.cow_id, self.number, self.tag))

    def covers(
        self, session: Session, column: QueryableAttribute[str | None]
    ) -> list[ColumnElement[bool]]:
        """Conditions on a column of cow ids. A cow includes those that were merged into her."""
        if not self.given:
            return []
        cow_id = self.cow_id and present_id(session, self.cow_id)
        wanted = {"id": cow_id, "number": self.number, "tag": self.tag}
        cows = select(Cow.id).filter_by(**{name: value for name, value in wanted.items() if value})
        return [
            column.in_([id for cow in session.scalars(cows).all() for id in ids_of(session, cow)])
        ]


CowFilterDep = Annotated[CowFilter, Depends()]
