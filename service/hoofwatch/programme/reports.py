"""The mobility report for a milk buyer."""

from datetime import date, datetime, timedelta

from pydantic import BaseModel, ConfigDict
from sqlalchemy import select
from sqlalchemy.orm import Session

from hoofwatch.errors import InputError
from hoofwatch.health.edits import RowEdit
from hoofwatch.health.prevalence import Tally
from hoofwatch.health.queries import scores_between
from hoofwatch.herd.calendar import day_start, farm_day
from hoofwatch.programme.figures import Share
from hoofwatch.programme.goals import goals_of
from hoofwatch.programme.summary import Programme
from hoofwatch.runtime.service import Service
from hoofwatch.settings import Settings
from hoofwatch.store.listing import Paging, Period
from hoofwatch.store.passes import COUNTS, coverage
from hoofwatch.store.tables.cows import Cow
from hoofwatch.store.tables.health import CowDay
from hoofwatch.store.tables.passes import Pass
from hoofwatch.store.tables.reports import Report

LONGEST_REPORT_DAYS = 92
USUAL_PERIOD = timedelta(days=6)  # from a report's first day to its last


class Stretch(BaseModel):
    """Some farm days. Each cow counts once in each week of them, at her last score in it."""

    first_day: date
    last_day: date
    scored: int
    prevalence: float | None


class Summary(BaseModel):
    """Issued reports are read back through this: give any new field a default."""

    model_config = ConfigDict(use_attribute_docstrings=True)

    farm: str | None
    issued_by: str
    timezone: str
    first_day: date
    last_day: date
    herd: int
    """Cows that were scored in the period, have left since it began, or are in milk at issue."""
    scored: int
    unnamed: int
    """Scored cows that have no number yet. Each may also stand in the herd as not scored."""
    by_score: tuple[int, ...]
    """Cows whose last score in the period was 0, 1, 2 and 3."""
    lame: int
    """Cows at 2 or 3."""
    prevalence: float | None
    """The share of `scored` that is lame, estimated with the scorer's errors allowed for."""
    interval: tuple[float, float] | None = None
    """It holds the true share nine times in ten. Null if `prevalence` is `lame / scored`."""
    passes: int
    passes_scored: int
    unscored_reasons: dict[str, int]
    provisional: bool
    """Some scores come from a camera that no vet has calibrated."""
    period_prevalence: float | None = None
    """The share lame over the whole period, where `prevalence` is as it ended."""
    trend: list[Stretch] = []
    """Week by week, counting back from the last day. Weeks with no scores are left out."""
    previous: Stretch | None = None
    """The period of the same length before this one, if any cow was scored in it."""
    target_percent: float | None = None
    new_cases: int | None = None
    treated_in_48_hours: Share | None = None
    """Of the cases that began in the period, and were found at least 48 hours before issue."""


class ReportedCow(BaseModel):
    number: str | None
    tag: str | None
    name: str | None
    group: str | None
    scored_on: date | None
    mobility_score: int | None


class ReportReply(Summary):
    id: str
    issued_at: datetime
    voided_at: datetime | None
    """When it was marked as issued by mistake."""
    voided_by: str | None
    void_reason: str | None


class WholeReport(ReportReply):
    cows: list[ReportedCow]


def issue_report(
    service: Service, first_day: date | None, last_day: date | None, by: str
) -> ReportReply:
    now = service.clock()
    last_day = last_day or farm_day(now, service.settings.timezone)
    first_day = first_day or last_day - USUAL_PERIOD
    with service.database.read() as session:
        report = draw_up_report(session, service.settings, first_day, last_day, by, now)
    with service.database.write() as session:
        session.add(report)
    return _described(report)


def page_of_reports(
    session: Session, paging: Paging, period: Period
) -> tuple[list[ReportReply], str | None]:
    """Newest first."""
    query = select(Report).where(*period.covers(Report.issued_at))
    reports, next = paging.fetch(session, query, Report.issued_at, Report.id, descending=True)
    return [_described(report) for report in reports], next


def whole_report(session: Session, report_id: str) -> WholeReport | None:
    report = session.get(Report, report_id)
    if report is None:
        return None
    return WholeReport.model_validate(dict(_described(report), cows=report.cows))


def _described(report: Report) -> ReportReply:
    own = ("id", "issued_at", "voided_at", "voided_by", "void_reason")
    return ReportReply(**{name: getattr(report, name) for name in own}, **report.summary)


