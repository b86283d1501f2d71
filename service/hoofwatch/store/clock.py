"""Whether to believe the clock, judged against the last time that was believed."""

from datetime import datetime, timedelta

from sqlalchemy import select
from sqlalchemy.orm import Session

from hoofwatch.store.problems import raise_problem, resolve_problem
from hoofwatch.store.tables.clock import ClockMark

WRONG_CLOCK = "wrong_clock"
MAX_STEP_BACK = timedelta(minutes=15)
MAX_STEP_FORWARD = timedelta(days=14)  # longer than a power cut
MARK_EVERY = timedelta(minutes=5)
ACCEPT_AFTER_S = 24 * 3600


def clock_is_wrong(session: Session, now: datetime) -> bool:
    mark = session.scalar(select(ClockMark))
    return mark is not None and not -MAX_STEP_BACK <= now - mark.last_good <= MAX_STEP_FORWARD


def age_cutoff(session: Session, now: datetime, age: timedelta) -> datetime | None:
    """The time before which things are truly older than `age`; None if a jump makes it unsure."""
    last_jump = session.scalar(select(ClockMark.last_jump))
    if clock_is_wrong(session, now) or (last_jump and last_jump > now - age):
        return None
    return now - age


def check_clock(session: Session, now: datetime, elapsed_s: float) -> None:
    """A clock that stays "wrong" for a day of running is accepted: the box was switched off."""
    mark = session.scalar(select(ClockMark))
    if mark and clock_is_wrong(session, now):
        mark.doubted_s += elapsed_s
        if mark.doubted_s < ACCEPT_AFTER_S:
            message = (
                f"The clock says {now:%Y-%m-%d %H:%M} UTC, but it said"
                f" {mark.last_good:%Y-%m-%d %H:%M} before. Passes are kept but raise no alerts"
                " until it is corrected or confirmed."
            )
            raise_problem(session, WRONG_CLOCK, "", message, now)
            return
    if not mark or mark.doubted_s or now - mark.last_good > MARK_EVERY:
        accept_clock(session, now)


def accept_clock(session: Session, now: datetime) -> None:
    mark = session.scalar(select(ClockMark)) or ClockMark(id=1)
    if mark.doubted_s or clock_is_wrong(session, now):
        mark.last_jump = now
    mark.last_good, mark.doubted_s = now, 0.0
    session.add(mark)
    resolve_problem(session, WRONG_CLOCK, "", now)
