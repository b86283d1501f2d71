"""Joins two records that one cow's coat has started."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from hoofwatch.cows.corrections import merge_cows
from hoofwatch.cows.edits import were_parted
from hoofwatch.herd.milkings import MILKING
from hoofwatch.runtime.service import Service
from hoofwatch.store.tables.cows import Cow
from hoofwatch.store.tables.passes import Pass

PASSES_COMPARED = 60


def merge_if_one(service: Service, session: Session, one: str, other: str, side: str) -> str | None:
    """Merges two records that one pass surely matches, unless something shows they are two cows.

    Returns the record that is kept.
    """
    cows = (session.get_one(Cow, cow_id) for cow_id in (one, other))
    kept, newer = sorted(cows, key=lambda cow: (not (cow.number or cow.tag), cow.created_at))
    if newer.number or newer.tag or were_parted(session, one, other):
        return None
    latest = select(Pass.observed_at).filter_by(direction=side).order_by(Pass.observed_at.desc())
    ours, theirs = (
        session.scalars(latest.filter_by(cow_id=cow_id).limit(PASSES_COMPARED)).all()
        for cow_id in (one, other)
    )
    if any(abs(hers - others) <= MILKING for hers in ours for others in theirs):
        return None
    merge_cows(service, session, newer, kept, "coats")
    return kept.id
