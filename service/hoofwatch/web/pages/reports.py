"""Pages to print."""

from zoneinfo import ZoneInfo

from fastapi import APIRouter, Request, Response

from hoofwatch.api.fields import ServiceDep
from hoofwatch.api.paging import Page, PagingDep
from hoofwatch.api.problems import found
from hoofwatch.herd.calendar import farm_day
from hoofwatch.programme import reports
from hoofwatch.programme.checks import also_check, follow_ups, routine_checks
from hoofwatch.programme.figures import FEWEST
from hoofwatch.programme.trim_list import trim_list
from hoofwatch.store.listing import Period
from hoofwatch.web.charts import prevalence_chart
from hoofwatch.web.rendering import render

router = APIRouter(prefix="/reports")


@router.get("")
def reports_page(request: Request, service: ServiceDep, paging: PagingDep) -> Response:
    with service.database.read() as session:
        items, next = reports.page_of_reports(session, paging, Period())
    issued = Page(items=items, next=next)
    return render(request, "reports.html", issued=issued, usual_period=reports.USUAL_PERIOD)


@router.get("/trim-list")
def trim_list_page(request: Request, service: ServiceDep) -> Response:
    now, zone = service.clock(), service.settings.timezone
    with service.database.read() as session:
        lines = trim_list(session, service.settings, now)
        follow_up, others = follow_ups(session, now, zone), also_check(session, now, zone)
    return render(request, "trim_list.html", lines=lines, follow_up=follow_up, also_check=others)


@router.get("/routine-checks")
def routine_checks_page(request: Request, service: ServiceDep) -> Response:
    with service.database.read() as session:
        due = routine_checks(session, service.clock(), service.settings.timezone)
    return render(request, "routine_checks.html", due=due)


@router.get("/{report_id}")
def report_page(request: Request, service: ServiceDep, report_id: str) -> Response:
    with service.database.read() as session:
        report = found(reports.whole_report(session, report_id), "report")
    issued_on = farm_day(report.issued_at, ZoneInfo(report.timezone))
    weeks = [
        (week.last_day, week.prevalence or 0) for week in report.trend if week.scored >= FEWEST
    ]
    chart = prevalence_chart(weeks) if len(weeks) > 1 else None
    return render(request, "report.html", report=report, issued_on=issued_on, chart=chart)