def void_report(edit: RowEdit, report: Report, reason: str | None) -> ReportReply:
    """It stays on record with its figures, since copies of it may have gone out."""
    if not report.voided_at:
        edit.change(report, voided_at=edit.service.clock(), voided_by=edit.by, void_reason=reason)
        edit.record("void_report", None, None, reason)
    return _described(report)


def draw_up_report(
    session: Session, settings: Settings, first_day: date, last_day: date, by: str, now: datetime
) -> Report:
    """Only reads: the caller adds the report to a write transaction."""
    zone = settings.timezone
    _check_period(first_day, last_day, farm_day(now, zone))
    since, until = day_start(first_day, zone), day_start(last_day + timedelta(days=1), zone)
    scores = {day.cow_id: day for day in scores_between(session, first_day, last_day)}
    if not scores:
        raise InputError(f"no cow was scored from {first_day} to {last_day}: choose other days")
    everyone = session.scalars(select(Cow).filter_by(merged_into=None))
    herd, cows = Tally(), []
    for cow in sorted(everyone, key=lambda cow: number_order(cow.number)):
        score = scores.get(cow.id)
        if score or cow.status == "milking" or (cow.left_on or date.min) >= first_day:
            cows.append(_reported(cow, score))
            herd.add(*((score.mobility_score, score.evidence) if score else (None, None)))
    seen = coverage(session, since, until)
    uncalibrated = select(Pass.id).where(
        COUNTS, Pass.provisional, Pass.observed_at >= since, Pass.observed_at < until
    )
    whole, trend = _over(session, first_day, last_day)
    day_before = first_day - timedelta(days=1)
    previous, _ = _over(session, day_before - (last_day - first_day), day_before)
    figures = Programme(session, first_day, last_day, now, zone).whole_herd()
    summary = Summary(
        farm=settings.farm_name,
        issued_by=by,
        timezone=zone.key,
        first_day=first_day,
        last_day=last_day,
        herd=herd.herd,
        scored=herd.scored,
        unnamed=sum(cow.number is None and cow.scored_on is not None for cow in cows),
        by_score=tuple(herd.by_score),
        lame=herd.lame,
        prevalence=herd.share,
        interval=herd.interval,
        passes=seen.passes,
        passes_scored=seen.scored,
        unscored_reasons=seen.reasons,
        provisional=session.scalar(uncalibrated.limit(1)) is not None,
        period_prevalence=whole.prevalence,
        trend=trend,
        previous=previous if previous.scored else None,
        target_percent=goals_of(session).target_percent,
        new_cases=figures.new_cases,
        treated_in_48_hours=figures.treated_in_48_hours,
    )
    return Report(
        issued_at=now,
        summary=summary.model_dump(mode="json"),
        cows=[cow.model_dump(mode="json") for cow in cows],
    )


def _over(session: Session, first_day: date, last_day: date) -> tuple[Stretch, list[Stretch]]:
    """The whole period, and each of its weeks."""
    whole, cows, weeks = Tally(), set(), []
    for back in reversed(range(0, (last_day - first_day).days + 1, 7)):
        last = last_day - timedelta(days=back)
        first, week = max(last - USUAL_PERIOD, first_day), Tally()
        for day in scores_between(session, first, last):
            week.add(day.mobility_score, day.evidence)
            cows.add(day.cow_id)
        whole.merge(week)
        weeks.append(
            Stretch(first_day=first, last_day=last, scored=week.scored, prevalence=week.share)
        )
    period = Stretch(
        first_day=first_day, last_day=last_day, scored=len(cows), prevalence=whole.share
    )
    return period, [week for week in weeks if week.scored]


def _check_period(first_day: date, last_day: date, today: date) -> None:
    if last_day > today:
        raise InputError("a report cannot end after today")
    if first_day > last_day:
        raise InputError("the first day is after the last")
    if (last_day - first_day).days >= LONGEST_REPORT_DAYS:
        raise InputError(f"a report covers at most {LONGEST_REPORT_DAYS} days")


def _reported(cow: Cow, score: CowDay | None) -> ReportedCow:
    return ReportedCow(
        **{name: getattr(cow, name) for name in ("number", "tag", "name", "group")},
        scored_on=score.day if score else None,
        mobility_score=score.mobility_score if score else None,
    )


def number_order(number: str | None) -> tuple[bool, int, str]:
    """Numbers are text, but 9 belongs before 10. Unnamed cows come last."""
    return number is None, len(number or ""), number or ""
