"""The shortlists that each process keeps in memory, and how they follow the database."""

import threading
from collections import defaultdict
from collections.abc import Collection
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from typing import NamedTuple
from weakref import WeakKeyDictionary

from sqlalchemy import bindparam, select
from sqlalchemy.orm import Session

from hoofwatch.coat.descriptor import VERSION, Coat, describe
from hoofwatch.coat.layout import from_jpeg
from hoofwatch.coat.shortlist import Shortlist
from hoofwatch.cows import flanks as stored
from hoofwatch.runtime.service import Service
from hoofwatch.store.cows import IS_PRESENT
from hoofwatch.store.tables.cows import Cow
from hoofwatch.store.tables.gallery import Flank
from hoofwatch.store.tables.passes import Pass

SIDES = ("left", "right")
STRANGERS_REMEMBERED = 2000  # of each side

_BATCH = 200
_CLOCK_SLACK = timedelta(seconds=10)  # hosts' clocks may differ by this much
_DESCRIPTORS = select(
    Flank.id, Flank.cow_id, Flank.pass_id, Flank.descriptor, Flank.descriptor_version
).where(Flank.cow_id.in_(bindparam("cows", expanding=True)), Flank.side == bindparam("side"))
_STRANGERS = (
    select(Flank.pass_id, Flank.descriptor, Flank.taken_at)
    .join(Pass, Pass.id == Flank.pass_id)
    .where(Pass.cow_id.is_(None), Flank.descriptor_version == VERSION)
)
_THESE_STRANGERS = _STRANGERS.where(Flank.pass_id.in_(bindparam("passes", expanding=True)))
_NEW_STRANGERS = (
    _STRANGERS.add_columns(Flank.side, Flank.stored_at)
    .where(Flank.cow_id.is_(None), Flank.stored_at > bindparam("since"))
    .order_by(Flank.stored_at.desc())
    .limit(2 * STRANGERS_REMEMBERED)
)
_CHANGED = select(Cow.id, Cow.gallery_revision, IS_PRESENT).where(
    Cow.gallery_revision > bindparam("revision")
)


class Stranger(NamedTuple):
    coat: Coat
    met_at: datetime


class Nearest(NamedTuple):
    cows: list[str]
    strangers: dict[str, Stranger]  # by pass
    known: int  # all the cows with a picture of this side
    compared: int  # those, and all the strangers


class CoatIndex:
    """One process's shortlists. A cow is read again whenever her gallery's revision rises."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._revision = 0
        self._strangers_to = datetime.min.replace(tzinfo=UTC) + _CLOCK_SLACK
        self._shortlists = {side: Shortlist() for side in SIDES}
        self._strangers = {side: Shortlist() for side in SIDES}

    def nearest(self, session: Session, coat: Coat, side: str) -> Nearest:
        with self._lock:
            if not stored.has_uncommitted_changes(session):  # which may yet be rolled back
                self._catch_up(session)
                self._meet_strangers(session)
            cows, strangers = self._shortlists[side], self._strangers[side]
            nearest = cows.nearest(coat), _still_strangers(session, strangers, coat)
            return Nearest(*nearest, len(cows), len(cows) + len(strangers))

    def known(self, side: str) -> int:
        """How many cows had a picture of this side at the last search."""
        return len(self._shortlists[side])

    def _meet_strangers(self, session: Session) -> None:
        rows = session.execute(_NEW_STRANGERS, {"since": self._strangers_to - _CLOCK_SLACK}).all()
        for pass_id, descriptor, _, side, stored_at in reversed(rows):
            strangers = self._strangers[side]
            if descriptor and pass_id not in strangers:
                strangers.put(str(pass_id), [Coat.from_bytes(descriptor)])
            if len(strangers) > STRANGERS_REMEMBERED:
                strangers.remove(next(iter(strangers)))
            self._strangers_to = stored_at

    def _catch_up(self, session: Session) -> None:
        changed = session.execute(_CHANGED, {"revision": self._revision}).all()
        for start in range(0, len(changed), _BATCH):
            batch = changed[start : start + _BATCH]
            for side, shortlist in self._shortlists.items():
                coats = coats_of(session, [cow for cow, _, present in batch if present], side)
                for cow_id, _, _ in batch:
                    if cow_id in coats:
                        shortlist.put(cow_id, coats[cow_id])
                    else:
                        shortlist.remove(cow_id)
        self._revision = max((revision for _, revision, _ in changed), default=self._revision)


_indexes: WeakKeyDictionary[Service, CoatIndex] = WeakKeyDictionary()


def index_of(service: Service) -> CoatIndex:
    return _indexes.get(service) or _indexes.setdefault(service, CoatIndex())


def coat_of(flank: Flank) -> Coat:
    if flank.descriptor_version == VERSION and flank.descriptor:
        return Coat.from_bytes(flank.descriptor)
    return _described(flank.picture)


@lru_cache(maxsize=256)  # a pass is described when it is matched, learned, and paired with its tag
def _described(picture: bytes) -> Coat:
    return describe(from_jpeg(picture))


def coats_of(
    session: Session, cow_ids: Collection[str], side: str, without: str | None = None
) -> dict[str, list[Coat]]:
    """Each cow's gallery, less the picture from the pass `without`."""
    coats = defaultdict(list)
    rows = session.execute(_DESCRIPTORS, {"cows": list(cow_ids), "side": side})
    for flank_id, cow_id, pass_id, descriptor, version in rows.all():
        if without and pass_id == without:
            continue
        if descriptor and version == VERSION:
            coats[str(cow_id)].append(Coat.from_bytes(descriptor))
        else:
            coats[str(cow_id)].append(coat_of(session.get_one(Flank, flank_id)))
    return coats


def _still_strangers(session: Session, strangers: Shortlist, coat: Coat) -> dict[str, Stranger]:
    """The nearest strangers. Any that have since been given a cow are dropped from the list."""
    while nearest := strangers.nearest(coat):
        rows = session.execute(_THESE_STRANGERS, {"passes": nearest})
        coats = {
            str(key): Stranger(Coat.from_bytes(stored), at) for key, stored, at in rows if stored
        }
        for pass_id in set(nearest) - coats.keys():
            strangers.remove(pass_id)
        if len(coats) == len(nearest):
            return coats
    return {}
