"""Naming, reassigning, merging and splitting. Each repairs the galleries, and can be undone."""

from collections.abc import Collection, Sequence

from sqlalchemy import func, select
from sqlalchemy.orm import Session, load_only

from hoofwatch.cows.edits import Edit
from hoofwatch.cows.flanks import flank_of, gallery_of
from hoofwatch.cows.moving import move_passes
from hoofwatch.errors import InputError
from hoofwatch.health.updates import cow_changed
from hoofwatch.runtime.service import Service
from hoofwatch.store.cows import (
    HerdConflictError,
    checked_details,
    cow_with_number,
    label,
    new_cow,
    refuse_clash,
    refuse_merged,
)
from hoofwatch.store.events import emit
from hoofwatch.store.passes import rows_with_ids
from hoofwatch.store.payloads import CowData, CowLabel
from hoofwatch.store.tables.audit import Correction
from hoofwatch.store.tables.cows import Cow
from hoofwatch.store.tables.gallery import Sighting
from hoofwatch.store.tables.passes import Pass
from hoofwatch.store.tags import settle_conflicts

INHERITED = ("number", "tag", "name", "group", "born_on", "lactation", "calved_on")


def name_cow(service: Service, session: Session, cow: Cow, number: str, by: str) -> Correction:
    return give_number(Edit(service, session, by), cow, number)


def give_number(edit: Edit, cow: Cow, number: str) -> Correction:
    """If she had no number and a cow in the herd has this one, the two are one cow."""
    refuse_merged(cow)
    number = checked_details({"number": number})["number"]
    was_unnamed = cow.number is None
    if was_unnamed and (known := cow_with_number(edit.session, number)):
        return merge(edit, cow, known)
    edit.change_cow(cow, number=number)
    refuse_clash(edit.session, cow)
    if was_unnamed:
        announce_identity(edit.service, edit.session, cow)
    return edit.record("name", cow.id, cow.id)


def merge_cows(service: Service, session: Session, cow: Cow, into: Cow, by: str) -> Correction:
    return merge(Edit(service, session, by), cow, into)


def merge(edit: Edit, cow: Cow, into: Cow) -> Correction:
    """`into` keeps her own details, and takes any that she lacks."""
    service, session = edit.service, edit.session
    refuse_merged(cow, into)
    if cow is into:
        raise HerdConflictError("a cow cannot be merged into herself")
    newly_named = (cow.number is None) != (into.number is None)
    edit.change_cow(cow, status="merged", merged_into=into.id)
    lacking = (field for field in INHERITED if getattr(cow, field) and not getattr(into, field))
    edit.change_cow(into, **{field: getattr(cow, field) for field in lacking})
    refuse_clash(session, into)
    move_everything(edit, cow, into)
    if newly_named:
        announce_identity(service, session, into, replaces=cow.id)
    settle_conflicts(session, cow.id, service.clock())
    return edit.record("merge", cow.id, into.id)


def reassign_pass(
    service: Service, session: Session, pass_: Pass, cow: Cow | None, by: str
) -> Correction:
    """Say whose pass this is, or with None that it is nobody's that we know."""
    former = session.get(Cow, pass_.cow_id) if pass_.cow_id else None
    if cow:
        refuse_merged(cow)
    edit = Edit(service, session, by)
    is_phantom = former and former is not cow and has_only(session, former, [pass_])
    give_passes(edit, [pass_], former, cow)
    if cow and former and is_phantom:
        return merge(edit, former, cow)
    sighting = session.get(Sighting, pass_.id)
    if sighting and sighting.disputed_cow_id:
        settle_conflicts(session, sighting.disputed_cow_id, service.clock())
    return edit.record("reassign", _id_of(former), _id_of(cow))


