"""Gives each new pass its cow, from her coat or from the number that came with a recording."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import islice

from sqlalchemy import ColumnElement, and_, select
from sqlalchemy.orm import Session

from hoofwatch.arrays import Image
from hoofwatch.coat.odds import CROWD
from hoofwatch.coat.pooling import pool_flanks
from hoofwatch.cows import gallery
from hoofwatch.cows.coat_index import coat_of
from hoofwatch.cows.corrections import merge_cows
from hoofwatch.cows.flanks import flank_of, gallery_of, move_flank
from hoofwatch.cows.matching import Likeness, Method, Roll, Verdict, decide, is_clear_lead
from hoofwatch.cows.moving import move_passes
from hoofwatch.health.updates import wait_for
from hoofwatch.herd.milkings import MILKING
from hoofwatch.runtime.service import Service
from hoofwatch.store.cows import new_cow
from hoofwatch.store.tables.cows import Cow
from hoofwatch.store.tables.gallery import Flank, Sighting
from hoofwatch.store.tables.passes import Pass

FRAMES_FOR_A_NEW_COW = 3
POOR_VIEWS = ("not_side_on", "occluded", "too_dark")
LONGEST_PASS = timedelta(minutes=5)
COMES_AGAIN_WITHIN = timedelta(days=3)  # a new cow who does not may be a known cow, poorly seen
CANDIDATES_KEPT = CROWD.stop  # so that the odds can be worked out again from a sighting


@dataclass(frozen=True)
class _Evidence:
    verdict: Verdict
    flank: Flank | None = None
    likeness: Mapping[str, float] = field(default_factory=dict)
    clear: bool = False  # she was seen well enough for the gallery


def assign_cow(
    service: Service,
    session: Session,
    pass_: Pass,
    flanks: Sequence[Image],
    cow: Cow | None = None,
) -> None:
    """Set the cow of a pass that has just been added. A person may have said which `cow` it is."""
    beside = passes_beside(session, pass_)
    evidence = _weigh(service, session, pass_, flanks, beside)
    verdict, flank = evidence.verdict, evidence.flank
    method: Method
    if cow:
        # Once she has a gallery, another record with this coat is likelier to be a bystander's.
        may_merge = not (flank and gallery_of(session, cow.id, flank.side))
        twin = (
            claim_coat(service, session, cow, verdict, "recording") if may_merge else verdict.cow_id
        )
        cow_id: str | None = cow.id
        method, teaches = "farmer", twin in (None, cow.id)
    elif verdict.doubt:
        cow_id, method, teaches = None, "unsure", False
    elif verdict.cow_id:
        cow_id, method, teaches = verdict.cow_id, "coat", verdict.teaches
    else:
        cow_id, method, teaches = new_cow(session, service.clock()).id, "new", True
    move_passes(
        service, session, [pass_], cow_id, method, wait=wait_for(service, session, pass_, cow_id)
    )

    session.add(
        Sighting(
            pass_id=pass_.id,
            method=method,
            doubt=verdict.doubt,
            candidates=candidates_of(evidence.likeness),
            clear=evidence.clear,
            review_at=_first_review(pass_, method, evidence),
        )
    )
    if flank:
        if pass_.cow_id and teaches and evidence.clear:
            gallery.learn(session, flank, pass_.cow_id)
        elif evidence.clear and verdict.doubt and verdict.doubt != "seen_twice":
            gallery.cache_descriptor(flank)  # so that later passes are compared with it
        session.add(flank)
    if pass_.cow_id and method != "farmer":
        share_cow(service, session, pass_, verdict.strangers)
    if verdict.doubt == "seen_twice":
        _doubt_the_other_tracks(service, session, beside, evidence.likeness)


def claim_coat(
    service: Service, session: Session, cow: Cow, verdict: Verdict, by: str
) -> Cow | None:
    """A person says that this coat is `cow`'s, so an unnamed cow that surely has it is her.

    Returns any other cow that is still known by it.
    """
    if verdict.cow_id in (None, cow.id):
        return None
    twin = session.get_one(Cow, verdict.cow_id)
    if twin.number or (twin.tag and cow.tag):
        return twin
    merge_cows(service, session, twin, cow, by)
    return None


def candidates_of(likeness: Mapping[str, float]) -> dict[str, float]:
    return {cow_id: round(score, 3) for cow_id, score in islice(likeness.items(), CANDIDATES_KEPT)}


def roll_of(session: Session, pass_: Pass, likeness: Likeness, beside: list[Pass]) -> Roll:
    """Which of the cows and strangers like this pass were beside it, or in its milking."""
    elsewhere = {pass_.id, *(other.cow_id or other.id for other in beside)}
    if not pass_.moves_state:
        return Roll(elsewhere)
    strangers = [k for k, at in likeness.met_at.items() if abs(at - pass_.observed_at) <= MILKING]
    cows = select(Pass.cow_id).where(Pass.cow_id.in_(likeness.cows), same_milking(pass_))
    return Roll(elsewhere, {*strangers, *map(str, session.scalars(cows))})


def same_milking(pass_: Pass) -> ColumnElement[bool]:
    """The passes that went her way past her camera in her milking."""
    return and_(
        Pass.observed_at.between(pass_.observed_at - MILKING, pass_.observed_at + MILKING),
        Pass.camera_id == pass_.camera_id,
        Pass.direction == pass_.direction,
    )


def _first_review(pass_: Pass, method: Method, evidence: _Evidence) -> datetime | None:
    """When the roll call should look at this pass again, if ever."""
    if not (pass_.moves_state and evidence.clear):
        return None
    if method == "new":
        return pass_.observed_at + COMES_AGAIN_WITHIN
    return pass_.observed_at + MILKING if pass_.cow_id is None or evidence.verdict.twins else None


def _weigh(
    service: Service, session: Session, pass_: Pass, flanks: Sequence[Image], beside: list[Pass]
) -> _Evidence:
    if not flanks:
        return _Evidence(Verdict(doubt="no_picture"))
    picture, frames = pool_flanks(flanks)
    flank = gallery.new_flank(
        picture, pass_.direction, pass_.observed_at, service.clock(), pass_.id
    )
    coat = coat_of(flank)
    likeness = gallery.search(service, session, coat, flank.side)
    verdict = decide(likeness, roll_of(session, pass_, likeness, beside))
    clear = frames >= FRAMES_FOR_A_NEW_COW and pass_.reason not in POOR_VIEWS
    if not clear:
        verdict = Verdict(verdict.cow_id, "poor_picture" if verdict.is_new else verdict.doubt)
    return _Evidence(verdict, flank, likeness.cows, clear)


def passes_beside(session: Session, pass_: Pass) -> list[Pass]:
    """The passes of other cows that were in the picture with her."""
    nearby = select(Pass.id, Pass.observed_at, Pass.end_s - Pass.start_s).where(
        Pass.recording_id == pass_.recording_id,
        Pass.camera_id == pass_.camera_id,
        Pass.observed_at > pass_.observed_at - LONGEST_PASS,
        Pass.observed_at < pass_.observed_at + timedelta(seconds=pass_.end_s - pass_.start_s),
        Pass.id != pass_.id,
    )
    return [
        session.get_one(Pass, other_id)
        for other_id, began, duration_s in session.execute(nearby).all()
        if began + timedelta(seconds=duration_s) > pass_.observed_at
    ]


def share_cow(service: Service, session: Session, pass_: Pass, strangers: Sequence[str]) -> None:
    """Give this pass's cow to `strangers`: earlier passes like it that had matched nobody."""
    assert pass_.cow_id, "only a pass with a cow has one to share"
    her_others = select(Pass.id).where(Pass.cow_id == pass_.cow_id, Pass.id != pass_.id).limit(1)
    for pass_id in strangers:
        other, sighting = session.get_one(Pass, pass_id), session.get_one(Sighting, pass_id)
        flank = flank_of(session, pass_id)
        accounted_for = other.moves_state and session.scalar(her_others.where(same_milking(other)))
        # While it is unsure, no person or tag has said otherwise.
        if flank and sighting.method == "unsure" and not accounted_for:
            move_passes(service, session, [other], pass_.cow_id, "coat")
            gallery.learn(session, flank, pass_.cow_id)


def _doubt_the_other_tracks(
    service: Service, session: Session, beside: list[Pass], likeness: Mapping[str, float]
) -> None:
    """Two tracks look like one cow. The other keeps her only if its match was clearly better."""
    for other in beside:
        sighting, cow_id = session.get(Sighting, other.id), other.cow_id
        if not (cow_id and sighting and sighting.method == "coat"):
            continue
        if not is_clear_lead(sighting.candidates.get(cow_id, 1.0), likeness.get(cow_id, 0.0)):
            take_back(service, session, other, sighting, "unsure")
            sighting.doubt = "seen_twice"


def take_back(
    service: Service, session: Session, pass_: Pass, sighting: Sighting, method: Method
) -> None:
    """Leave a pass without its cow, and her gallery without its picture."""
    move_passes(service, session, [pass_], None, method)
    sighting.doubt = sighting.doubt or ("weak_match" if method == "unsure" else None)
    sighting.review_at = service.clock() + MILKING if pass_.moves_state and sighting.clear else None
    if flank := flank_of(session, pass_.id):
        move_flank(session, flank, None)
