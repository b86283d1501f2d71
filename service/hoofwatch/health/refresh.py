"""Keeps each cow's stored state in step with her passes and treatments."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import datetime, timedelta, tzinfo
from itertools import groupby

from sqlalchemy.orm import Session

from hoofwatch.errors import InputError
from hoofwatch.health.cases import announce, is_recent, match_episodes, review_unidentified
from hoofwatch.health.course import Case
from hoofwatch.health.queries import episodes_of
from hoofwatch.health.timelines import HistoryWriter, entries_after
from hoofwatch.herd.calendar import farm_day, monday_of
from hoofwatch.herd.rules import Rules, rules_for
from hoofwatch.herd.timeline import Entry, ScoredPass
from hoofwatch.herd.treatments import Finding, Foot
from hoofwatch.runtime.service import Service
from hoofwatch.store.cows import ids_of, present_id
from hoofwatch.store.passes import Changed, rise_of, rows_with_ids
from hoofwatch.store.tables.cows import Cow
from hoofwatch.store.tables.health import Treatment
from hoofwatch.store.tables.passes import Pass

CLOCK_SLACK = timedelta(minutes=10)
NAMED_WITHIN = timedelta(minutes=15)  # a tag names a pass late, but in time to judge the milking


def refresh_cow(
    service: Service,
    session: Session,
    cow_id: str,
    since: datetime | None = None,
    *,
    quietly: bool = False,
) -> None:
    """Work out her state and episodes again, given that nothing before `since` has changed.

    `quietly` sends no event now: whatever is still news goes out with her next pass.
    """
    cow = session.get_one(Cow, cow_id)
    zone, rules = service.settings.timezone, rules_for(service.settings.alert_sensitivity)
    if cow.merged_into:  # her episodes are left for the cow that she now is
        HistoryWriter(session, cow, zone, rules, None).save()
        return
    history = HistoryWriter(session, cow, zone, rules, since)
    episodes = episodes_of(session, cow_id)
    entries = entries_after(session, ids_of(session, cow_id), episodes, history.resumes_after)
    cases = list(_follow(history, entries, rules, zone))
    history.save()

    now = service.clock()
    current = cow.present and is_recent(history.course.trend.last_at, now)
    for episode in match_episodes(session, cow_id, episodes, cases, history.resumes_after, now):
        announce(service, session, episode, current=current, quietly=quietly)


def _follow(
    history: HistoryWriter, entries: list[Entry], rules: Rules, zone: tzinfo
) -> Iterator[Case]:
    """Write her days and weeks, and yield each case that was already open or has begun."""
    if history.course.case:
        yield history.course.case
    days = [(day, list(same)) for day, same in groupby(entries, lambda e: farm_day(e.at, zone))]
    for week, its_days in groupby(days, lambda day: monday_of(day[0])):
        scored = False
        for day, its_entries in its_days:
            yield from filter(None, [history.course.follow(entry, rules) for entry in its_entries])
            if passes := sum(isinstance(entry, ScoredPass) for entry in its_entries):
                history.note_day(day, passes)
                scored = True
        history.note_week(week, its_entries[-1].at, scored)


def passes_moved(
    service: Service,
    session: Session,
    passes: Collection[Pass],
    former_cow_ids: Iterable[str | None] = (),
) -> None:
    """Call after passes have been added, or given to another cow."""
    if not passes:
        return
    for pass_ in passes:
        if pass_.rise is None and service.clock() - pass_.observed_at < NAMED_WITHIN:
            pass_.rise = rise_of(session, pass_, service.settings.timezone)
    review_unidentified(service, session, passes)
    since = min(pass_.observed_at for pass_ in passes)
    cow_ids = dict.fromkeys([*former_cow_ids, *(pass_.cow_id for pass_ in passes)])
    for cow_id in filter(None, cow_ids):
        refresh_cow(service, session, cow_id, since)


def scores_changed(
    service: Service, session: Session, changed: Sequence[Changed], *, quietly: bool = False
) -> None:
    """`passes_moved` for thousands of passes that were rescored, held or released in bulk."""
    since: dict[str, datetime] = {}
    for _, cow_id, at in changed:
        if cow_id:
            since[cow_id] = min(at, since.get(cow_id, at))
    for cow_id, at in since.items():
        refresh_cow(service, session, cow_id, at, quietly=quietly)
    if nameless := [pass_id for pass_id, cow_id, _ in changed if cow_id is None]:
        passes = list(rows_with_ids(session, Pass, nameless))
        review_unidentified(service, session, passes, quietly=quietly)


def record_treatment(
    service: Service,
    session: Session,
    cow_id: str,
    treated_at: datetime,
    foot: Foot | None,
    finding: Finding,
    note: str | None = None,
) -> Treatment:
    if treated_at > service.clock() + CLOCK_SLACK:
        raise InputError("treated_at: that time is in the future")
    treatment = Treatment(
        cow_id=cow_id, treated_at=treated_at, foot=foot, finding=finding, note=note
    )
    session.add(treatment)
    refresh_cow(service, session, present_id(session, cow_id), treated_at)
    return treatment


def remove_treatment(service: Service, session: Session, treatment: Treatment) -> None:
    session.delete(treatment)
    refresh_cow(service, session, present_id(session, treatment.cow_id), treatment.treated_at)
