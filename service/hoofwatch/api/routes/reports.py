"""The mobility report, the trimmer's lists, and the hoof-health figures."""

from datetime import date
from typing import Annotated

from fastapi import APIRouter
from pydantic import Field

from hoofwatch.api.auth import ADMIN, Treater
from hoofwatch.api.csv_reply import CsvReply, csv_reply
from hoofwatch.api.fields import Body, Name, PeriodDep, ServiceDep
from hoofwatch.api.paging import Page, PagingDep
from hoofwatch.api.problems import found
from hoofwatch.health.edits import RowEdit
from hoofwatch.herd.calendar import farm_day
from hoofwatch.programme import reports
from hoofwatch.programme.checks import Check, also_check, follow_ups, routine_checks
from hoofwatch.programme.goals import FarmGoals, change_goals
from hoofwatch.programme.reports import ReportedCow, ReportReply, WholeReport
from hoofwatch.programme.summary import CASE_COLUMNS, HoofHealth, Programme, days_of
from hoofwatch.programme.trim_list import TrimLine, trim_list
from hoofwatch.store.listing import EARLIEST
from hoofwatch.store.rows import find
from hoofwatch.store.tables.reports import Report

router = APIRouter(tags=["reports"])

Day = Annotated[date, Field(ge=EARLIEST.date())]


class NewReport(Body):
    first_day: Day | None = Field(None, examples=["2026-03-02"])
    """Unset, six days before the last."""
    last_day: Day | None = Field(None, examples=["2026-03-08"])
    """Unset, today."""


class Voiding(Body):
    reason: Name | None = Field(None, examples=["Wrong month"])


class TrimList(Page[TrimLine]):
    follow_up: list[Check]
    """Treated cows that are not improving, are due a recheck, or have a block to take off."""
    also_check: list[Check]
    """Cows on watch, and those lame on their only pass so far."""


@router.post("/reports", status_code=201)
def issue_report(service: ServiceDep, key: Treater, new: NewReport) -> ReportReply:
    """Issues a mobility report for some farm days. Its figures never change."""
    return reports.issue_report(service, new.first_day, new.last_day, key.name)


@router.post("/reports/{report_id}/void")
def void_report(
    service: ServiceDep, key: Treater, report_id: str, body: Voiding | None = None
) -> ReportReply:
    """Marks a report as issued by mistake. It stays on record."""
    with service.database.write() as session:
        report = found(find(session, Report, report_id), "report")
        edit = RowEdit(service, session, key.name)
        return reports.void_report(edit, report, body.reason if body else None)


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
    heading |= {"void": True} if report.voided_at else {}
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
def get_trim_list(service: ServiceDep) -> TrimList:
    """The cows that need a trim now, in order of need, on one page."""
    now, zone = service.clock(), service.settings.timezone
    with service.database.read() as session:
        return TrimList(
            items=trim_list(session, service.settings, now),
            next=None,
            follow_up=follow_ups(session, now, zone),
            also_check=also_check(session, now, zone),
        )


@router.get("/trim-list.csv", response_class=CsvReply, status_code=200)
def export_trim_list(service: ServiceDep) -> CsvReply:
    now, zone = service.clock(), service.settings.timezone
    with service.database.read() as session:
        lines = trim_list(session, service.settings, now)
    left_out = ("cow_id", "pass_id", "picture_url")
    return csv_reply(
        f"trim-list-{farm_day(now, zone)}",
        [column for column in TrimLine.model_fields if column not in left_out],
        (dict(line, last_trim=list(map(str, line.last_trim))) for line in lines),
        zone,
    )


@router.get("/routine-checks")
def get_routine_checks(service: ServiceDep) -> Page[Check]:
    """The cows that are due a check in early lactation or before drying off, on one page."""
    with service.database.read() as session:
        due = routine_checks(session, service.clock(), service.settings.timezone)
    return Page(items=due, next=None)


@router.get("/hoof-health")
def get_hoof_health(service: ServiceDep, period: PeriodDep) -> HoofHealth:
    """The programme's figures, in whole farm days. For the last year, unless a period is given."""
    now, zone = service.clock(), service.settings.timezone
    with service.database.read() as session:
        return Programme(session, *days_of(period, now, zone), now, zone).summary()


@router.get("/hoof-health/cases.csv", response_class=CsvReply, status_code=200)
def export_cases(service: ServiceDep, period: PeriodDep) -> CsvReply:
    """The cases behind those figures, oldest first."""
    now, zone = service.clock(), service.settings.timezone
    with service.database.read() as session:
        rows = Programme(session, *days_of(period, now, zone), now, zone).case_rows()
    return csv_reply("cases", CASE_COLUMNS, rows, zone)


@router.patch("/hoof-health/goals", dependencies=[ADMIN])
def change_farm_goals(service: ServiceDep, body: FarmGoals) -> FarmGoals:
    """Fields that are left out stay as they are."""
    with service.database.write() as session:
        return change_goals(session, body.model_dump(exclude_unset=True))