def split_cow(
    service: Service,
    session: Session,
    cow: Cow,
    pass_ids: Collection[str],
    by: str,
    number: str | None = None,
) -> Correction:
    """These passes were another cow's: a new one, unless a cow in the herd has `number`."""
    refuse_merged(cow)
    passes = [p for p in rows_with_ids(session, Pass, set(pass_ids)) if p.cow_id == cow.id]
    if strays := set(pass_ids) - {pass_.id for pass_ in passes}:
        raise InputError(f"pass {min(strays)} is not one of the passes of {label(cow)}")
    if not passes:
        raise InputError("choose at least one pass to split off")
    number = checked_details({"number": number})["number"]
    other = cow_with_number(session, number) if number else None
    if other is cow:
        raise HerdConflictError(f"number {number} is that of the cow being split")
    edit = Edit(service, session, by)
    if other is None:
        # She starts as part of `cow`, so that undoing the split makes her that again.
        other = new_cow(session, service.clock(), status="merged", merged_into=cow.id)
        edit.change_cow(other, number=number, status="milking", merged_into=None)
    give_passes(edit, passes, cow, other)
    return edit.record("split", cow.id, other.id)


def announce_identity(
    service: Service, session: Session, cow: Cow, replaces: str | None = None
) -> None:
    data = CowData(cow=CowLabel.model_validate(cow), replaces=replaces)
    emit(session, "cow.identified", data, service.clock())


def move_everything(edit: Edit, cow: Cow, into: Cow) -> None:
    """All that a merged record had. Its trims and episodes follow without being moved."""
    service, session = edit.service, edit.session
    move_passes(service, session, passes_of(session, cow.id), into.id, edit=edit)
    for flank in gallery_of(session, cow.id):
        edit.move_flank(flank, into.id)
    cow_changed(service, session, into.id)
    data = CowData(cow=CowLabel.model_validate(into), replaces=cow.id)
    emit(session, "cow.merged", data, service.clock())


def passes_of(session: Session, cow_id: str) -> Sequence[Pass]:
    """With only the columns that moving them needs, since there may be years of them."""
    needed = load_only(
        Pass.cow_id, Pass.observed_at, Pass.moves_state, Pass.mobility_score, Pass.rise
    )
    return session.scalars(select(Pass).filter_by(cow_id=cow_id).options(needed)).all()


def has_only(session: Session, cow: Cow, passes: Collection[Pass]) -> bool:
    """Whether this record has no number or tag, and no passes but these of hers."""
    count = session.scalar(select(func.count()).where(Pass.cow_id == cow.id))
    return count == len(passes) and not (cow.number or cow.tag)


def give_passes(edit: Edit, passes: Sequence[Pass], former: Cow | None, cow: Cow | None) -> None:
    """A person says whose they are."""
    from hoofwatch.cows import gallery  # loads OpenCV and numba

    session, flanks = edit.session, []
    move_passes(edit.service, session, passes, _id_of(cow), "farmer", edit)
    for pass_ in sorted(passes, key=lambda pass_: pass_.observed_at):
        if flank := flank_of(session, pass_.id):
            flanks.append(flank)
            edit.move_flank(flank, None)
    if former and former is not cow:
        # A wrong picture may have attracted more like it. Her photos and oldest walks are trusted.
        kept = gallery_of(session, former.id)
        firsts = {flank.side: flank for flank in reversed(kept)}.values()
        trusted = [flank for flank in kept if flank in firsts or flank.pass_id is None]
        learned = [flank for flank in kept if flank not in trusted]
        for flank in gallery.nearer_to(learned, flanks[-gallery.WALKS_KEPT :], than=trusted):
            edit.move_flank(flank, None)
    if cow:
        for flank in gallery_of(session, cow.id):  # noted for undo: learning may drop some
            edit.move_flank(flank, cow.id)
        for flank in flanks:
            if session.get_one(Sighting, flank.pass_id).clear:
                gallery.learn(session, flank, cow.id)


def _id_of(cow: Cow | None) -> str | None:
    return cow.id if cow else None
