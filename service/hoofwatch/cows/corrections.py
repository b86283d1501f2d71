"""Naming, reassigning, merging, splitting and undoing. Each repairs the galleries and health."""

from collections.abc import Collection, Sequence

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from hoofwatch.cows import edits
from hoofwatch.cows.edits import Edit
from hoofwatch.cows.flanks import flank_of, gallery_of, move_flank
from hoofwatch.errors import InputError
from hoofwatch.health.refresh import passes_moved, refresh_cow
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
from hoofwatch.store.tables.gallery import Flank, Sighting
from hoofwatch.store.tables.passes import Pass
from hoofwatch.store.tags import settle_conflicts

INHERITED = ("number", "tag", "name", "group", "born_on")


def name_cow(service: Service, session: Session, cow: Cow, number: str, by: str) -> Correction:
    """Give her a number. If she had none and a cow in the herd has it, the two are one cow."""
    refuse_merged(cow)
    number = checked_details({"number": number})["number"]
    was_unnamed = cow.number is None
    if was_unnamed and (known := cow_with_number(session, number)):
        return merge_cows(service, session, cow, known, by)
    edit = Edit(session)
    edit.change_cow(cow, number=number)
    refuse_clash(session, cow)
    if was_unnamed:
        announce_identity(service, session, cow)
    return _record(service, edit, "name", cow, cow, by)


def merge_cows(service: Service, session: Session, cow: Cow, into: Cow, by: str) -> Correction:
    """`into` keeps her own details, and takes any that she lacks."""
    refuse_merged(cow, into)
    if cow is into:
        raise HerdConflictError("a cow cannot be merged into herself")
    newly_named = (cow.number is None) != (into.number is None)
    edit = Edit(session)
    edit.change_cow(cow, status="merged", merged_into=into.id)
    lacking = (field for field in INHERITED if getattr(cow, field) and not getattr(into, field))
    edit.change_cow(into, **{field: getattr(cow, field) for field in lacking})
    refuse_clash(session, into)
    _move_everything(edit, cow, into)
    _announce_merge(service, session, cow, into)
    if newly_named:
        announce_identity(service, session, into, replaces=cow.id)
    _repair_wholly(service, session, edit.passes, cow.id, into.id)
    settle_conflicts(session, cow.id, service.clock())
    return _record(service, edit, "merge", cow, into, by)


def reassign_pass(
    service: Service, session: Session, pass_: Pass, cow: Cow | None, by: str
) -> Correction:
    """Say whose pass this is, or with None that it is nobody's that we know."""
    former = session.get(Cow, pass_.cow_id) if pass_.cow_id else None
    if cow:
        refuse_merged(cow)
    if cow and former and former is not cow and _is_only_this_pass(session, former):
        return merge_cows(service, session, former, cow, by)
    edit = Edit(session)
    _give_passes(service, edit, [pass_], former, cow)
    sighting = session.get(Sighting, pass_.id)
    if sighting and sighting.disputed_cow_id:
        settle_conflicts(session, sighting.disputed_cow_id, service.clock())
    return _record(service, edit, "reassign", former, cow, by)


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
    edit = Edit(session)
    if other is None:
        # She starts as part of `cow`, so that undoing the split makes her that again.
        other = new_cow(session, service.clock(), status="merged", merged_into=cow.id)
        edit.change_cow(other, number=number, status="milking", merged_into=None)
    _give_passes(service, edit, passes, cow, other)
    return _record(service, edit, "split", cow, other, by)


