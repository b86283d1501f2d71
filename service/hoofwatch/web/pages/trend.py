"""The share of the herd that is lame, week by week."""

from collections import defaultdict
from datetime import date, timedelta

from fastapi import APIRouter, Request, Response

from hoofwatch.api.fields import ServiceDep
from hoofwatch.health.prevalence import Tally, prevalence, weekly_prevalence
from hoofwatch.herd.calendar import farm_day, monday_of
from hoofwatch.web.charts import Chart, prevalence_chart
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
    weeks: dict[date, Tally] = defaultdict(Tally)
    groups: dict[str | None, dict[date, Tally]] = defaultdict(dict)
    for (week, group), tally in rows.items():
        groups[group][week] = tally
        weeks[week].merge(tally)
    return render(
        request,
        "trend.html",
        herd=herd,
        weeks=dict(weeks),
        groups=dict(sorted(groups.items(), key=lambda item: (not item[0], item[0]))),
        chart=_chart(weeks) if weeks else None,
    )


def _chart(weeks: dict[date, Tally]) -> Chart:
    """The estimate, in the band of its interval."""
    lows, highs = (
        [(week, its.interval[end]) for week, its in weeks.items() if its.interval] for end in (0, 1)
    )
    shares = [(week, its.share or 0) for week, its in weeks.items()]
    return prevalence_chart(shares, highs + lows[::-1])
