"""The hoof-health programme's figures."""

from datetime import timedelta
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from hoofwatch.api.fields import ServiceDep
from hoofwatch.herd.calendar import day_start, farm_day
from hoofwatch.programme.summary import Programme
from hoofwatch.web.rendering import render

PERIODS = {92: "3 months", 183: "6 months", 365: "year", 730: "2 years"}

router = APIRouter(prefix="/herd")


@router.get("/hoof-health")
def hoof_health_page(
    request: Request, service: ServiceDep, days: Annotated[int, Query(ge=1, le=3660)] = 365
) -> Response:
    now, zone = service.clock(), service.settings.timezone
    today = farm_day(now, zone)
    first_day = today - timedelta(days=days - 1)
    with service.database.read() as session:
        summary = Programme(session, first_day, today, now, zone).summary()
    since = day_start(first_day, zone).isoformat()
    return render(
        request, "hoof_health.html", summary=summary, periods=PERIODS, days=days, since=since
    )
