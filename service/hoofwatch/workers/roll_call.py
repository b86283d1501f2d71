"""A second look at passes whose tag was missed, once the milking is over.

A solid coat cannot be picked out of a hundred like it. But each cow leaves the parlour once, so
when tags and coats have accounted for the rest, only a few cows are left for it to be.
"""

from datetime import timedelta

from sqlalchemy import select
from sqlalchemy.orm import Session

from hoofwatch.herd.matching import decide_among_missing
from hoofwatch.store.cows import IS_PRESENT
from hoofwatch.store.gallery import flank_of
from hoofwatch.store.tables.cows import Cow
from hoofwatch.store.tables.gallery import Sighting
from hoofwatch.store.tables.passes import Pass
from hoofwatch.store.tables.tags import TagReader
from hoofwatch.store.tags import MILKING
from hoofwatch.workers import gallery
from hoofwatch.workers.coat_index import coat_of
from hoofwatch.workers.health import passes_moved
from hoofwatch.workers.service import Service

STEP = timedelta(minutes=30)
REGULARS_WITHIN = timedelta(days=3)
MOST_MISSING = 0.15  # of the regulars; with more, the tags have not narrowed the field


def call_rolls(service: Service) -> None:
    due = select(TagReader).where(TagReader.roll_called_to < service.clock() - MILKING - STEP)
    while not service.stopping.is_set():
        with service.database.write() as session:
            reader = session.scalar(due.limit(1))
            if reader is None:
                return
            reader.roll_called_to = max(reader.roll_called_to, service.clock() - REGULARS_WITHIN)
            _call_roll(service, session, reader)
            reader.roll_called_to += STEP


def _call_roll(service: Service, session: Session, reader: TagReader) -> None:
    start, end = reader.roll_called_to, reader.roll_called_to + STEP
    unknown = session.execute(
        select(Pass, Sighting)
        .join(Sighting, Sighting.pass_id == Pass.id)
        .where(Pass.camera_id == reader.camera_id, Pass.observed_at.between(start, end))
        .where(Pass.moves_state, Pass.cow_id.is_(None), Sighting.method == "unsure", Sighting.clear)
    ).all()
    if not unknown:
        return
    seen = select(Cow.id).join(Pass).where(Pass.camera_id == reader.camera_id, IS_PRESENT)
    regulars = set(
        session.scalars(seen.where(Pass.observed_at.between(start - REGULARS_WITHIN, end)))
    )
    this_milking = Pass.observed_at.between(start - MILKING, end + MILKING)
    missing = regulars - set(session.scalars(seen.where(this_milking)))
    if len(missing) > MOST_MISSING * len(regulars):
        return
    for pass_, sighting in unknown:
        if flank := flank_of(session, pass_.id):
            likeness = gallery.likeness_to(session, coat_of(flank), flank.side, missing)
            if cow_id := decide_among_missing(likeness, sighting.candidates):
                pass_.cow_id, sighting.method = cow_id, "roll_call"
                missing.remove(cow_id)
                passes_moved(service, session, [pass_])
