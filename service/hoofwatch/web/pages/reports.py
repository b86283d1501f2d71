"""Pages to print."""

from zoneinfo import ZoneInfo

from fastapi import APIRouter, Request, Response

from hoofwatch.api.fields import ServiceDep
from hoofwatch.api.paging import Page, PagingDep
from hoofwatch.api.problems import found
from hoofwatch.health import reports
from hoofwatch.herd.calendar import farm_day
from hoofwatch.store.listing import Period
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
    with service.database.read() as session:
        lines = reports.trim_list(session, service.settings, service.clock())
    return render(request, "trim_list.html", lines=lines)


@router.get("/{report_id}")
def report_page(request: Request, service: ServiceDep, report_id: str) -> Response:
    with service.database.read() as session:
        report = found(reports.whole_report(session, report_id), "report")
    issued_on = farm_day(report.issued_at, ZoneInfo(report.timezone))
    return render(request, "report.html", report=report, issued_on=issued_on)
