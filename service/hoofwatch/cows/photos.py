"""Enrolling and looking up cows by photo."""

import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from hoofwatch.arrays import Image
from hoofwatch.capture.still import read_still
from hoofwatch.coat.descriptor import describe
from hoofwatch.coat.flank import warp_flank
from hoofwatch.cows import gallery
from hoofwatch.cows.coat_index import coat_of
from hoofwatch.cows.identify import claim_coat
from hoofwatch.cows.matching import Verdict, decide
from hoofwatch.errors import InputError
from hoofwatch.pipeline.vision import load_models
from hoofwatch.runtime.service import Service
from hoofwatch.shape.view import View
from hoofwatch.store.cows import HerdConflictError, label, refuse_merged
from hoofwatch.store.tables.cows import Cow
from hoofwatch.store.tables.gallery import Flank

LEAST_QUALITY = 0.6

_ADVICE = "photograph her whole side, square on"
_ONE_AT_A_TIME = threading.Lock()  # a photo is tens of megabytes once decoded


@dataclass(frozen=True)
class Enrolment:
    flank: Flank
    resembles: str | None  # another cow with this coat, so the coat now identifies neither


@dataclass(frozen=True)
class LookUp:
    verdict: Verdict
    likeness: Mapping[str, float]  # best first


def enrol_photo(service: Service, cow_id: str, data: bytes, name: str) -> Enrolment:
    if (view := _subject_in(service, data, name)) is None:
        raise InputError(f"{name}: too little of her side shows; {_ADVICE}")
    return enrol_flank(service, cow_id, warp_flank(view), view.direction)


def look_up_photo(service: Service, data: bytes, name: str) -> LookUp:
    if (view := _subject_in(service, data, name)) is None:
        return LookUp(Verdict(doubt="poor_picture"), {})
    return look_up_flank(service, warp_flank(view), view.direction)


def enrol_flank(service: Service, cow_id: str, picture: Image, side: str) -> Enrolment:
    now = service.clock()
    flank = gallery.new_flank(picture, side, now, now)
    coat = coat_of(flank)
    with service.database.write() as session:
        cow = session.get_one(Cow, cow_id)
        refuse_merged(cow)
        if not cow.present:
            raise HerdConflictError(f"{label(cow)} has left the herd")
        likeness = gallery.search(service, session, coat, side)
        others = {other: score for other, score in likeness.cows.items() if other != cow_id}
        verdict = decide(replace(likeness, cows=others))
        twin = claim_coat(service, session, cow, verdict, "photo")
        gallery.learn(session, flank, cow_id)
        session.add(flank)
    return Enrolment(flank, twin.id if twin else None)


def look_up_flank(service: Service, picture: Image, side: str) -> LookUp:
    coat = describe(picture)
    with service.database.read() as session:
        likeness = gallery.search(service, session, coat, side)
    return LookUp(decide(likeness), likeness.cows)


def subject_of(views: Sequence[View]) -> View | None:
    """The largest cow whose side shows. Her neighbours may be larger, but cut off by the frame."""
    return next((view for view in views if view.quality >= LEAST_QUALITY), None)


def _subject_in(service: Service, data: bytes, name: str) -> View | None:
    from hoofwatch.pipeline.tracker import views_in  # the tracker is slow to load

    with _ONE_AT_A_TIME:
        views = views_in(load_models(service.settings.models_dir), read_still(data, name))
    if not views:
        raise InputError(f"{name}: no cow found; {_ADVICE}")
    return subject_of(views)
