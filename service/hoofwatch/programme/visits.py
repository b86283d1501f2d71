"""Each cow's latest visit to the trimmer."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import date, tzinfo
from typing import get_args

from pydantic import BaseModel
from sqlalchemy import select
from sqlalchemy.orm import Session

from hoofwatch.herd.calendar import farm_day
from hoofwatch.herd.treatments import Finding, Foot
from hoofwatch.store.cows import records_of
from hoofwatch.store.tables.health import Treatment

_GRAVITY = {finding: place for place, finding in enumerate(get_args(Finding))}


class FootSeen(BaseModel):
    foot: Foot | None
    finding: Finding
    block: bool

    def __str__(self) -> str:
        return " ".join(filter(None, (self.finding, self.foot, "with block" if self.block else "")))


LastVisit = tuple[date | None, list[FootSeen]]
NO_VISIT: LastVisit = None, []


def last_visits(session: Session, cow_ids: Iterable[str], zone: tzinfo) -> dict[str, LastVisit]:
    """Its day and every foot's finding, the gravest first, for each of these that has had one."""
    records = records_of(session, cow_ids)
    rows = session.connection().execute(
        select(Treatment.cow_id, Treatment.treated_at)
        .add_columns(Treatment.foot, Treatment.finding, Treatment.block)
        .where(Treatment.cow_id.in_(records))
        .order_by(Treatment.treated_at.desc())
    )
    days: dict[str, date] = {}
    feet = defaultdict(list)
    for record, at, foot, finding, block in rows.all():
        day = farm_day(at, zone)
        if days.setdefault(records[record], day) == day:
            feet[records[record]].append(FootSeen(foot=foot, finding=finding, block=block))
    return {
        cow_id: (day, sorted(feet[cow_id], key=lambda its: (_GRAVITY[its.finding], its.foot or "")))
        for cow_id, day in days.items()
    }
