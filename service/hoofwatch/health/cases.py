"""Gives the rules' cases lasting ids, and sends one event for each change in them."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import cast

from sqlalchemy import select
from sqlalchemy.orm import Session

from hoofwatch.gait.mobility import verdict
from hoofwatch.health.course import Case
from hoofwatch.health.reasons import reasons_for
from hoofwatch.herd.rules import SEVERE, STALE_AFTER
from hoofwatch.herd.timeline import log_odds_of, probabilities_of
from hoofwatch.runtime.service import Service
from hoofwatch.store.events import EventType, emit
from hoofwatch.store.payloads import CowLabel, LamenessData
from hoofwatch.store.tables.cows import Cow
from hoofwatch.store.tables.health import Episode
from hoofwatch.store.tables.passes import Pass

STANDING = ("detected", "worsened")
"""After these events, receivers believe that she is lame."""


def is_recent(at: datetime | None, now: datetime) -> bool:
    return at is not None and at >= now - STALE_AFTER


def match_episodes(
    session: Session,
    cow_id: str,
    episodes: Sequence[Episode],
    cases: list[Case],
    after: datetime | None,
    now: datetime,
) -> list[Episode]:
    """Bring the episodes that reach past `after` into line with the cases. Returns them all.

    A case takes over the episode that it overlaps, and an episode with no case is retracted.
    """
    unmatched = [e for e in episodes if not (after and e.ended_at and e.ended_at <= after)]
    unmatched.sort(key=lambda e: (e.state == "retracted", e.told is None, e.detected_at))
    episodes = list(episodes)
    for case in cases:
        if episode := next((e for e in unmatched if _overlap(e, case)), None):
            unmatched.remove(episode)
        else:
            episodes.append(episode := Episode())
        _copy(session, case, episode)
        episode.cow_id = cow_id
        session.add(episode)
    for episode in unmatched:
        _retract(episode, now)
    session.flush()
    return sorted(episodes, key=lambda episode: episode.state == "open")


def _overlap(episode: Episode, case: Case) -> bool:
    ends = [end for end in (episode.ended_at, case.ended_at) if end]
    return not ends or max(episode.onset_at, case.onset_at) <= min(ends)


def _copy(session: Session, case: Case, episode: Episode) -> None:
    episode.pass_id = case.pass_id
    episode.state = case.outcome
    episode.onset_at = case.onset_at
    episode.detected_at = case.detected_at
    episode.worsened_at = case.worsened_at
    episode.ended_at = case.ended_at
    episode.mobility_score, episode.lameness_probability = verdict(probabilities_of(case.log_odds))
    episode.provisional = case.provisional
    episode.reasons = reasons_for(case.cause, session.get_one(Pass, episode.pass_id).drivers)


def _retract(episode: Episode, now: datetime) -> None:
    episode.state = "retracted"
    episode.ended_at = episode.ended_at or max(now, episode.detected_at)


def review_unidentified(
    service: Service, session: Session, passes: Collection[Pass], *, quietly: bool = False
) -> None:
    """A severe pass with no cow is an alert of its own, until somebody says whose it is."""
    now = service.clock()
    times = [pass_.observed_at for pass_ in passes]
    nameless = select(Episode).where(
        Episode.cow_id.is_(None), Episode.detected_at.between(min(times), max(times))
    )
    episodes = {episode.pass_id: episode for episode in session.scalars(nameless)}
    for pass_ in passes:
        episode = episodes.get(pass_.id)
        if pass_.cow_id:
            if episode and episode.state == "open":
                _hand_over(episode, pass_)
            continue
        if pass_.moves_state and not pass_.held and pass_.mobility_score == SEVERE:
            episode = _open_unidentified(session, pass_, episode, now)
        elif episode and episode.state == "open":
            _retract(episode, now)
        if episode:
            current = is_recent(pass_.observed_at, now)
            announce(service, session, episode, current=current, quietly=quietly)


def _hand_over(episode: Episode, pass_: Pass) -> None:
    """Her own refresh then keeps the episode, and tells receivers who she is, or retracts it."""
    episode.cow_id = pass_.cow_id
    episode.told_at = None
    pass_.vouched = True


def _open_unidentified(
    session: Session, pass_: Pass, episode: Episode | None, now: datetime
) -> Episode | None:
    if not is_recent(pass_.observed_at, now) or (episode and episode.dismissed_at):
        return episode
    episode = episode or Episode()
    at, log_odds = pass_.observed_at, log_odds_of(pass_.score_probabilities or [])
    _copy(session, Case(at, at, "severe", pass_.id, pass_.provisional, log_odds), episode)
    session.add(episode)
    session.flush()
    return episode


def announce(
    service: Service, session: Session, episode: Episode, *, current: bool, quietly: bool = False
) -> None:
    """Send whatever receivers have not been told. Only a `current` cow can raise an alarm."""
    now = service.clock()
    if episode.state == "open" and current:
        episode.raised_at = episode.raised_at or now
    news = _news(episode, current)
    if news and not quietly:
        episode.told, episode.told_at = news, episode.worsened_at or episode.detected_at
        episode.revision += 1
        if news == "worsened":
            episode.acknowledged_at = None
        type = cast(EventType, f"lameness.{news}")
        emit(session, type, describe_episode(service, session, episode), now)


def _news(episode: Episode, current: bool) -> str | None:
    standing = episode.told in STANDING
    match episode.state:
        case "open" if current and not (standing and episode.told_at):
            return "detected"
        case "open" if current and episode.worsened_at and episode.told_at:
            return "worsened" if episode.worsened_at > episode.told_at else None
        case "recovered" if standing:
            return "recovered"
        case "dismissed" | "retracted" if episode.told not in (None, "retracted"):
            return "retracted"
    return None


def describe_episode(service: Service, session: Session, episode: Episode) -> LamenessData:
    cow = session.get(Cow, episode.cow_id) if episode.cow_id else None
    return LamenessData(
        episode_id=episode.id,
        revision=episode.revision,
        cow=CowLabel.model_validate(cow) if cow else None,
        mobility_score=episode.mobility_score,
        lameness_probability=episode.lameness_probability,
        provisional=episode.provisional,
        onset_at=episode.onset_at,
        reasons=episode.reasons,
        pass_id=episode.pass_id,
        evidence_url=service.settings.link(f"/passes/{episode.pass_id}"),
    )
