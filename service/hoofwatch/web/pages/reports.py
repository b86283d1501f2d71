"""Pages to print."""

from zoneinfo import ZoneInfo

from fastapi import APIRouter, Request, Response

from hoofwatch.api.fields import ServiceDep
from hoofwatch.api.paging import PagingDep
from hoofwatch.api.routes import reports
from hoofwatch.herd.calendar import farm_day
from hoofwatch.store.listing import Period
from hoofwatch.web.rendering import render

router = APIRouter(prefix="/reports")


@router.get("")
def reports_page(request: Request, service: ServiceDep, paging: PagingDep) -> Response:
    issued = reports.list_reports(service, paging, Period())
    return render(request, "reports.html", issued=issued, usual_period=reports.USUAL_PERIOD)


@router.get("/trim-list")
def trim_list_page(request: Request, service: ServiceDep) -> Response:
    return render(request, "trim_list.html", lines=reports.get_trim_list(service).items)


@router.get("/{report_id}")
def report_page(request: Request, service: ServiceDep, report_id: str) -> Response:
    report = reports.get_report(service, report_id)
    issued_on = farm_day(report.issued_at, ZoneInfo(report.timezone))
    return render(request, "report.html", report=report, issued_on=issued_on)
