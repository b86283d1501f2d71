"""The one place where a pass is given to a cow, or taken from her."""

from collections.abc import Iterable
from datetime import timedelta

from sqlalchemy import select
from sqlalchemy.orm import Session

from hoofwatch.cows.matching import Method
from hoofwatch.health.edits import RowEdit
from hoofwatch.health.queries import NOT_EXPECTED
from hoofwatch.health.updates import Wait, passes_changed
from hoofwatch.herd.calendar import farm_day
from hoofwatch.herd.rules import STALE_AFTER
from hoofwatch.runtime.service import Service
from hoofwatch.store.passes import rise_of
from hoofwatch.store.tables.cows import Cow
from hoofwatch.store.tables.gallery import Sighting
from hoofwatch.store.tables.passes import Pass

NAMED_WITHIN = timedelta(minutes=15)  # a tag names a pass late, but in time to judge the milking
DAYS_TO_BE_IN_MILK = 3  # of the last five; fewer could be passes of cows that look like her


def move_passes(
    service: Service,
    session: Session,
    passes: Iterable[Pass],
    cow_id: str | None,
    method: Method | None = None,
    edit: RowEdit | None = None,
    wait: Wait = Wait.NONE,
) -> None:
    """Both cows' health, and any events, follow when the transaction commits.

    `method` says how the cow is known; None leaves that as it is, as in a merge. Only `farmer`
    vouches for a pass, so that no tag may overrule it. With an `edit`, the move can be undone.
    """
    now = service.clock()
    for pass_ in passes:
        former, was = pass_.cow_id, dict[str, object](cow_id=pass_.cow_id)
        pass_.cow_id = cow_id
        if method:
            was["vouched"], pass_.vouched = pass_.vouched, method == "farmer" and bool(cow_id)
            if sighting := session.get(Sighting, pass_.id):
                was["method"], sighting.method = sighting.method, method
        if edit:
            edit.before["passes"][pass_.id] = was | edit.before["passes"].get(pass_.id, {})
        if pass_.moves_state:  # even unscored, as a vet may have scored it
            if pass_.rise is None and now - pass_.observed_at < NAMED_WITHIN:
                pass_.rise = rise_of(session, pass_, service.settings.timezone)
            changed = [(pass_.id, each, pass_.observed_at) for each in (former, cow_id)]
            passes_changed(service, session, changed, wait)
    if cow_id and method and not edit:
        _notice_she_is_in_milk(service, session, session.get_one(Cow, cow_id))


def _notice_she_is_in_milk(service: Service, session: Session, cow: Cow) -> None:
    """A cow that leaves the parlour day after day has calved, whatever the herd list says."""
    if cow.status not in NOT_EXPECTED:
        return
    now = service.clock()
    since = max(now - STALE_AFTER, cow.status_since or now - STALE_AFTER)
    hers = select(Pass.observed_at).where(Pass.cow_id == cow.id, Pass.moves_state)
    times = session.scalars(hers.where(Pass.observed_at > since))
    if len({farm_day(at, service.settings.timezone) for at in times}) >= DAYS_TO_BE_IN_MILK:
        edit = RowEdit(service, session, "cameras")
        edit.change(cow, status="milking", status_since=now)
        edit.record("details", cow.id, cow.id, "status: milking")
