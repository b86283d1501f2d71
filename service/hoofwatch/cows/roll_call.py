"""A second look at passes that were in doubt, once their milking is over.

Each cow leaves the parlour once, so by then most of her look-alikes are accounted for. With tags so
few are left that even a solid coat can be picked out. A pass that stays in doubt is looked at again
at doubling intervals, since her gallery may have been started or improved.
"""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from sqlalchemy import select
from sqlalchemy.orm import Session

from hoofwatch.cows import gallery
from hoofwatch.cows.coat_index import coat_of
from hoofwatch.cows.duplicates import merge_if_one
from hoofwatch.cows.flanks import flank_of
from hoofwatch.cows.identify import candidates_of, passes_beside, roll_of, share_cow
from hoofwatch.cows.matching import Verdict, decide, decide_among_missing
from hoofwatch.cows.moving import move_passes
from hoofwatch.cows.retries import next_try
from hoofwatch.herd.milkings import MILKING
from hoofwatch.runtime.service import Service
from hoofwatch.store.cows import IS_PRESENT, new_cow
from hoofwatch.store.tables.cows import Cow
from hoofwatch.store.tables.gallery import Flank, Sighting
from hoofwatch.store.tables.passes import Pass
from hoofwatch.store.tables.tags import TagReader

REGULARS_WITHIN = timedelta(days=3)  # a regular is a cow that this camera has seen in this time
MOST_MISSING = 0.15  # of the regulars; with more, the roll has not narrowed the field


@dataclass
class _Absentees:
    """The regulars of one camera that one milking has not accounted for."""

    cows: set[str]
    are_few: bool


def call_rolls(service: Service) -> None:
    """Each pass is a transaction of its own, so that cameras never wait long."""
    now = service.clock()
    due = select(Sighting).where(Sighting.review_at <= now).order_by(Sighting.review_at).limit(1)
    absentees: dict[tuple[str | None, datetime], _Absentees] = {}
    while not service.stopping.is_set():
        with service.database.write() as session:
            sighting = session.scalar(due)
            if sighting is None:
                return
            pass_ = session.get_one(Pass, sighting.pass_id)
            flank = flank_of(session, pass_.id)
            if flank and sighting.method in ("unsure", "coat"):
                hour = pass_.camera_id, pass_.observed_at.replace(minute=0, second=0, microsecond=0)
                if hour not in absentees:
                    absentees[hour] = _absentees(session, *hour)
                _look_again(service, session, pass_, flank, absentees[hour])
            in_doubt = flank and sighting.method == "unsure"
            sighting.review_at = next_try(pass_.observed_at, now) if in_doubt else None


def _absentees(session: Session, camera_id: str | None, at: datetime) -> _Absentees:
    seen = select(Cow.id).join(Pass).where(Pass.camera_id == camera_id, IS_PRESENT)
    regulars, present = (
        set(session.scalars(seen.where(Pass.observed_at.between(at - reach, at + reach))))
        for reach in (REGULARS_WITHIN, MILKING)
    )
    missing = regulars - present
    return _Absentees(missing, len(missing) <= MOST_MISSING * len(regulars))


def _look_again(
    service: Service, session: Session, pass_: Pass, flank: Flank, absent: _Absentees
) -> None:
    coat, sighting = coat_of(flank), session.get_one(Sighting, pass_.id)
    likeness = gallery.search(service, session, coat, flank.side)
    roll = roll_of(session, pass_, likeness, passes_beside(session, pass_))
    if pass_.cow_id:
        roll = replace(roll, passed=set(roll.passed) - {pass_.cow_id})
    verdict = decide(likeness, coat.markings, replace(roll, nearly_complete=absent.are_few))
    if verdict.twins and (cow_id := merge_if_one(service, session, *verdict.twins, flank.side)):
        verdict = Verdict(cow_id)
    if pass_.cow_id:
        return
    sighting.candidates = candidates_of(likeness.cows)
    cow_id = new_cow(session, service.clock()).id if verdict.is_new else verdict.cow_id
    if cow_id is None and absent.are_few and _has_reader(session, pass_):
        missing = gallery.likeness_to(session, coat, flank.side, absent.cows)
        cow_id = decide_among_missing(missing, likeness.cows)
    if cow_id:
        move_passes(service, session, [pass_], cow_id, "roll_call")
        absent.cows.discard(cow_id)
        if verdict.teaches:
            gallery.learn(session, flank, cow_id)
        share_cow(service, session, pass_, verdict.strangers)


def _has_reader(session: Session, pass_: Pass) -> bool:
    """With a tag reader every cow in the lane has a record, so no pass can be an unknown cow."""
    return session.scalar(select(TagReader.id).filter_by(camera_id=pass_.camera_id)) is not None
