"""Searches the cows' galleries, and adds pictures to them."""

from collections.abc import Collection, Sequence
from datetime import datetime, timedelta
from itertools import chain, islice

from sqlalchemy import select
from sqlalchemy.orm import Session, undefer

from hoofwatch.arrays import Image
from hoofwatch.coat.descriptor import VERSION, Coat
from hoofwatch.coat.elastic import likenesses
from hoofwatch.coat.layout import LAYOUT, to_jpeg
from hoofwatch.cows import flanks as stored
from hoofwatch.cows.coat_index import SIDES, coat_of, coats_of, index_of
from hoofwatch.cows.matching import Likeness, is_clear_lead
from hoofwatch.runtime.service import Service
from hoofwatch.store.tables.gallery import Flank

WALKS_KEPT, PHOTOS_KEPT = 5, 5  # for each side of each cow
LEARN_EVERY = timedelta(days=2)  # once her gallery is full
OUT_OF_SEASON = timedelta(days=120)

_BATCH = 200


def search(
    service: Service,
    session: Session,
    coat: Coat,
    side: str,
    pass_id: str | None = None,
    also: Collection[str] = (),
) -> Likeness:
    """The cows and strangers that are most like this coat, and `also` these cows.

    `pass_id` is the pass that the coat came from, whose own picture is left out.
    """
    found = index_of(service).nearest(session, coat, side)
    strangers = {key: each for key, each in found.strangers.items() if key != pass_id}
    return Likeness(
        coat.markings,
        _best_first(coat, coats_of(session, {*found.cows, *also}, side, without=pass_id)),
        _best_first(coat, {key: [stranger.coat] for key, stranger in strangers.items()}),
        {key: stranger.met_at for key, stranger in strangers.items()},
        found.known,
        found.compared,
    )


def _best_first(coat: Coat, coats: dict[str, list[Coat]]) -> dict[str, float]:
    each = iter(likenesses(coat, list(chain.from_iterable(coats.values()))))
    scores = {cow_id: max(islice(each, len(known))) for cow_id, known in coats.items()}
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


def refresh_descriptors(service: Service) -> None:
    """Remake descriptors that an older release stored. Until then, searches are right but slow."""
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
    stored.move_flank(session, flank, cow_id)
    flanks = [*sorted(kept, key=lambda other: other.taken_at), flank]
    while len(flanks) > size:
        stored.move_flank(session, flanks.pop(_least_useful(flanks)), None)


def nearer_to(
    flanks: Sequence[Flank], these: Sequence[Flank], than: Sequence[Flank]
) -> list[Flank]:
    """The flanks that are clearly more like one set of pictures than another."""
    ours, theirs = (
        {side: [coat_of(flank) for flank in group if flank.side == side] for side in SIDES}
        for group in (these, than)
    )

    def is_nearer(coat: Coat, side: str) -> bool:
        return is_clear_lead(best_likeness(coat, ours[side]), best_likeness(coat, theirs[side]))

    return [flank for flank in flanks if is_nearer(coat_of(flank), flank.side)]


def _least_useful(flanks: Sequence[Flank]) -> int:
    """The picture to drop: one that is out of season, or else the older of the two most alike.

    So a gallery keeps her different looks: by day and in infrared, clean and dirty.
    """
    if flanks[-1].taken_at - flanks[0].taken_at > OUT_OF_SEASON:
        return 0
    coats = [coat_of(flank) for flank in flanks]
    return max(range(len(coats) - 1), key=lambda at: best_likeness(coats[at], coats[at + 1 :]))


def best_likeness(coat: Coat, known: Sequence[Coat]) -> float:
    return max(likenesses(coat, known), default=0.0)
