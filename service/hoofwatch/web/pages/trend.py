"""The share of the herd that is lame, week by week."""

from collections.abc import Iterable
from datetime import date, timedelta

from fastapi import APIRouter, Request, Response

from hoofwatch.api.fields import ServiceDep
from hoofwatch.health.queries import WeekPrevalence, prevalence, weekly_prevalence
from hoofwatch.herd.calendar import farm_day, monday_of
from hoofwatch.web.charts import prevalence_chart
from hoofwatch.web.rendering import render

TREND = timedelta(weeks=12)

router = APIRouter(prefix="/herd")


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
