"""Questions of who is who, for a person to settle, each with its likeliest answers."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import select
from sqlalchemy.orm import Session

from hoofwatch.health.walks import latest_pass
from hoofwatch.store.cows import IS_PRESENT, cow_with_tag, surviving
from hoofwatch.store.listing import Numbered, page_of
from hoofwatch.store.tables.cows import Cow
from hoofwatch.store.tables.gallery import Flank, Sighting
from hoofwatch.store.tables.passes import Pass

QUESTIONS_SHOWN = 6
UNSURE_FOR = timedelta(days=3)

_UNNAMED = select(Cow).where(IS_PRESENT, Cow.number.is_(None))


@dataclass(frozen=True)
class Match:
    cow: Cow
    picture: str | None  # a name in the media folder
    flank_id: str | None  # to show when she has no picture


def unnamed_cows(session: Session, page: int) -> Numbered:
    return page_of(session, _UNNAMED.order_by(Cow.created_at.desc(), Cow.id), page, QUESTIONS_SHOWN)


def unsure_passes(session: Session, now: datetime, page: int) -> Numbered:
    """Recent passes that have a picture but no cow, each with its sighting."""
    query = (
        select(Pass, Sighting)
        .join_from(Pass, Sighting)
        .where(Pass.observed_at >= now - UNSURE_FOR, ~Pass.vouched)
        .where(Pass.cow_id.is_(None), Pass.picture.is_not(None))
        .order_by(Pass.observed_at.desc(), Pass.id.desc())
    )
    return page_of(session, query, page, QUESTIONS_SHOWN)


def likely_matches(session: Session, pass_: Pass) -> list[Match]:
    """The cow whose tag was read, if any, and then those whose coats were most like this one."""
    sighting = session.get(Sighting, pass_.id)
    if sighting is None:
        return []
    tagged = cow_with_tag(session, sighting.tag) if sighting.tag else None
    ranked = sorted(sighting.candidates, key=sighting.candidates.__getitem__, reverse=True)
    cows = dict.fromkeys([tagged, *(surviving(session, cow_id) for cow_id in ranked)])
    return [_match(session, cow, pass_.direction) for cow in cows if cow and cow.present]


def look_alikes(session: Session, cow: Cow) -> list[Match]:
    """The cows that she came closest to on her first pass, when her coat matched none of them."""
    hers = select(Pass).filter_by(cow_id=cow.id).order_by(Pass.observed_at, Pass.id)
    first = session.scalar(hers.limit(1))
    matches = likely_matches(session, first) if first else []
    return [match for match in matches if match.cow is not cow]


def latest_pictured(session: Session, cow: Cow) -> Pass | None:
    return latest_pass(session, cow.id, Pass.picture.is_not(None))


def _match(session: Session, cow: Cow, direction: str) -> Match:
    """Her two sides differ, so the side that this pass showed is preferred."""
    seen = latest_pass(session, cow.id, Pass.picture.is_not(None), Pass.direction == direction)
    flanks = select(Flank.id).filter_by(cow_id=cow.id)
    flank_id = session.scalar(flanks.order_by(Flank.side != direction, Flank.taken_at.desc()))
    return Match(cow, seen.picture if seen else None, flank_id)
