"""Enrolling and looking up cows by photo."""

import threading
from dataclasses import dataclass

from hoofwatch.arrays import Image
from hoofwatch.capture.still import read_still
from hoofwatch.errors import InputError
from hoofwatch.herd.matching import Verdict, decide
from hoofwatch.identity.coat import describe
from hoofwatch.identity.flank import warp_flank
from hoofwatch.store.cows import HerdConflictError, label, refuse_merged
from hoofwatch.store.tables.cows import Cow
from hoofwatch.store.tables.gallery import Flank
from hoofwatch.workers import gallery
from hoofwatch.workers.identify import claim_coat
from hoofwatch.workers.service import Service
from hoofwatch.workers.vision import load_models

_ONE_AT_A_TIME = threading.Lock()  # a photo is tens of megabytes once decoded


@dataclass(frozen=True)
class Enrolment:
    flank: Flank
    resembles: str | None  # another cow with this coat; neither can now be told by it


@dataclass(frozen=True)
class LookUp:
    verdict: Verdict
    likeness: dict[str, float]  # best first


def enrol_photo(service: Service, cow_id: str, data: bytes, name: str) -> Enrolment:
    return enrol_flank(service, cow_id, *_flank_in(service, data, name))


def look_up_photo(service: Service, data: bytes, name: str) -> LookUp:
    return look_up_flank(service, *_flank_in(service, data, name))


def enrol_flank(service: Service, cow_id: str, picture: Image, side: str) -> Enrolment:
    now = service.clock()
    flank = gallery.new_flank(picture, side, now, now)
    coat = gallery.coat_of(flank)
    with service.database.write() as session:
        cow = session.get_one(Cow, cow_id)
        refuse_merged(cow)
        if not cow.present:
            raise HerdConflictError(f"{label(cow)} has left the herd")
        likeness = gallery.search(service, session, coat, side)
        likeness.pop(cow_id, None)
        twin = claim_coat(service, session, cow, decide(likeness, coat.markings), "photo")
        gallery.learn(session, flank, cow_id)
        session.add(flank)
    return Enrolment(flank, twin.id if twin else None)


def look_up_flank(service: Service, picture: Image, side: str) -> LookUp:
    coat = describe(picture)
    with service.database.read() as session:
        likeness = gallery.search(service, session, coat, side)
    return LookUp(decide(likeness, coat.markings), likeness)


def _flank_in(service: Service, data: bytes, name: str) -> tuple[Image, str]:
    """The flank of the largest cow, and which of her sides it is."""
    from hoofwatch.workers.pipeline import views_in  # the tracker is slow to load

    with _ONE_AT_A_TIME:
        views = views_in(load_models(service.settings.models_dir), read_still(data, name))
    if not views:
        raise InputError(f"{name}: no cow found; photograph her whole side, square on")
    return warp_flank(views[0]), views[0].side
