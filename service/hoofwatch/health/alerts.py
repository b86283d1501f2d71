"""What a farmer can do with a lameness alert."""

from sqlalchemy.orm import Session

from hoofwatch.errors import InputError
from hoofwatch.health.cases import announce
from hoofwatch.health.refresh import refresh_cow
from hoofwatch.runtime.service import Service
from hoofwatch.store.tables.health import Episode


def acknowledge(service: Service, session: Session, episode: Episode) -> None:
    """It has been seen. She stays on the list until she is treated or mends."""
    episode.acknowledged_at = episode.acknowledged_at or service.clock()


def dismiss(service: Service, session: Session, episode: Episode) -> None:
    """She is not lame. How she walks now becomes her usual, so only a decline alerts again."""
    if episode.state == "dismissed":
        return
    if episode.state != "open":
        raise InputError(f"this alert is already {episode.state}")
    episode.dismissed_at = max(service.clock(), episode.detected_at)
    if episode.cow_id:
        refresh_cow(service, session, episode.cow_id, episode.dismissed_at)
    else:
        episode.state, episode.ended_at = "dismissed", episode.dismissed_at
        announce(service, session, episode, current=False)
