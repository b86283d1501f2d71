"""Mends the record once a clock that jumped is believed again."""

from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import select, update
from sqlalchemy.orm import QueryableAttribute, Session

from hoofwatch.health.updates import cow_changed, passes_changed
from hoofwatch.intake.amending import mark_held, note_passes
from hoofwatch.runtime.service import Service
from hoofwatch.store import clock
from hoofwatch.store.cows import present_id
from hoofwatch.store.passes import CHANGED
from hoofwatch.store.problems import open_problem
from hoofwatch.store.tables.calibrations import CameraView, Hold
from hoofwatch.store.tables.clock import ClockMark
from hoofwatch.store.tables.health import Answer, Episode, Flag, PendingUpdate, Treatment
from hoofwatch.store.tables.passes import Pass

LONGEST_UNCONFIRMED = timedelta(days=31)
"""A longer step back moves no dates unless a person confirms it: a flat battery gives 1970."""

NOTICED_WITHIN = timedelta(days=1)

_TIMES: tuple[QueryableAttribute[Any], ...] = (
    *(Pass.observed_at, Hold.since, Hold.until, Hold.released_at, CameraView.since),
    *(Treatment.treated_at, Treatment.recorded_at, Treatment.case_proven_at),
    *(Answer.at, Answer.made_at, Flag.flagged_at, PendingUpdate.announce_at),
    *(Episode.found_at, Episode.onset_at, Episode.detected_at, Episode.ended_at),
    *(Episode.raised_at, Episode.told_at),
)


def watch_clock(service: Service, session: Session, elapsed_s: float) -> None:
    """A clock that has stayed "wrong" for a day of running is accepted."""
    now, doubt = service.clock(), _doubt(service, session)
    clock.check_clock(session, now, elapsed_s)
    if doubt and not clock.clock_is_wrong(session, now) and doubt[1] <= LONGEST_UNCONFIRMED:
        _mend(service, session, *doubt)


def confirm_clock(service: Service, session: Session) -> None:
    doubt = _doubt(service, session)
    clock.accept_clock(session, service.clock())
    if doubt:
        _mend(service, session, *doubt)


def _doubt(service: Service, session: Session) -> tuple[datetime, timedelta] | None:
    """If the clock is doubted: since when, and how far it stepped back."""
    now = service.clock()
    if not clock.clock_is_wrong(session, now):
        return None
    problem = open_problem(session, clock.WRONG_CLOCK, "")
    since = min(problem.since, now) if problem else now
    return since, session.execute(select(ClockMark.last_good)).scalar_one() - since


def _mend(service: Service, session: Session, since: datetime, step_back: timedelta) -> None:
    now = service.clock()
    # A live pass has a camera, so only a doubted clock keeps it from counting. The clock may have
    # jumped some time before that was noticed.
    doubted = session.scalars(
        select(Pass)
        .where(Pass.observed_at.between(since - NOTICED_WITHIN, now), ~Pass.moves_state)
        .where(Pass.recording_id.is_(None), Pass.camera_id.is_not(None))
    ).all()
    if step_back > timedelta():
        _move_back(service, session, now + clock.MAX_STEP_BACK, step_back)
    for pass_ in doubted:
        pass_.moves_state = True
    mark_held(session, doubted)
    note_passes(service, session, doubted)


def _move_back(service: Service, session: Session, after: datetime, step: timedelta) -> None:
    """Whatever is dated in the future was dated by the clock while it ran fast."""
    ahead = session.execute(select(*CHANGED).where(Pass.observed_at > after))
    passes_changed(service, session, [(id, cow_id, at - step) for id, cow_id, at in ahead])
    trimmed = select(Treatment.cow_id).where(Treatment.treated_at > after)
    answered = select(Episode.cow_id).join(Answer, Answer.episode_id == Episode.id)
    answered = answered.where(Answer.made_at > after)
    flagged = select(Flag.cow_id).where(Flag.flagged_at > after)
    for cow_id in session.scalars(trimmed.union(answered, flagged)).all():
        if cow_id:
            cow_changed(service, session, present_id(session, cow_id), after - step)
    for column in _TIMES:
        (key,) = column.class_.__mapper__.primary_key
        rows = session.execute(select(key, column).where(column > after))
        if moved := [{key.name: id, column.key: at - step} for id, at in rows]:
            session.execute(update(column.class_), moved)
