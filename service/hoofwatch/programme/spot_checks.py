"""A person checks passes chosen at random, to learn how often a coat is taken for the wrong cow."""

import random
from datetime import timedelta

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from hoofwatch.cows.corrections import reassign_pass
from hoofwatch.health.walks import latest_pass
from hoofwatch.runtime.service import Service
from hoofwatch.store.cows import OUTDATED, HerdConflictError
from hoofwatch.store.tables.audit import Correction
from hoofwatch.store.tables.cows import Cow
from hoofwatch.store.tables.gallery import Sighting
from hoofwatch.store.tables.passes import Pass

DETAIL = "spot check"  # marks the correction that is a check's only record
RECENT = timedelta(days=7)
POOL = 300  # of the latest passes


def next_to_check(
    service: Service, session: Session, skipped: int
) -> tuple[Cow, Pass, Pass] | None:
    """A cow, a pass that was taken for her, and an earlier one of hers to compare it with."""
    # A join would start from every sighting by coat that there has ever been.
    method = select(Sighting.method).filter_by(pass_id=Pass.id).scalar_subquery()
    pool = session.execute(
        select(Pass.id, Pass.cow_id, Pass.observed_at, Pass.picture)
        .where(Pass.picture.is_not(None), method == "coat")
        .where(Pass.observed_at >= service.clock() - RECENT)
        .order_by(Pass.observed_at.desc(), Pass.id.desc())
        .limit(POOL)
    ).all()
    chooser = random.Random(f"{sum(tally(session))} {skipped}")
    for pass_id, cow_id, at, picture in chooser.sample(pool, len(pool)):
        if cow_id and service.media.find(picture):
            before = Pass.observed_at < at - timedelta(days=1)
            earlier = latest_pass(session, cow_id, before, Pass.picture.is_not(None))
            if earlier and service.media.find(earlier.picture):
                return session.get_one(Cow, cow_id), session.get_one(Pass, pass_id), earlier
    return None


def record_spot_check(
    service: Service, session: Session, pass_: Pass, by: str, *, right: bool
) -> None:
    sighting = session.get(Sighting, pass_.id)
    if not (pass_.cow_id and sighting and sighting.method == "coat"):
        raise HerdConflictError(f"{OUTDATED}, this walk is no longer known by her coat alone.")
    cow = session.get(Cow, pass_.cow_id) if right else None
    reassign_pass(service, session, pass_, cow, by).detail = DETAIL


def tally(session: Session) -> tuple[int, int]:
    """How many checks found the right cow, and how many did not."""
    checks = select(func.count(Correction.to_cow_id), func.count())
    right, all = session.execute(
        checks.filter_by(detail=DETAIL, kind="reassign", undone_at=None)
    ).one()
    return right, all - right
