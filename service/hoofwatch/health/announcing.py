"""Lameness events: the difference between what receivers were last told and what is now true."""

from collections.abc import Iterable
from typing import Any

from sqlalchemy.orm import Session

from hoofwatch.health.cases import STANDING
from hoofwatch.runtime.service import Service
from hoofwatch.store.cows import present_id
from hoofwatch.store.events import EventType, emit
from hoofwatch.store.payloads import CowLabel, LamenessData
from hoofwatch.store.tables.cows import Cow
from hoofwatch.store.tables.health import Episode


def is_alert(episode: Episode) -> bool:
    """Whether receivers should now believe that she is lame."""
    return episode.state == "open" and episode.raised_at is not None


def announce(service: Service, session: Session, episodes: Iterable[Episode]) -> None:
    """Endings go first, so the last word on a cow that is lame is always that she is."""
    just_cleared = set()
    for episode in sorted(episodes, key=lambda each: (is_alert(each), each.detected_at, each.id)):
        news = news_of(session, episode)
        if is_alert(episode) and episode.cow_id in just_cleared and news != "lameness.worsened":
            news = "lameness.detected"
        if news:
            _send(service, session, episode, news)
            if episode.told_cow:
                just_cleared.add(episode.told_cow["id"])


def news_of(session: Session, episode: Episode) -> EventType | None:
    standing = episode.told in STANDING
    if episode.state == "lapsed":
        return None
    if episode.state == "recovered":
        return "lameness.recovered" if standing else None
    if not is_alert(episode):
        return None if episode.told in (None, "retracted") else "lameness.retracted"
    cow = _label(session, episode.cow_id)
    if not standing or _is_newly_known(session, episode, cow):
        return "lameness.detected"
    if _is_worse(episode):
        return "lameness.worsened"
    return "alert.moved" if cow != episode.told_cow else None


def _is_newly_known(session: Session, episode: Episode, cow: dict[str, Any] | None) -> bool:
    """She has got her first number, or a pass that was nameless has gone to a different cow."""
    told = episode.told_cow
    if not (told and cow):
        return told != cow
    is_another = episode.nameless_pass_id and present_id(session, told["id"]) != cow["id"]
    return bool(is_another or (cow["number"] and not told["number"]))


def _is_worse(episode: Episode) -> bool:
    """Late passes can move the time at which she became severe, which is no news."""
    if not (episode.worsened_at and episode.told_at) or episode.worsened_at <= episode.told_at:
        return False
    return not episode.cause == episode.told_cause == "severe"


def _send(service: Service, session: Session, episode: Episode, news: EventType) -> None:
    if news != "alert.moved":
        episode.told = news.removeprefix("lameness.")
    if not episode.void:  # a void one is withdrawn under the name that it went out with
        episode.told_cow = _label(session, episode.cow_id)
    episode.told_at, episode.told_cause = episode.worsened_at or episode.detected_at, episode.cause
    episode.revision += 1
    data = describe_episode(service, session, episode).model_dump() | {"cow": episode.told_cow}
    emit(session, news, data, service.clock())


def _label(session: Session, cow_id: str | None) -> dict[str, Any] | None:
    return CowLabel.model_validate(session.get(Cow, cow_id)).model_dump() if cow_id else None


def describe_episode(service: Service, session: Session, episode: Episode) -> LamenessData:
    cow = session.get(Cow, episode.cow_id) if episode.cow_id else None
    page = f"/passes/{episode.shown_by}" if episode.shown_by else f"/cows/{episode.cow_id}"
    return LamenessData(
        episode_id=episode.id,
        revision=episode.revision,
        cow=CowLabel.model_validate(cow) if cow else None,
        mobility_score=episode.mobility_score,
        lameness_probability=episode.lameness_probability,
        provisional=episode.provisional,
        onset_at=episode.onset_at,
        reasons=episode.reasons,
        pass_id=episode.shown_by,
        evidence_url=service.settings.link(page),
        replaced_by=episode.replaced_by,
    )
