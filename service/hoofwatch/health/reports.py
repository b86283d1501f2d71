"""The mobility report for a milk buyer, and the list for a hoof trimmer."""

from datetime import date, datetime, timedelta
from typing import Any

from pydantic import BaseModel, ConfigDict
from sqlalchemy import Row, select
from sqlalchemy.orm import Session

from hoofwatch.errors import InputError
from hoofwatch.health.prevalence import Tally
from hoofwatch.health.queries import ListedCase, cases, evidence_of, scores_between
from hoofwatch.herd.calendar import day_start, farm_day
from hoofwatch.herd.rules import State
from hoofwatch.runtime.service import Service
from hoofwatch.settings import Settings
from hoofwatch.store.cows import records_of
from hoofwatch.store.listing import Paging, Period
from hoofwatch.store.media import media_url
from hoofwatch.store.passes import COUNTS, coverage
from hoofwatch.store.tables.cows import Cow
from hoofwatch.store.tables.health import CowDay, Treatment
from hoofwatch.store.tables.passes import Pass
from hoofwatch.store.tables.reports import Report

LONGEST_REPORT_DAYS = 92
USUAL_PERIOD = timedelta(days=6)  # from a report's first day to its last

_Trim = Row[str, datetime, str | None, str]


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
    return ReportReply(id=report.id, issued_at=report.issued_at, **report.summary)


def draw_up_report(
    session: Session, settings: Settings, first_day: date, last_day: date, by: str, now: datetime
) -> Report:
    """Only reads: the caller adds the report to a write transaction."""
    zone = settings.timezone
    _check_period(first_day, last_day, farm_day(now, zone))
    since, until = day_start(first_day, zone), day_start(last_day + timedelta(days=1), zone)
    scores = {day.cow_id: day for day in scores_between(session, first_day, last_day)}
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
    )
    return Report(
        issued_at=now,
        summary=summary.model_dump(mode="json"),
        cows=[cow.model_dump(mode="json") for cow in cows],
    )


def _check_period(first_day: date, last_day: date, today: date) -> None:
    if last_day > today:
        raise InputError("a report cannot end after today")
    if first_day > last_day:
        raise InputError("the first day is after the last")
    if (last_day - first_day).days >= LONGEST_REPORT_DAYS:
        raise InputError(f"a report covers at most {LONGEST_REPORT_DAYS} days")


def _reported(cow: Cow, score: CowDay | None) -> ReportedCow:
    return ReportedCow(
        **_labels(cow),
        scored_on=score.day if score else None,
        mobility_score=score.mobility_score if score else None,
    )


def _labels(cow: Cow | None) -> dict[str, Any]:
    return {name: getattr(cow, name, None) for name in ("number", "tag", "name", "group")}


def number_order(number: str | None) -> tuple[bool, int, str]:
    """Numbers are text, but 9 belongs before 10. Unnamed cows come last."""
    return number is None, len(number or ""), number or ""


class TrimLine(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)

    cow_id: str | None
    """Null for a very lame cow that was not recognised: find her by her picture."""
    number: str | None
    tag: str | None
    name: str | None
    group: str | None
    state: State
    mobility_score: int
    provisional: bool
    onset_on: date
    reasons: list[str]
    last_trim_on: date | None
    last_trim_foot: str | None
    last_trim_finding: str | None
    seen_at: datetime
    """The time of the pass that shows her."""
    pass_id: str
    picture_url: str | None


def trim_list(session: Session, settings: Settings, now: datetime) -> list[TrimLine]:
    """Today's cases, in the same order."""
    listed = cases(session, now)
    shown, records = (
        evidence_of(session, listed),
        records_of(session, (c.cow.id for c in listed if c.cow)),
    )
    trims = select(Treatment.cow_id, Treatment.treated_at, Treatment.foot, Treatment.finding)
    trims = trims.where(Treatment.cow_id.in_(records)).order_by(Treatment.treated_at)
    latest: dict[str | None, _Trim] = {
        records[trim.cow_id]: trim for trim in session.execute(trims)
    }
    return [
        _trim_line(case, shown[case.episode.shown_by], latest.get(case.episode.cow_id), settings)
        for case in listed
    ]


def _trim_line(case: ListedCase, shown: Pass, trim: _Trim | None, settings: Settings) -> TrimLine:
    episode = case.episode
    return TrimLine(
        cow_id=episode.cow_id,
        **_labels(case.cow),
        state=case.state,
        mobility_score=episode.mobility_score,
        provisional=episode.provisional,
        onset_on=farm_day(episode.onset_at, settings.timezone),
        reasons=episode.reasons,
        last_trim_on=farm_day(trim.treated_at, settings.timezone) if trim else None,
        last_trim_foot=trim.foot if trim else None,
        last_trim_finding=trim.finding if trim else None,
        seen_at=shown.observed_at,
        pass_id=shown.id,
        picture_url=media_url(shown.picture),
    )
