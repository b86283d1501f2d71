"""The herd as a list, its trend, and bringing a list in."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Query, Request, Response
from sqlalchemy import ColumnElement, SQLColumnExpression, case, func, or_, select

from hoofwatch.api.auth import TREAT
from hoofwatch.api.fields import ServiceDep
from hoofwatch.api.paging import PageNumber
from hoofwatch.health.queries import WeekPrevalence, prevalence, state_at, weekly_prevalence
from hoofwatch.herd.calendar import farm_day, monday_of
from hoofwatch.herd.rules import State
from hoofwatch.store.cows import IS_PRESENT
from hoofwatch.store.listing import count_of, page_of
from hoofwatch.store.tables.cows import Cow
from hoofwatch.store.tables.health import CowHealth
from hoofwatch.web.charts import prevalence_chart
from hoofwatch.web.rendering import render
from hoofwatch.web.words import STATES

PAGE_SIZE = 50
TREND = timedelta(weeks=12)

router = APIRouter(prefix="/herd")


@dataclass
class Search:
    q: Annotated[str, Query(max_length=200)] = ""
    state: State | Literal["", "gone"] = ""
    group: Annotated[str, Query(max_length=200)] = ""
    sort: Literal["state", "number", "score", "seen", "group"] = "state"
    page: PageNumber = 1

    def conditions(self, now: datetime) -> Iterable[ColumnElement[bool]]:
        yield ~IS_PRESENT & Cow.merged_into.is_(None) if self.state == "gone" else IS_PRESENT
        if self.state in STATES:
            yield state_at(now) == self.state
        if self.group:
            yield Cow.group == self.group
        if text := self.q.strip():
            named = (column.icontains(text, autoescape=True) for column in (Cow.number, Cow.name))
            # Every tag holds many short numbers, so it is matched by a long ending only.
            digits = text.replace(" ", "")
            tagged = [Cow.tag.endswith(digits, autoescape=True)] if len(digits) > 4 else []
            yield or_(*named, *tagged)

    def order(self, now: datetime) -> list[SQLColumnExpression[Any]]:
        worst_first = CowHealth.lameness_probability.desc().nulls_last()
        concern = case({state: rank for rank, state in enumerate(STATES)}, value=state_at(now))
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


@router.get("")
def herd_page(
    request: Request, service: ServiceDep, search: Annotated[Search, Depends()]
) -> Response:
    now = service.clock()
    cows = select(Cow).outerjoin(CowHealth, CowHealth.cow_id == Cow.id)
    chosen = cows.where(*search.conditions(now))
    listed = chosen.add_columns(CowHealth, state_at(now)).order_by(*search.order(now))
    unseen = cows.where(Cow.status == "milking", state_at(now) == "stale")
    groups = select(Cow.group).where(IS_PRESENT, Cow.group.is_not(None)).distinct()
    with service.database.read() as session:
        return render(
            request,
            "herd.html",
            search=search,
            page=page_of(session, listed, search.page, PAGE_SIZE),
            unseen=count_of(session, unseen),
            groups=session.scalars(groups.order_by(Cow.group)).all(),
        )


@router.get("/trend")
def trend_page(request: Request, service: ServiceDep) -> Response:
    now = service.clock()
    with service.database.read() as session:
        herd = prevalence(session, now)
        since = monday_of(farm_day(now, service.settings.timezone)) - TREND
        rows = weekly_prevalence(session, since)
    weeks = _by_week(rows)
    groups = {
        group: _by_week(row for row in rows if row.group == group)
        for group in sorted({row.group for row in rows}, key=lambda group: (not group, group))
    }
    shares = [(week, lame / scored) for week, (lame, scored) in weeks.items()]
    chart = prevalence_chart(shares) if shares else None
    return render(request, "trend.html", herd=herd, weeks=weeks, groups=groups, chart=chart)


def _by_week(rows: Iterable[WeekPrevalence]) -> dict[date, tuple[int, int]]:
    """The numbers lame and scored."""
    totals: dict[date, tuple[int, int]] = {}
    for row in rows:
        lame, scored = totals.get(row.week, (0, 0))
        totals[row.week] = lame + row.lame, scored + row.scored
    return totals


@router.get("/import", dependencies=[TREAT])
def import_page(request: Request) -> Response:
    return render(request, "import.html")
