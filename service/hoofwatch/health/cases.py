"""Gives each case that the rules find a lasting episode, which keeps its id and its answers."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from hoofwatch.gait.mobility import verdict
from hoofwatch.health.course import Case
from hoofwatch.health.reasons import CAUSES, present_reason, signs_of
from hoofwatch.herd.rules import STALE_AFTER
from hoofwatch.herd.timeline import probabilities_of
from hoofwatch.store.tables.base import new_id
from hoofwatch.store.tables.health import Answer, Episode
from hoofwatch.store.tables.passes import Pass

STANDING = ("detected", "worsened")
"""After these events, receivers believe that she is lame."""


Pairing = Mapping[str, str]  # each episode's id, and when its case was detected


def pairing_of(session: Session, cow_ids: Iterable[str | None]) -> Pairing:
    theirs = select(Episode.id, Episode.detected_at).where(
        Episode.cow_id.in_(cow_ids), ~Episode.void
    )
    return {id: at.isoformat() for id, at in session.execute(theirs)}


def is_recent(at: datetime | None, now: datetime) -> bool:
    return at is not None and at >= now - STALE_AFTER


def episodes_found_on(session: Session, cow_ids: list[str]) -> list[Episode]:
    """All that may be hers, void or not: those of her records, and of her once nameless passes."""
    owner = select(Pass.cow_id).where(Pass.id == Episode.nameless_pass_id).scalar_subquery()
    nameless = Episode.found_on.is_(None) & (owner == cow_ids[0])
    return list(session.scalars(select(Episode).where(Episode.found_on.in_(cow_ids) | nameless)))


def answers_to(session: Session, episodes: Sequence[Episode]) -> Sequence[Answer]:
    if not episodes:
        return []
    answers = select(Answer).where(Answer.episode_id.in_(episode.id for episode in episodes))
    return session.scalars(answers.order_by(Answer.made_at)).all()


def pair_up(
    cow_id: str, cases: Sequence[Case], episodes: Sequence[Episode], former: Pairing
) -> list[tuple[Case, Episode]]:
    """Each case with the episode that fits it best, or else with a new one.

    `former` is how they were paired before a change that is being undone.
    """

    def misfit(case: Case, episode: Episode) -> tuple[Any, ...]:
        hers = episode.cow_id == cow_id
        return (
            former.get(episode.id) != case.detected_at.isoformat(),
            not (hers and not episode.void and episode.detected_at == case.detected_at),
            case.outcome == "retracted",
            not _was_found_in(episode, case),
            episode.void,
            episode.told not in STANDING,
            episode.found_on != cow_id,
            case.detected_at,
            episode.id,
        )

    fits = [(case, episode) for case in cases for episode in episodes if _fits(episode, case)]
    chosen: dict[int, Episode] = {}
    for case, episode in sorted(fits, key=lambda pair: misfit(*pair)):
        if episode not in chosen.values():
            chosen.setdefault(id(case), episode)
    return [(case, chosen.get(id(case)) or new_episode(case, found_on=cow_id)) for case in cases]


def new_episode(case: Case, **anchor: str) -> Episode:
    return Episode(id=new_id(), found_at=case.detected_at, revision=0, **anchor)


def _was_found_in(episode: Episode, case: Case) -> bool:
    at = episode.found_at or episode.detected_at
    return case.onset_at <= at <= (case.ended_at or at)


def _fits(episode: Episode, case: Case) -> bool:
    # Late passes can undo a case and prove a later one. Receivers then need hear of only one.
    untold_end = episode.state == "retracted" and episode.told in STANDING
    return (
        _was_found_in(episode, case) or overlap(episode, case) or (untold_end and not case.ended_at)
    )


def overlap(episode: Episode, other: Episode | Case) -> bool:
    ends = [end for end in (episode.ended_at, other.ended_at) if end]
    return not ends or max(episode.onset_at, other.onset_at) <= min(ends)


def write_episode(
    session: Session,
    episode: Episode,
    case: Case,
    answers: Sequence[Answer],
    present: tuple[Sequence[float], bool, datetime] | None = None,
) -> None:
    """`present` is her log-odds now, whether they are provisional, and when she was scored.

    An open case gives those. One that is over is remembered as it was when it opened or worsened.
    """
    log_odds, provisional, scored_at = present or (case.log_odds, case.provisional, None)
    score, probability = verdict(probabilities_of(log_odds))
    latest = case.shown_by[1] if present and case.shown_by else None
    with session.no_autoflush:
        shown = latest or case.pass_id
        drivers = session.get_one(Pass, shown).drivers if shown else []
    reason = present_reason(case, score, scored_at) if scored_at else CAUSES[case.cause]
    seen = (
        answer.made_at
        for answer in answers
        if (answer.episode_id, answer.kind) == (episode.id, "acknowledge")
        and answer.at >= (case.worsened_at or answer.at)
    )
    episode.state, episode.cause = case.outcome, case.cause
    episode.void, episode.replaced_by = False, None
    episode.pass_id, episode.latest_pass_id = case.pass_id, latest
    episode.onset_at, episode.detected_at = case.onset_at, case.detected_at
    episode.worsened_at, episode.ended_at = case.worsened_at, case.ended_at
    episode.mobility_score, episode.lameness_probability = score, probability
    episode.provisional, episode.reasons = provisional, [reason, *signs_of(drivers)]
    episode.acknowledged_at = next(seen, None)
    session.add(episode)


def make_void(episode: Episode, others: Sequence[Episode], now: datetime) -> None:
    """The facts no longer give its case, though that may now be part of one of the `others`."""
    episode.state, episode.void, episode.latest_pass_id = "retracted", True, None
    episode.cow_id = episode.found_on
    episode.ended_at = episode.ended_at or max(now, episode.detected_at)
    covering = (other.id for other in others if overlap(episode, other))
    episode.replaced_by = next(covering, None)
