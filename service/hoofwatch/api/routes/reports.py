"""The mobility report and the trim list."""

from datetime import date
from typing import Annotated

from fastapi import APIRouter
from pydantic import Field

from hoofwatch.api.auth import Treater
from hoofwatch.api.csv_reply import CsvReply, csv_reply
from hoofwatch.api.fields import Body, PeriodDep, ServiceDep
from hoofwatch.api.paging import Page, PagingDep
from hoofwatch.api.problems import found
from hoofwatch.health import reports
from hoofwatch.health.reports import ReportedCow, ReportReply, TrimLine, WholeReport, trim_list
from hoofwatch.herd.calendar import farm_day
from hoofwatch.store.listing import EARLIEST

router = APIRouter(tags=["reports"])

Day = Annotated[date, Field(ge=EARLIEST.date())]


class NewReport(Body):
    first_day: Day | None = Field(None, examples=["2026-03-02"])
    """Unset, six days before the last."""
    last_day: Day | None = Field(None, examples=["2026-03-08"])
    """Unset, today."""


@router.post("/reports", status_code=201)
def issue_report(service: ServiceDep, key: Treater, new: NewReport) -> ReportReply:
    """Issues a mobility report for some farm days. It can never be changed or removed."""
    return reports.issue_report(service, new.first_day, new.last_day, key.name)


@router.get("/reports")
def list_reports(service: ServiceDep, paging: PagingDep, period: PeriodDep) -> Page[ReportReply]:
    """Newest first."""
    with service.database.read() as session:
        issued, next = reports.page_of_reports(session, paging, period)
    return Page(items=issued, next=next)


@router.get("/reports/{report_id}.csv", response_class=CsvReply, status_code=200)
def export_report(service: ServiceDep, report_id: str) -> CsvReply:
    """One row for each cow in the herd. Those that were not scored have no score."""
    report = get_report(service, report_id)
    period = {"first_day": report.first_day, "last_day": report.last_day}
    heading = period | {"farm": report.farm, "provisional": report.provisional}
    return csv_reply(
        f"mobility-{report.first_day}-to-{report.last_day}",
        [*ReportedCow.model_fields, *heading],
        (cow.model_dump() | heading for cow in report.cows),
        service.settings.timezone,
    )


@router.get("/reports/{report_id}")
def get_report(service: ServiceDep, report_id: str) -> WholeReport:
    with service.database.read() as session:
        return found(reports.whole_report(session, report_id), "report")


@router.get("/trim-list")
def get_trim_list(service: ServiceDep) -> Page[TrimLine]:
    """The cows that need a trim now, in order of need, on one page."""
    with service.database.read() as session:
        return Page(items=trim_list(session, service.settings, service.clock()), next=None)


@router.get("/trim-list.csv", response_class=CsvReply, status_code=200)
def export_trim_list(service: ServiceDep) -> CsvReply:
    zone = service.settings.timezone
    return csv_reply(
        f"trim-list-{farm_day(service.clock(), zone)}",
        [
            column
            for column in TrimLine.model_fields
            if column not in ("cow_id", "pass_id", "picture_url")
        ],
        (line.model_dump() for line in get_trim_list(service).items),
        zone,
    )
