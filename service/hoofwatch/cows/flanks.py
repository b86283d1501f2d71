"""Stored flanks, and which cow's gallery each is in."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from hoofwatch.store.tables.cows import Cow
from hoofwatch.store.tables.gallery import Flank, Sighting
from hoofwatch.store.tables.passes import Pass

LOOSE_FLANKS_LAST = timedelta(days=30)  # a loose flank is one that is in no gallery

_UNCOMMITTED = "gallery changed"


def gallery_of(session: Session, cow_id: str, side: str | None = None) -> Sequence[Flank]:
    """Her pictures, oldest first."""
    query = select(Flank).filter_by(cow_id=cow_id).order_by(Flank.taken_at, Flank.id)
    return session.scalars(query.filter_by(side=side) if side else query).all()


def flank_of(session: Session, pass_id: str) -> Flank | None:
    return session.scalar(select(Flank).filter_by(pass_id=pass_id))


def flank_with_id(session: Session, flank_id: str) -> Flank | None:
    return session.get(Flank, flank_id)


def sighting_of(session: Session, pass_id: str) -> tuple[Sighting, str | None] | None:
    """How a pass got its cow, and that cow's id."""
    sighting = session.get(Sighting, pass_id)
    return (sighting, session.get_one(Pass, pass_id).cow_id) if sighting else None


def delete_flank(session: Session, flank: Flank) -> None:
    move_flank(session, flank, None)
    session.delete(flank)


def move_flank(session: Session, flank: Flank, cow_id: str | None) -> None:
    """Put a flank into a cow's gallery, or with None take it out of the one that it is in."""
    for changed in {flank.cow_id, cow_id}:
        if changed:
            gallery_changed(session, session.get_one(Cow, changed))
    flank.cow_id = cow_id
    if cow_id is None:
        flank.descriptor = flank.descriptor_version = None


def gallery_changed(session: Session, cow: Cow) -> None:
    """Make every process read her gallery again. Call it too when she leaves or comes back."""
    cow.gallery_revision = (session.scalar(select(func.max(Cow.gallery_revision))) or 0) + 1
    session.info[_UNCOMMITTED] = True


def has_uncommitted_changes(session: Session) -> bool:
    return _UNCOMMITTED in session.info


def drop_loose_flanks(session: Session, stored_before: datetime) -> None:
    session.execute(delete(Flank).where(Flank.cow_id.is_(None), Flank.stored_at < stored_before))


def any_gallery(session: Session) -> bool:
    return session.scalar(select(Flank.id).where(Flank.cow_id.is_not(None)).limit(1)) is not None
