"""Derives a cow's state, days, weeks and episodes from the facts. It sends no event.

The facts are her passes, her trims, people's scores, flags and answers, and whether she is in the
herd. Code that changes one tells `health.updates`, which calls this.
"""

from collections.abc import Iterable
from datetime import datetime

from sqlalchemy import select
from sqlalchemy.orm import Session

from hoofwatch.health import cases
from hoofwatch.health.course import Case, Course
from hoofwatch.health.timelines import HistoryWriter, clear_history, entries_after
from hoofwatch.herd.calendar import day_start
from hoofwatch.herd.rules import SEVERE, STALE_AFTER, rules_for
from hoofwatch.herd.timeline import Opinion, Reading, log_odds_of
from hoofwatch.runtime.service import Service
from hoofwatch.store.cows import ids_of
from hoofwatch.store.passes import COUNTS
from hoofwatch.store.rows import in_batches
from hoofwatch.store.tables.cows import Cow
from hoofwatch.store.tables.health import Episode
from hoofwatch.store.tables.passes import Pass


def refresh_cow(
    service: Service,
    session: Session,
    cow_id: str,
    since: datetime | None = None,
    former: cases.Pairing | None = None,
) -> list[Episode]:
    """Given that no fact before `since` has changed. Returns all her episodes."""
    cow, now = session.get_one(Cow, cow_id), service.clock()
    if cow.merged_into:  # her episodes are left for the cow that she now is
        clear_history(session, cow_id)
        return []
    zone, rules = service.settings.timezone, rules_for(service.settings.alert_sensitivity)
    cow_ids = ids_of(session, cow_id)
    episodes = cases.episodes_found_on(session, cow_ids)
    answers = cases.answers_to(session, episodes)
    while True:
        history = HistoryWriter(session, cow, zone, rules, since)
        entries = entries_after(session, cow_ids, episodes, answers, history)
        since = history.resumes_after
        if not (since and entries) or isinstance(entries[0], Reading | Opinion):
            break  # otherwise that entry belongs to the week before, which must be followed again
    found, course = history.follow(entries), history.course
    history.save()

    def is_settled(episode: Episode) -> bool:
        over = episode.state != "lapsed" and not episode.void and episode.ended_at
        return bool(over and since and over <= since)

    unsettled = [episode for episode in episodes if not is_settled(episode)]
    pairs = cases.pair_up(cow_id, found, unsettled, former or {})
    kept = [episode for _, episode in pairs]
    with session.no_autoflush:
        for case, episode in pairs:
            episode.cow_id = cow_id
            if case is course.case and (scored_at := course.scored_at):
                present = course.log_odds(rules), course.is_provisional, scored_at
                cases.write_episode(session, episode, case, answers, present)
                _raise_or_lapse(service, episode, cow, course, scored_at)
            else:
                cases.write_episode(session, episode, case, answers)
        for episode in unsettled:
            if episode not in kept:
                cases.make_void(episode, [*kept, *filter(is_settled, episodes)], now)
    return list({*episodes, *kept})


def _raise_or_lapse(
    service: Service, episode: Episode, cow: Cow, course: Course, scored_at: datetime
) -> None:
    """An open case becomes an alert once she needs looking at and has been scored lately."""
    now = service.clock()
    if episode.raised_at and not cases.is_recent(scored_at, episode.raised_at):
        episode.raised_at = None  # the passes that made it news were not hers
    if not cow.present:
        left_at = day_start(cow.left_on, service.settings.timezone) if cow.left_on else scored_at
        episode.state, episode.ended_at = "lapsed", max(left_at, scored_at)
    elif course.state != "recovering" and cases.is_recent(scored_at, now):
        episode.raised_at = episode.raised_at or now


def refresh_nameless(service: Service, session: Session, pass_ids: Iterable[str]) -> list[Episode]:
    """A severe pass with no cow is a case of its own, for as long as she could be found."""
    now, changed = service.clock(), []
    severe = COUNTS & (Pass.mobility_score == SEVERE)
    for batch in in_batches(pass_ids):
        rows = session.execute(
            select(Pass, Episode, severe)
            .outerjoin(Episode, Episode.nameless_pass_id == Pass.id)
            # The `+ ""` keeps the database off the index of cows, where nameless passes are many.
            .where(Pass.id.in_(batch), (Pass.cow_id + "").is_(None))
            .where(severe | Episode.id.is_not(None))
        )
        for pass_, episode, is_severe in rows.all():
            if is_severe and (episode or cases.is_recent(pass_.observed_at, now)):
                changed.append(_nameless_case(session, pass_, episode, now))
            elif episode:
                cases.make_void(episode, [], now)
                changed.append(episode)
    return changed


def _nameless_case(
    session: Session, pass_: Pass, episode: Episode | None, now: datetime
) -> Episode:
    at, log_odds = pass_.observed_at, log_odds_of(pass_.score_probabilities or [])
    case = Case(at, at, "severe", pass_.id, pass_.provisional, log_odds)
    episode = episode or cases.new_episode(case, nameless_pass_id=pass_.id)
    answers = cases.answers_to(session, [episode])
    cases.write_episode(session, episode, case, answers)
    episode.cow_id, episode.raised_at = None, episode.raised_at or now
    if dismissed := [answer.at for answer in answers if answer.kind == "dismiss"]:
        episode.state, episode.ended_at = "dismissed", dismissed[0]
    elif not cases.is_recent(at, now):
        episode.state, episode.ended_at = "lapsed", at + STALE_AFTER
    return episode
