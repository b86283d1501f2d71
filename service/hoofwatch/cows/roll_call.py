"""A second look at passes that were in doubt, once their milking is over.

Each cow leaves the parlour once, so by then most of her look-alikes are accounted for. With tags so
few are left that even a solid coat can be picked out. A pass that stays in doubt is looked at again
at doubling intervals, since her gallery may have been started or improved.
"""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from sqlalchemy import ColumnElement, and_, select
from sqlalchemy.orm import Session

from hoofwatch.cows import gallery
from hoofwatch.cows.coat_index import coat_of
from hoofwatch.cows.duplicates import merge_if_one
from hoofwatch.cows.flanks import flank_of
from hoofwatch.cows.identify import candidates_of, passes_beside, roll_of, share_cow
from hoofwatch.cows.matching import Verdict, decide
from hoofwatch.cows.moving import move_passes
from hoofwatch.cows.retries import next_try
from hoofwatch.herd.milkings import MILKING
from hoofwatch.runtime.service import Service
from hoofwatch.store.cows import IS_PRESENT, new_cow
from hoofwatch.store.listing import count_of
from hoofwatch.store.tables.cows import Cow
from hoofwatch.store.tables.gallery import Flank, Sighting
from hoofwatch.store.tables.passes import Pass

REGULARS_WITHIN = timedelta(days=3)  # a regular is a cow that this camera has seen in this time
MOST_MISSING = 200  # with more, the roll has not narrowed the field, and comparing them is slow
READER_WORKS_WITHIN = timedelta(minutes=5)  # most passes this near to hers must have had a tag
UNREAD_NEWCOMERS = 0.1  # cows a milking that have no record yet, and whose tag is missed too


@dataclass
class _Absentees:
    """The regulars that one milking has not accounted for, and the passes that may be theirs."""

    cows: set[str]
    spare_passes: int  # how many more passes without a cow there are than missing cows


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
    seen = select(Cow.id).join(Pass).where(IS_PRESENT)
    regulars, present = (
        set(session.scalars(seen.where(_near(camera_id, at, reach))))
        for reach in (REGULARS_WITHIN, MILKING)
    )
    missing = regulars - present
    unnamed = select(Pass.id).where(_near(camera_id, at, MILKING), Pass.cow_id.is_(None))
    return _Absentees(missing, max(count_of(session, unnamed) - len(missing), 0))


def _near(camera_id: str | None, at: datetime, reach: timedelta) -> ColumnElement[bool]:
    return and_(Pass.camera_id == camera_id, Pass.observed_at.between(at - reach, at + reach))


def _look_again(
    service: Service, session: Session, pass_: Pass, flank: Flank, absent: _Absentees
) -> None:
    coat, sighting = coat_of(flank), session.get_one(Sighting, pass_.id)
    by_elimination = (
        not pass_.cow_id and len(absent.cows) <= MOST_MISSING and _was_read(session, pass_)
    )
    missing = absent.cows if by_elimination else set()
    likeness = gallery.search(service, session, coat, flank.side, pass_.id, also=missing)
    roll = roll_of(session, pass_, likeness, passes_beside(session, pass_))
    if pass_.cow_id:
        roll = replace(roll, passed=set(roll.passed) - {pass_.cow_id})
    elif by_elimination:
        without_gallery = len(missing - likeness.cows.keys())
        roll = replace(roll, unknown=without_gallery + absent.spare_passes + UNREAD_NEWCOMERS)
    verdict = decide(likeness, roll)
    if verdict.twins and (cow_id := merge_if_one(service, session, *verdict.twins, flank.side)):
        verdict = Verdict(cow_id)
    if pass_.cow_id:
        return
    sighting.candidates = candidates_of(likeness.cows)
    cow_id = new_cow(session, service.clock()).id if verdict.is_new else verdict.cow_id
    if cow_id:
        move_passes(service, session, [pass_], cow_id, "roll_call")
        absent.cows.discard(cow_id)
        if verdict.teaches:
            gallery.learn(session, flank, cow_id)
        share_cow(service, session, pass_, verdict.strangers)


def _was_read(session: Session, pass_: Pass) -> bool:
    """Whether a reader was at work as she passed, so that nearly every cow there has a record."""
    tags = select(Sighting.tag).join(Pass, Pass.id == Sighting.pass_id)
    nearby = session.scalars(
        tags.where(_near(pass_.camera_id, pass_.observed_at, READER_WORKS_WITHIN))
    ).all()
    return sum(map(bool, nearby)) > len(nearby) / 2
