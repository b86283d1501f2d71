"""Searching the stored coats, and teaching them."""

import threading
from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import datetime, timedelta
from itertools import combinations
from weakref import WeakKeyDictionary

from sqlalchemy import bindparam, select
from sqlalchemy.orm import Session, undefer

from hoofwatch.arrays import Image
from hoofwatch.herd.matching import MARGIN
from hoofwatch.identity.coat import VERSION, Coat, describe
from hoofwatch.identity.elastic import likeness
from hoofwatch.identity.flank import LAYOUT, from_jpeg, to_jpeg
from hoofwatch.identity.shortlist import Shortlist
from hoofwatch.store import gallery
from hoofwatch.store.cows import IS_PRESENT
from hoofwatch.store.tables.cows import Cow
from hoofwatch.store.tables.gallery import Flank
from hoofwatch.workers.service import Service

SIDES = ("left", "right")
WALKS_KEPT, PHOTOS_KEPT = 5, 3  # for each side of each cow
LEARN_EVERY = timedelta(days=2)  # once her gallery is full
OUT_OF_SEASON = timedelta(days=120)

_BATCH = 200
_DESCRIPTORS = select(Flank.id, Flank.cow_id, Flank.descriptor, Flank.descriptor_version).where(
    Flank.cow_id.in_(bindparam("cows", expanding=True)), Flank.side == bindparam("side")
)
_CHANGED = select(Cow.id, Cow.gallery_revision, IS_PRESENT).where(
    Cow.gallery_revision > bindparam("revision")
)


class _Index:
    """One process's shortlists, which follow the database by each cow's gallery revision."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._revision = 0
        self._shortlists = {side: Shortlist() for side in SIDES}

    def nearest(self, session: Session, coat: Coat, side: str) -> list[str]:
        with self._lock:
            if not gallery.has_uncommitted_changes(session):  # which may yet be rolled back
                self._catch_up(session)
            return self._shortlists[side].nearest(coat)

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


_indexes: WeakKeyDictionary[Service, _Index] = WeakKeyDictionary()


def search(service: Service, session: Session, coat: Coat, side: str) -> dict[str, float]:
    """The cows in the herd that are most like this coat, best first, with their likeness."""
    index = _indexes.get(service) or _indexes.setdefault(service, _Index())
    return likeness_to(session, coat, side, index.nearest(session, coat, side))


def likeness_to(
    session: Session, coat: Coat, side: str, cow_ids: Collection[str]
) -> dict[str, float]:
    """Each cow's best likeness, best first. A cow with no picture of this side is left out."""
    coats = coats_of(session, cow_ids, side)
    scores = {cow_id: best_likeness(coat, known) for cow_id, known in coats.items()}
    return dict(sorted(scores.items(), key=lambda item: -item[1]))


def new_flank(
    picture: Image, side: str, taken_at: datetime, now: datetime, pass_id: str | None = None
) -> Flank:
    return Flank(
        pass_id=pass_id,
        side=side,
        taken_at=taken_at,
        stored_at=now,
        layout=LAYOUT,
        picture=to_jpeg(picture),
    )


def coat_of(flank: Flank) -> Coat:
    if flank.descriptor_version == VERSION and flank.descriptor:
        return Coat.from_bytes(flank.descriptor)
    return describe(from_jpeg(flank.picture))


def refresh_descriptors(service: Service) -> None:
    """Until this has run after an upgrade, searches give the same answers but slowly."""
    stale = select(Flank).where(
        Flank.cow_id.is_not(None), Flank.descriptor_version.is_distinct_from(VERSION)
    )
    while not service.stopping.is_set():
        with service.database.write() as session:
            flanks = session.scalars(stale.limit(_BATCH)).all()
            for flank in flanks:
                cache_descriptor(flank)
        if len(flanks) < _BATCH:
            return


def cache_descriptor(flank: Flank) -> None:
    flank.descriptor, flank.descriptor_version = coat_of(flank).to_bytes(), VERSION


def learn(session: Session, flank: Flank, cow_id: str) -> None:
    """Add a sure picture to her gallery if it is due one, and keep the gallery within its size."""
    is_photo = flank.pass_id is None
    kept = session.scalars(
        select(Flank)
        .filter_by(cow_id=cow_id, side=flank.side)
        .where(Flank.pass_id.is_(None) if is_photo else Flank.pass_id.is_not(None))
        .options(undefer(Flank.descriptor))
    ).all()
    size = PHOTOS_KEPT if is_photo else WALKS_KEPT
    is_recent = any(abs(flank.taken_at - other.taken_at) < LEARN_EVERY for other in kept)
    if len(kept) >= size and is_recent and not is_photo:
        return
    cache_descriptor(flank)
    gallery.move_flank(session, flank, cow_id)
    flanks = [*sorted(kept, key=lambda other: other.taken_at), flank]
    while len(flanks) > size:
        gallery.move_flank(session, flanks.pop(_least_useful(flanks)), None)


def nearer_to(
    flanks: Sequence[Flank], these: Sequence[Flank], than: Sequence[Flank]
) -> list[Flank]:
    """The flanks that are clearly more like one set of pictures than another."""
    ours, theirs = (
        {side: [coat_of(flank) for flank in group if flank.side == side] for side in SIDES}
        for group in (these, than)
    )

    def lead(flank: Flank) -> float:
        coat = coat_of(flank)
        return best_likeness(coat, ours[flank.side]) - best_likeness(coat, theirs[flank.side])

    return [flank for flank in flanks if lead(flank) > MARGIN]


def _least_useful(flanks: Sequence[Flank]) -> int:
    """One that is out of season, or else the older of the two that are most alike.

    So a gallery keeps her different looks: by day and in infrared, clean and dirty.
    """
    if flanks[-1].taken_at - flanks[0].taken_at > OUT_OF_SEASON:
        return 0
    coats = [coat_of(flank) for flank in flanks]
    pairs = combinations(range(len(coats)), 2)
    return max(pairs, key=lambda pair: likeness(coats[pair[0]], coats[pair[1]]))[0]


def best_likeness(coat: Coat, known: Sequence[Coat]) -> float:
    return max((likeness(coat, other) for other in known), default=0.0)


def coats_of(session: Session, cow_ids: Collection[str], side: str) -> dict[str, list[Coat]]:
    coats = defaultdict(list)
    rows = session.execute(_DESCRIPTORS, {"cows": list(cow_ids), "side": side})
    for flank_id, cow_id, descriptor, version in rows.all():
        if descriptor and version == VERSION:
            coats[str(cow_id)].append(Coat.from_bytes(descriptor))
        else:
            coats[str(cow_id)].append(coat_of(session.get_one(Flank, flank_id)))
    return coats
