"""Keeps derived health and events in step with the facts.

Code that changes a fact only notes it here. As the transaction commits, each noted cow is refreshed
once, and receivers are told the net difference. When too many cows are noted for one transaction,
the rest are stored as pending, and `catch_up` takes them in turns so that other writers get in.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from enum import Enum

from sqlalchemy import Select, event, select
from sqlalchemy.orm import Session

from hoofwatch.health.announcing import announce, is_alert, news_of
from hoofwatch.health.cases import Pairing
from hoofwatch.health.refresh import refresh_cow, refresh_nameless
from hoofwatch.herd.animals import GONE
from hoofwatch.herd.milkings import MILKING
from hoofwatch.herd.rules import STALE_AFTER
from hoofwatch.runtime.service import Service
from hoofwatch.store.clock import age_cutoff
from hoofwatch.store.listing import EARLIEST
from hoofwatch.store.passes import Changed
from hoofwatch.store.tables.cows import Cow
from hoofwatch.store.tables.health import CowHealth, Episode, PendingUpdate
from hoofwatch.store.tables.passes import Pass

WORK_A_TURN = 30  # cows whose latest weeks are followed again; raising it makes other writers wait
DAYS_A_UNIT = 50  # this much more of a cow's history is as much work as another cow
LONGEST_HISTORY_DAYS = 750
FEWEST_A_TURN = 4  # so that a correction is always whole when it commits
PAUSE_S = 0.12  # a writer that waits for SQLite tries again every 0.1 s

_KEY = "health updates"


class Wait(Enum):
    """How long events may be held back. Her next pass, trim or correction sends them at once."""

    NONE = timedelta()
    # More late passes may follow and turn it round again. That she is lame is still sent at once.
    FOR_LATE_PASSES = timedelta(minutes=10)
    # Rescoring changes many cows at once, and each is better announced with a fresh pass.
    FOR_HER_NEXT_PASS = timedelta(days=1)


@dataclass
class _Noted:
    cows: dict[str, tuple[datetime, Wait]] = field(default_factory=dict)
    pass_ids: set[str] = field(default_factory=set)
    former: dict[str, str] = field(default_factory=dict)


def cow_changed(
    service: Service,
    session: Session,
    cow_id: str,
    since: datetime = EARLIEST,
    wait: Wait = Wait.NONE,
) -> None:
    """`since` is the time of her earliest fact that changed."""
    cows = _noted(service, session).cows
    earlier, other = cows.get(cow_id, (since, wait))
    cows[cow_id] = min(since, earlier), min(wait, other, key=lambda each: each.value)


def passes_changed(
    service: Service, session: Session, changed: Iterable[Changed], wait: Wait = Wait.NONE
) -> None:
    """These passes were added, rescored, held or released, or have joined or left those cows."""
    for pass_id, cow_id, at in changed:
        if cow_id:
            cow_changed(service, session, cow_id, at, wait)
        else:
            _noted(service, session).pass_ids.add(pass_id)


def restore_pairing(service: Service, session: Session, former: Pairing) -> None:
    """A change is being undone, so cases that come back get the episodes that they had."""
    _noted(service, session).former.update(former)


def wait_for(service: Service, session: Session, pass_: Pass, cow_id: str | None) -> Wait:
    """A new pass is late if she has been scored since, or if it continues a run of late ones."""
    health = session.get(CowHealth, cow_id) if cow_id else None
    if health and pass_.observed_at >= health.last_scored_at:
        is_old = service.clock() - pass_.observed_at > MILKING
        row = session.get(PendingUpdate, cow_id) if is_old else None
        is_late = (
            row is not None and row.announce_at <= service.clock() + Wait.FOR_LATE_PASSES.value
        )
    else:
        is_late = health is not None
    return Wait.FOR_LATE_PASSES if is_late else Wait.NONE


def _noted(service: Service, session: Session) -> _Noted:
    if _KEY not in session.info:
        session.info[_KEY] = _Noted()
        event.listen(session, "before_commit", lambda session: settle(service, session))
    noted: _Noted = session.info[_KEY]
    return noted


def settle(service: Service, session: Session) -> None:
    """Runs by itself at commit. Call it sooner only to read the result in the same transaction."""
    noted, now = _noted(service, session), service.clock()
    cows, pass_ids, noted.cows, noted.pass_ids = noted.cows, noted.pass_ids, {}, set()
    if not (cows or pass_ids):
        return
    pending = {row.cow_id: row for row in session.scalars(_pending_among(cows))}
    to_tell: set[Episode] = set()
    work = 0.0
    for place, (cow_id, (since, wait)) in enumerate(cows.items()):
        row = pending.get(cow_id) or PendingUpdate(cow_id=cow_id)
        row.since, row.announce_at = min(since, row.since or since), now + wait.value
        work += 1 + min(max((now - row.since).days, 0), LONGEST_HISTORY_DAYS) / DAYS_A_UNIT
        if place >= FEWEST_A_TURN and work > WORK_A_TURN:
            session.add(row)
            continue
        episodes, row.since = refresh_cow(service, session, cow_id, row.since, noted.former), None
        if _holds_back(session, episodes, wait):
            session.add(row)
        else:
            to_tell.update(episodes)
            if cow_id in pending:
                session.delete(row)
    announce(service, session, {*to_tell, *refresh_nameless(service, session, pass_ids)})
    session.flush()


def _pending_among(cow_ids: Collection[str]) -> Select[PendingUpdate]:
    query = select(PendingUpdate)
    return query.where(PendingUpdate.cow_id.in_(cow_ids)) if len(cow_ids) <= WORK_A_TURN else query


def _holds_back(session: Session, episodes: list[Episode], wait: Wait) -> bool:
    if wait is Wait.NONE or (wait is Wait.FOR_LATE_PASSES and any(map(is_alert, episodes))):
        return False
    return any(news_of(session, episode) for episode in episodes)


def catch_up(service: Service) -> None:
    """Refresh every pending cow, and send the events whose wait is over."""
    while not service.stopping.is_set():
        now = service.clock()
        is_due = PendingUpdate.since.is_not(None) | (PendingUpdate.announce_at <= now)
        due = select(PendingUpdate).where(is_due).limit(WORK_A_TURN)
        with service.database.read() as session:
            if not session.scalar(due):
                return
        service.stopping.wait(PAUSE_S)
        with service.database.write() as session:
            for row in session.scalars(due).all():
                wait = Wait.FOR_HER_NEXT_PASS if row.announce_at > now else Wait.NONE
                cow_changed(service, session, row.cow_id, row.since or now, wait)


def lapse_alerts(service: Service) -> None:
    """Ends the alerts that no pass can: old nameless ones, and any left open on a cow that left."""
    now = service.clock()
    with service.database.write() as session:
        cutoff = age_cutoff(session, now, STALE_AFTER) or EARLIEST
        nameless = Episode.cow_id.is_(None) & (Episode.detected_at < cutoff)
        gone = Episode.cow_id.in_(select(Cow.id).where(Cow.status.in_(GONE)))
        lapsed = session.scalars(select(Episode).where(Episode.state == "open", nameless | gone))
        passes_changed(
            service, session, [(each.pass_id or "", each.cow_id, now) for each in lapsed]
        )
