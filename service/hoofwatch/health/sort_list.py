"""Which cows a drafting gate should turn aside. A wrong cow costs more here than a missed one."""

from collections.abc import Sequence
from datetime import date, datetime

from sqlalchemy import select
from sqlalchemy.orm import Session

from hoofwatch.health.queries import ListedCase, cases
from hoofwatch.herd.calendar import farm_day
from hoofwatch.runtime.service import Service
from hoofwatch.store.tables.cows import Cow
from hoofwatch.store.tables.gallery import Sighting
from hoofwatch.store.tables.passes import Pass
from hoofwatch.store.tables.reports import SortOffer


def cases_to_sort(service: Service, now: datetime) -> list[tuple[Cow, ListedCase]]:
    """A cow keeps her place all day, and one that is trimmed does not free hers for another."""
    today, cap = farm_day(now, service.settings.timezone), service.settings.sort_list_daily_cap
    with service.database.read() as session:
        wanted = _sure_cases(session, now)
        offered = _offered(session, today)
    if len(offered) < cap and any(cow.id not in offered for cow, _ in wanted):
        with service.database.write() as session:
            offered = _offer(session, today, [cow.id for cow, _ in wanted], cap)
    return [(cow, case) for cow, case in wanted if cow.id in offered][:cap]


def _sure_cases(session: Session, now: datetime) -> list[tuple[Cow, ListedCase]]:
    tagged = [
        (case.cow, case)
        for case in cases(session, now)
        if case.cow and case.cow.tag and case.state in ("new_case", "chronic")
    ]
    disputed = _last_disputes(session)
    return [
        (cow, case)
        for cow, case in tagged
        if cow.id not in disputed or disputed[cow.id] < case.episode.onset_at
    ]


def _last_disputes(session: Session) -> dict[str, datetime]:
    """For each cow, the latest unsettled pass on which coat and tag disagreed about her."""
    conflicts = session.execute(
        select(Pass.observed_at, Sighting.disputed_cow_id, Cow.id)
        .join_from(Sighting, Pass)
        .outerjoin(Cow, Cow.tag == Sighting.tag)
        .where(Sighting.method == "conflict")
        .order_by(Pass.observed_at)
    )
    return {cow_id: at for at, *cow_ids in conflicts for cow_id in cow_ids if cow_id}


def _offered(session: Session, day: date) -> set[str]:
    return set(session.scalars(select(SortOffer.cow_id).filter_by(day=day)))


def _offer(session: Session, day: date, cow_ids: Sequence[str], cap: int) -> set[str]:
    offered = _offered(session, day)
    admitted = [cow_id for cow_id in cow_ids if cow_id not in offered][: max(0, cap - len(offered))]
    session.add_all(SortOffer(day=day, cow_id=cow_id) for cow_id in admitted)
    return offered | set(admitted)
