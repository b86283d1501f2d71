"""Raises a problem when the disk is nearly full, or too few cows are being scored."""

import shutil
from datetime import datetime, timedelta

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from hoofwatch.herd.milkings import finished_milkings
from hoofwatch.runtime.service import Service
from hoofwatch.settings import GIGABYTE
from hoofwatch.store.clock import clock_is_wrong
from hoofwatch.store.passes import IS_SCORED, coverage
from hoofwatch.store.problems import raise_problem, resolve_problem
from hoofwatch.store.tables.cows import Cow
from hoofwatch.store.tables.passes import Pass

LOW_DISK = "low_disk"
LOW_COVERAGE = "low_coverage"
LONGEST_SILENCE = timedelta(hours=26)  # some herds are milked once a day


def check_disk(service: Service, session: Session) -> None:
    """Old media is purged to keep `min_free_gb` free, so this means that purging was not enough."""
    free_gb = shutil.disk_usage(service.settings.data_dir).free / GIGABYTE
    if free_gb < 0.5 * service.settings.min_free_gb:
        message = f"The data folder's disk has only {free_gb:.1f} GB free."
        raise_problem(session, LOW_DISK, "", message, service.clock())
    elif free_gb >= 0.75 * service.settings.min_free_gb:
        resolve_problem(session, LOW_DISK, "", service.clock())


def check_coverage(service: Service, session: Session) -> None:
    now = service.clock()
    if clock_is_wrong(session, now):
        return
    if message := _shortfall(service, session, now):
        raise_problem(session, LOW_COVERAGE, "", message, now)
    else:
        resolve_problem(session, LOW_COVERAGE, "", now)


def _shortfall(service: Service, session: Session, now: datetime) -> str | None:
    since = now - LONGEST_SILENCE
    named = select(func.count(Cow.number)).filter_by(status="milking")
    herd = session.execute(named).scalar_one()
    recent = select(Pass.observed_at).where(Pass.moves_state, Pass.observed_at.between(since, now))
    times = session.scalars(recent.order_by(Pass.observed_at)).all()
    if milkings := finished_milkings(times, since, now, herd):
        start, end = milkings[-1]
        what = f"the milking that began at {start.astimezone(service.settings.timezone):%a %H:%M}"
    elif session.scalar(select(Pass.id).where(Pass.moves_state, Pass.observed_at < since).limit(1)):
        start, end, what = since, now, "the last day"  # no milking was seen, or robots milk all day
    else:
        return None
    if not times:
        return "No cow has been seen for over a day."
    scored, seen = _cows_between(session, start, end)
    expected = max(herd, seen)
    if scored >= service.settings.min_coverage * expected:
        return None
    reasons = coverage(session, start, end).reasons
    why = f" The commonest reason was {next(iter(reasons)).replace('_', ' ')}." if reasons else ""
    return f"Only {scored} of {expected} cows were scored in {what}.{why}"


def _cows_between(session: Session, start: datetime, end: datetime) -> tuple[int, int]:
    """How many cows were scored, and how many passed. An unidentified pass counts as a cow."""
    cow = func.coalesce(Pass.cow_id, Pass.id)
    counts = select(
        func.count(Pass.cow_id.distinct()).filter(IS_SCORED), func.count(cow.distinct())
    )
    during = counts.where(Pass.moves_state, Pass.observed_at.between(start, end))
    scored, seen = session.execute(during).one()
    return scored, seen
