"""The cows whose feet should be looked at, besides today's cases."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import date, datetime, timedelta, tzinfo
from itertools import dropwhile, takewhile
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict
from sqlalchemy import Row, func, select
from sqlalchemy.orm import Session

from hoofwatch.gait.mobility import LAME_FROM
from hoofwatch.health.estimate import STRONGEST
from hoofwatch.health.trims import LATEST_RECHECK_DAYS, recheck_on
from hoofwatch.herd.calendar import farm_day
from hoofwatch.herd.rules import CHRONIC_AFTER, QUIET_AFTER_TRIM, STALE_AFTER
from hoofwatch.herd.treatments import BLOCK_DAYS
from hoofwatch.programme.reports import number_order
from hoofwatch.programme.visits import NO_VISIT, FootSeen, last_visits
from hoofwatch.store.cows import IS_PRESENT, present_id
from hoofwatch.store.tables.cows import Cow
from hoofwatch.store.tables.health import CowDay, CowHealth, Episode, Treatment

Why = Literal[
    "not_improving", "recheck", "block", "lame_once", "watch", "early_lactation", "dry_off"
]

RECHECK_LISTED_FOR = timedelta(days=21)  # past its date; a farm that does none gets no endless list
BLOCK_LISTED_FOR = timedelta(days=60)  # by then it has worn away or fallen off
_LONGEST_LISTED = max(
    timedelta(days=LATEST_RECHECK_DAYS) + RECHECK_LISTED_FOR,
    timedelta(days=BLOCK_DAYS) + BLOCK_LISTED_FOR,
)
# Days in milk: when each check falls due, when it is too late, and from when a trim counts as it.
ROUTINE: dict[Why, tuple[int, int, int]] = {
    "early_lactation": (60, 120, 40),
    "dry_off": (270, 700, 240),
}


class Check(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)

    cow_id: str
    number: str | None
    tag: str | None
    name: str | None
    group: str | None
    why: list[Why]
    due_on: date
    days_in_milk: int | None
    mobility_score: int | None
    last_trim_on: date | None
    last_trim: list[FootSeen]
    blocks: list[str | None]
    """The feet whose blocks are due off."""


_Due = tuple[str, Why, date]  # a cow's id, why, and since when


def follow_ups(session: Session, now: datetime, zone: tzinfo) -> list[Check]:
    """Treated cows: those not improving, then rechecks and blocks, the most overdue first."""
    due, blocks = _to_follow_up(session, now, zone)
    checks = _checks(session, due, farm_day(now, zone), zone)
    for check in checks:
        check.blocks = blocks[check.cow_id]
    return sorted(checks, key=lambda check: ("not_improving" not in check.why, check.due_on))


def count_follow_ups(session: Session, now: datetime, zone: tzinfo) -> int:
    cow_ids = {cow_id for cow_id, _, _ in _to_follow_up(session, now, zone)[0]}
    return session.execute(select(func.count()).where(Cow.id.in_(cow_ids), IS_PRESENT)).scalar_one()


def _to_follow_up(
    session: Session, now: datetime, zone: tzinfo
) -> tuple[list[_Due], dict[str, list[str | None]]]:
    """What is due, and each cow's feet that have a block to take off."""
    today = farm_day(now, zone)
    unimproved = session.scalars(
        select(CowHealth.cow_id)
        .join(Episode, Episode.cow_id == CowHealth.cow_id)
        .where(Episode.state == "open", CowHealth.progress.in_(("same", "worse")))
        .where(CowHealth.last_scored_at >= now - STALE_AFTER)
        .where((CowHealth.last_state != "recovering") | CowHealth.recheck_at.is_not(None))
    )
    due: list[_Due] = [(cow_id, "not_improving", today) for cow_id in unimproved]
    blocks = defaultdict(list)
    for cow_id, trims in _recent_trims(session, now).items():
        if (day := next_recheck(trims, today, zone)) and day <= today:
            due.append((cow_id, "recheck", day))
        for foot, off_on in _blocks_on(trims, zone):
            if off_on <= today <= off_on + BLOCK_LISTED_FOR:
                due.append((cow_id, "block", off_on))
                blocks[cow_id].append(foot)
    return due, blocks


def next_recheck(trims: Sequence[Any], today: date, zone: tzinfo) -> date | None:
    """As her last visit set it. `trims` are her rows of `Treatment`, oldest first."""
    last_day = farm_day(trims[-1].treated_at, zone) if trims else None
    last = list(takewhile(lambda trim: farm_day(trim.treated_at, zone) == last_day, trims[::-1]))
    last = [trim for trim in last if trim.purpose == "recheck"] or last
    day = min(filter(None, (recheck_on(trim, zone) for trim in last)), default=None)
    return day if day and today <= day + RECHECK_LISTED_FOR else None


