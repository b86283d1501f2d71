"""A second look at passes that were in doubt, once their milking is over.

Each cow leaves the parlour once, so by then most of her look-alikes are accounted for. With tags so
few are left that even a solid coat can be picked out. A pass that stays in doubt is looked at again
at doubling intervals, since her gallery may have been started or improved. So is a pass that
started a record and was never followed by another: a poor picture of a known cow does that.
"""

from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import ColumnElement, and_, select
from sqlalchemy.orm import Session

from hoofwatch.cows import gallery
from hoofwatch.cows.coat_index import coat_of
from hoofwatch.cows.duplicates import merge_if_one
from hoofwatch.cows.flanks import flank_of
from hoofwatch.cows.identify import candidates_of, passes_beside, roll_of, share_cow
from hoofwatch.cows.matching import Likeness, Roll, Verdict, decide, is_plain, unknown_cows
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
TURNOVER = 0.01  # of the herd: without tags, each cow that has just left hides one that has come


@dataclass
class _Absentees:
    """The regulars that one milking has not accounted for, and the passes that may be theirs."""

    cows: set[str]
    spare_passes: int  # how many more passes without a cow there are than missing cows
    spare_coats: int  # the same of patterned coats alone, and of the cows that have gone this way


def call_rolls(service: Service) -> None:
    """Each pass is a transaction of its own, so that cameras never wait long."""
    now = service.clock()
    due = select(Sighting).where(Sighting.review_at <= now).order_by(Sighting.review_at).limit(1)
    absentees: dict[tuple[str | None, datetime, str], _Absentees] = {}
    while not service.stopping.is_set():
        with service.database.write() as session:
            sighting = session.scalar(due)
            if sighting is None:
                return
            pass_ = session.get_one(Pass, sighting.pass_id)
            flank = flank_of(session, pass_.id)
            if flank and (sighting.method == "coat" or _is_in_doubt(session, pass_, sighting)):
                hour = pass_.observed_at.replace(minute=0, second=0, microsecond=0)
                milking = pass_.camera_id, hour, pass_.direction
                if milking not in absentees:
                    absentees[milking] = _absentees(session, *milking)
                _look_again(service, session, pass_, flank, absentees[milking])
            in_doubt = flank and _is_in_doubt(session, pass_, sighting)
            sighting.review_at = next_try(pass_.observed_at, now) if in_doubt else None


def _is_in_doubt(session: Session, pass_: Pass, sighting: Sighting) -> bool:
    """Whether the pass has no cow, or is all that there is of the unnamed cow that it started."""
    if pass_.cow_id is None or sighting.method not in ("new", "roll_call"):
        return sighting.method == "unsure"
    cow = session.get_one(Cow, pass_.cow_id)
    others = select(Pass.id).where(Pass.cow_id == cow.id, Pass.id != pass_.id).limit(1)
    return cow.present and not (cow.number or cow.tag or session.scalar(others))


def _absentees(session: Session, camera_id: str | None, at: datetime, way: str) -> _Absentees:
    def missing_from(*passes: ColumnElement[bool]) -> set[str]:
        seen = select(Cow.id).join(Pass).where(IS_PRESENT, *passes)
        regulars, present = (
            set(session.scalars(seen.where(_near(camera_id, at, reach))))
            for reach in (REGULARS_WITHIN, MILKING)
        )
        return regulars - present

    missing, this_way = missing_from(), Pass.direction == way
    unnamed = select(Pass.id).where(_near(camera_id, at, MILKING), Pass.cow_id.is_(None))
    patterned = unnamed.join(Sighting, Sighting.pass_id == Pass.id).where(
        this_way, Sighting.doubt.is_distinct_from("plain_coat")
    )
    return _Absentees(
        missing,
        max(count_of(session, unnamed) - len(missing), 0),
        max(count_of(session, patterned) - len(missing_from(this_way)), 0),
    )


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
    if by_elimination:
        unknown = len(missing - likeness.cows.keys()) + absent.spare_passes + UNREAD_NEWCOMERS
    else:
        unknown = _unknown_without_tags(likeness, absent)
    verdict = decide(likeness, Roll(roll.elsewhere, set(roll.passed) - {pass_.cow_id}, unknown))
    twins = verdict.twins
    if pass_.cow_id and sighting.method != "coat" and verdict.cow_id not in (None, pass_.cow_id):
        twins = pass_.cow_id, str(verdict.cow_id)
    if twins and (cow_id := merge_if_one(service, session, *twins, flank.side)):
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


def _unknown_without_tags(likeness: Likeness, absent: _Absentees) -> float:
    """Plain cows have no records, so the roll cannot tell how many of them there are."""
    usual = unknown_cows(likeness.known)
    if is_plain(likeness.markings):
        return usual
    return min(usual, 1 + absent.spare_coats + TURNOVER * likeness.known)


def _was_read(session: Session, pass_: Pass) -> bool:
    """Whether a reader was at work as she passed, so that nearly every cow there has a record."""
    tags = select(Sighting.tag).join(Pass, Pass.id == Sighting.pass_id)
    nearby = session.scalars(
        tags.where(_near(pass_.camera_id, pass_.observed_at, READER_WORKS_WITHIN))
    ).all()
    return sum(map(bool, nearby)) > len(nearby) / 2