def undo(service: Service, session: Session, correction: Correction, by: str) -> None:
    if correction.undone_at:
        raise HerdConflictError(f"correction {correction.id} has already been undone")
    if later := edits.later_corrections(session, correction):
        raise HerdConflictError(f"undo correction {later[0].id} first; it concerns the same cow")
    passes = edits.restore(session, correction.before)
    cow_ids = filter(None, (correction.from_cow_id, correction.to_cow_id))
    cows = [session.get_one(Cow, cow_id) for cow_id in cow_ids]
    for cow in cows:
        refuse_clash(session, cow)
    since = Edit(session)
    if correction.kind == "merge":
        _return_later_passes(since, correction, *cows)
        announce_identity(service, session, cows[0])
    elif correction.kind == "split" and cows[1].merged_into:
        _move_everything(since, cows[1], cows[0])
        _announce_merge(service, session, cows[1], cows[0])
    correction.undone_at, correction.undone_by = service.clock(), by
    _repair_wholly(service, session, passes + since.passes, *(cow.id for cow in cows))


def announce_identity(
    service: Service, session: Session, cow: Cow, replaces: str | None = None
) -> None:
    data = CowData(cow=CowLabel.model_validate(cow), replaces=replaces)
    emit(session, "cow.identified", data, service.clock())


def _announce_merge(service: Service, session: Session, cow: Cow, into: Cow) -> None:
    data = CowData(cow=CowLabel.model_validate(into), replaces=cow.id)
    emit(session, "cow.merged", data, service.clock())


def _move_everything(edit: Edit, cow: Cow, into: Cow) -> None:
    for pass_ in edit.session.scalars(select(Pass).filter_by(cow_id=cow.id)).all():
        edit.move_pass(pass_, into.id)
    for flank in gallery_of(edit.session, cow.id):
        edit.move_flank(flank, into.id)


def _is_only_this_pass(session: Session, cow: Cow) -> bool:
    """Whether this record has one pass and no number or tag, so that nothing else is in it."""
    passes = session.scalar(select(func.count()).where(Pass.cow_id == cow.id))
    return passes == 1 and not (cow.number or cow.tag)


def _give_passes(
    service: Service, edit: Edit, passes: Sequence[Pass], former: Cow | None, cow: Cow | None
) -> None:
    from hoofwatch.cows import gallery  # loads OpenCV and numba

    session, flanks = edit.session, []
    for pass_ in sorted(passes, key=lambda pass_: pass_.observed_at):
        edit.move_pass(pass_, _id_of(cow), vouched=True)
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
    passes_moved(service, session, passes, [_id_of(former)])


def _return_later_passes(edit: Edit, merge: Correction, cow: Cow, into: Cow) -> None:
    """While the two were one, `into` was given the passes of both. Their coats tell them apart."""
    from hoofwatch.cows import gallery  # loads OpenCV and numba

    session = edit.session
    later = session.scalars(
        select(Flank)
        .join(Pass, Pass.id == Flank.pass_id)
        .where(Pass.cow_id == into.id, Flank.stored_at > merge.made_at, ~Pass.vouched)
    ).all()
    earlier = [flank for flank in gallery_of(session, into.id) if flank not in later]
    for flank in gallery.nearer_to(later, gallery_of(session, cow.id), than=earlier):
        edit.move_pass(session.get_one(Pass, flank.pass_id), cow.id)
        move_flank(session, flank, flank.cow_id and cow.id)


def _repair_wholly(
    service: Service, session: Session, passes: Sequence[Pass], *cow_ids: str
) -> None:
    """Treatments follow a merge too, so her health may change from before her first pass."""
    for cow_id in cow_ids:
        refresh_cow(service, session, cow_id)
    passes_moved(service, session, passes)


def _id_of(cow: Cow | None) -> str | None:
    return cow.id if cow else None


def _record(
    service: Service, edit: Edit, kind: str, former: Cow | None, cow: Cow | None, by: str
) -> Correction:
    correction = Correction(
        kind=kind,
        made_at=service.clock(),
        made_by=by,
        from_cow_id=_id_of(former),
        to_cow_id=_id_of(cow),
        pass_count=len(edit.passes),
        before=edit.before,
    )
    edit.session.add(correction)
    edit.session.flush()
    return correction