def _recent_trims(session: Session, now: datetime) -> dict[str, list[Row[*tuple[Any, ...]]]]:
    """Oldest first, by the id that their cow now goes by."""
    since = now - timedelta(days=1) - _LONGEST_LISTED
    rows = session.connection().execute(
        select(Treatment.cow_id, Cow.merged_into, Treatment.treated_at, Treatment.recorded_at)
        .add_columns(Treatment.purpose, Treatment.recheck_days, Treatment.foot)
        .add_columns(Treatment.block, Treatment.block_removed, Treatment.is_history)
        .join_from(Treatment, Cow)
        .where(Treatment.treated_at >= since)
        .order_by(Treatment.treated_at, Treatment.block)
    )
    trims: dict[str, list[Row[*tuple[Any, ...]]]] = defaultdict(list)
    for trim in rows.all():
        trims[present_id(session, trim[0]) if trim[1] else trim[0]].append(trim)
    return trims


def _blocks_on(trims: Sequence[Any], zone: tzinfo) -> Iterable[tuple[str | None, date]]:
    """Each foot that still has one, and when it is due off. Any visit from then on removes it."""
    blocks: dict[str | None, date] = {}
    for trim in dropwhile(lambda trim: not trim.block, trims):
        day = farm_day(trim.treated_at, zone)
        blocks = {
            foot: off_on
            for foot, off_on in blocks.items()
            if day < off_on
            and not (trim.block_removed and (None in (foot, trim.foot) or foot == trim.foot))
        }
        if trim.block:
            off_on = day + timedelta(days=BLOCK_DAYS)
            if not (trim.is_history and off_on < farm_day(trim.recorded_at, zone)):
                blocks[trim.foot] = off_on
    return blocks.items()


def also_check(session: Session, now: datetime, zone: tzinfo) -> list[Check]:
    """Cows that may be lame but have no case yet, the likeliest first."""
    today = farm_day(now, zone)
    first_days = select(CowDay.passes).filter_by(cow_id=CowHealth.cow_id).order_by(CowDay.day)
    first, second = (first_days.offset(skip).limit(1).scalar_subquery() for skip in (0, 1))
    once = (CowHealth.mobility_score >= LAME_FROM) & (first == 1) & second.is_(None)
    just_trimmed = select(Treatment.cow_id).where(Treatment.treated_at > now - QUIET_AFTER_TRIM)
    rows = session.execute(
        select(CowHealth.cow_id, once)
        .where(CowHealth.last_state == "watch", CowHealth.cow_id.not_in(just_trimmed))
        .where(CowHealth.evidence > -STRONGEST)  # or a person has said that she is not lame
        .where(CowHealth.last_scored_at >= now - CHRONIC_AFTER)
        .where(once | (CowHealth.last_scored_at >= now - STALE_AFTER))
        .order_by(CowHealth.lameness_probability.desc(), CowHealth.cow_id)
    )
    due: list[_Due] = [(id, "lame_once" if is_once else "watch", today) for id, is_once in rows]
    return _checks(session, due, today, zone)


def routine_checks(session: Session, now: datetime, zone: tzinfo) -> list[Check]:
    """Milking cows that are due their check in early lactation, or before drying off. By number."""
    today = farm_day(now, zone)
    calved = select(Cow.id, Cow.calved_on).where(Cow.status == "milking", Cow.calved_on <= today)
    candidates = [
        (cow_id, why, calved_on + timedelta(days=first))
        for cow_id, calved_on in session.execute(calved)
        for why, (first, last, _) in ROUTINE.items()
        if calved_on and first <= (today - calved_on).days <= last
    ]
    checks = []
    for check in _checks(session, candidates, today, zone):
        first, _, counts_from = ROUTINE[check.why[0]]
        if (check.last_trim_on or date.min) < check.due_on - timedelta(days=first - counts_from):
            checks.append(check)
    return sorted(checks, key=lambda check: number_order(check.number))


def _checks(session: Session, due: Sequence[_Due], today: date, zone: tzinfo) -> list[Check]:
    """One for each of these cows that is in the herd, in the order given."""
    reasons: dict[str, dict[Why, date]] = defaultdict(dict)
    for cow_id, why, day in due:
        reasons[cow_id].setdefault(why, day)
    visits = last_visits(session, reasons, zone)
    rows = session.connection().execute(
        select(Cow.id, Cow.number, Cow.tag, Cow.name, Cow.group, Cow.calved_on)
        .add_columns(CowHealth.mobility_score)
        .outerjoin(CowHealth, CowHealth.cow_id == Cow.id)
        .where(Cow.id.in_(reasons), IS_PRESENT)
    )
    checks = {}
    for cow_id, number, tag, name, group, calved_on, score in rows.all():
        trimmed_on, feet = visits.get(cow_id, NO_VISIT)
        checks[cow_id] = Check(
            cow_id=cow_id,
            number=number,
            tag=tag,
            name=name,
            group=group,
            why=list(reasons[cow_id]),
            due_on=min(reasons[cow_id].values()),
            days_in_milk=(today - calved_on).days if calved_on else None,
            mobility_score=score,
            last_trim_on=trimmed_on,
            last_trim=feet,
            blocks=[],
        )
    return [checks[cow_id] for cow_id in reasons if cow_id in checks]
