"""The mobility report and the trim list."""

from datetime import date, datetime, timedelta
from typing import Annotated

from fastapi import APIRouter
from pydantic import Field
from sqlalchemy import select

from hoofwatch.api.auth import Treater
from hoofwatch.api.csv_reply import CsvReply, csv_reply
from hoofwatch.api.fields import Body, PeriodDep, ServiceDep
from hoofwatch.api.paging import Page, PagingDep
from hoofwatch.api.problems import found
from hoofwatch.health.reports import ReportedCow, Summary, TrimLine, draw_up_report, trim_list
from hoofwatch.herd.calendar import farm_day
from hoofwatch.store.listing import EARLIEST
from hoofwatch.store.tables.reports import Report

USUAL_PERIOD = timedelta(days=6)

router = APIRouter(tags=["reports"])

Day = Annotated[date, Field(ge=EARLIEST.date())]


class NewReport(Body):
    first_day: Day | None = Field(None, examples=["2026-03-02"])
    """Unset, six days before the last."""
    last_day: Day | None = Field(None, examples=["2026-03-08"])
    """Unset, today."""


class ReportReply(Summary):
    id: str
    issued_at: datetime


class WholeReport(ReportReply):
    cows: list[ReportedCow]


def describe_report(report: Report) -> ReportReply:
    return ReportReply(id=report.id, issued_at=report.issued_at, **report.summary)


@router.post("/reports", status_code=201)
def issue_report(service: ServiceDep, key: Treater, new: NewReport) -> ReportReply:
    """Issues a mobility report for some farm days. It can never be changed or removed."""
    now = service.clock()
    last_day = new.last_day or farm_day(now, service.settings.timezone)
    first_day = new.first_day or last_day - USUAL_PERIOD
    with service.database.read() as session:
        report = draw_up_report(session, service.settings, first_day, last_day, key.name, now)
    with service.database.write() as session:
        session.add(report)
    return describe_report(report)


@router.get("/reports")
def list_reports(service: ServiceDep, paging: PagingDep, period: PeriodDep) -> Page[ReportReply]:
    """Newest first."""
    query = select(Report).where(*period.covers(Report.issued_at))
    with service.database.read() as session:
        reports, next = paging.fetch(session, query, Report.issued_at, Report.id, descending=True)
    return Page(items=[describe_report(report) for report in reports], next=next)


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
        report = found(session.get(Report, report_id), "report")
        return WholeReport.model_validate(dict(describe_report(report), cows=report.cows))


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
        [column for column in TrimLine.model_fields if column != "cow_id"],
        (line.model_dump() for line in get_trim_list(service).items),
        zone,
    )
