"""The herd as a list."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Select,
    SQLColumnExpression,
    case,
    func,
    or_,
    select,
    union,
)
from sqlalchemy.orm import Session

from hoofwatch.health.queries import state_at
from hoofwatch.herd.animals import folded, number_key
from hoofwatch.store.cows import IS_PRESENT
from hoofwatch.store.listing import CowFilter, Paging, Period
from hoofwatch.store.tables.cows import Cow
from hoofwatch.store.tables.health import CowHealth, Episode

MOST_FOUND = 15_000  # numbers and names; twice over, this is within a statement's parameters

Described = tuple[Cow, str, int | None]  # with her state and her mobility score


@dataclass
class CowChoice:
    """Which cows to list. A filter that is None lets every cow through."""

    status: str = "all"
    named: bool | None = None
    group: str | None = None
    state: str | None = None
    mobility_score: int | None = None
    min_mobility_score: int | None = None
    lactation: int | None = None
    q: str | None = None
    like: str | None = None

    def covers(self, session: Session, now: datetime) -> Iterator[ColumnElement[bool]]:
        if self.status != "all":
            yield IS_PRESENT if self.status == "present" else Cow.status == self.status
        exact: list[tuple[SQLColumnExpression[Any], object]] = [
            (Cow.number.is_not(None), self.named),
            (Cow.group, self.group),
            (state_at(now), self.state),
            (CowHealth.mobility_score, self.mobility_score),
            (Cow.lactation, self.lactation),
        ]
        yield from (column == wanted for column, wanted in exact if wanted is not None)
        if self.min_mobility_score is not None:
            yield CowHealth.mobility_score >= self.min_mobility_score
        if self.q:
            yield search_condition(session, self.q)
        if self.like:
            yield Cow.number.in_(numbers_like(session, self.like))


def search_condition(session: Session, text: str) -> ColumnElement[bool]:
    """True of the cows with this in their number or name, or at the end of their tag.

    Case and accents are ignored, which the two databases cannot be relied on to do alike.
    """
    wanted, key = folded(text.strip()), number_key(text)
    labels = session.scalars(union(select(Cow.number), select(Cow.name)))
    found = [one for one in labels if one and (wanted in folded(one) or key == number_key(one))]
    found = sorted(found, key=len)[:MOST_FOUND]
    # A short number is found somewhere in most tags, so only a long ending matches one.
    digits = text.replace(" ", "")
    tagged = [Cow.tag.endswith(digits, autoescape=True)] if len(digits) > 4 else []
    return or_(Cow.number.in_(found), Cow.name.in_(found), *tagged)


def numbers_like(session: Session, number: str) -> list[str]:
    """The numbers, past and present, that are this one but for leading zeros, case or spacing."""
    key, numbers = number_key(number), session.scalars(select(Cow.number).distinct())
    return [other for other in numbers if other and number_key(other) == key]


def page_of_cows(
    session: Session,
    now: datetime,
    paging: Paging,
    added: Period,
    cows: CowFilter,
    choice: CowChoice,
) -> tuple[list[Described], str | None]:
    """By number, unnamed cows first."""
    query = _described(now).where(Cow.merged_into.is_(None), *added.covers(Cow.created_at))
    query = query.where(*cows.covers(session, Cow.id), *choice.covers(session, now))
    number = func.coalesce(Cow.number, "")
    return paging.fetch(session, query, func.char_length(number), number, Cow.id)


def describe(session: Session, now: datetime, cow: Cow) -> Described:
    _, state, mobility_score = session.execute(_described(now).where(Cow.id == cow.id)).one()
    return cow, state, mobility_score


def _described(now: datetime) -> Select[Cow, str, int]:
    cows = select(Cow, state_at(now), CowHealth.mobility_score)
    return cows.outerjoin(CowHealth, CowHealth.cow_id == Cow.id)


def page_of_animals(
    session: Session, paging: Paging, changed: Period
) -> tuple[list[Cow], str | None]:
    """By id. Cows that were merged away are included only if changes since a time are asked for."""
    query = select(Cow).where(*changed.covers(Cow.changed_at))
    return paging.fetch(
        session, query if changed.since else query.filter_by(merged_into=None), Cow.id
    )


def page_of_alerted(
    session: Session, paging: Paging, detected: Period, changed: Period
) -> tuple[list[tuple[Episode, Cow]], str | None]:
    """Each case that the farm was told of, with its cow, newest first."""
    query = select(Episode, Cow).join(Cow, Cow.id == Episode.cow_id)
    query = query.where(Episode.raised_at.is_not(None), *detected.covers(Episode.detected_at))
    either = case((Cow.changed_at > Episode.changed_at, Cow.changed_at), else_=Episode.changed_at)
    query = query.where(*changed.covers(either))
    return paging.fetch(session, query, Episode.raised_at, Episode.id, descending=True)
