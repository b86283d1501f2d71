"""Takes a correction back, and lists the corrections in words."""

from dataclasses import dataclass
from typing import Literal

from sqlalchemy import select
from sqlalchemy.orm import Session

from hoofwatch.cows import edits
from hoofwatch.cows.corrections import announce_identity, move_everything
from hoofwatch.cows.flanks import gallery_of, move_flank
from hoofwatch.cows.moving import move_passes
from hoofwatch.health.cases import overlap
from hoofwatch.health.refresh import refresh_cow
from hoofwatch.health.trims import forget_import
from hoofwatch.health.updates import cow_changed
from hoofwatch.runtime.service import Service
from hoofwatch.store.cows import HerdConflictError, label, refuse_clash
from hoofwatch.store.listing import Paging, Period
from hoofwatch.store.tables.audit import Correction
from hoofwatch.store.tables.cows import Cow
from hoofwatch.store.tables.gallery import Flank
from hoofwatch.store.tables.health import Episode, Treatment
from hoofwatch.store.tables.passes import Pass

Trims = Literal["stay", "move"]

LATER = {
    "name": "{became} has been named since",
    "merge": "{was} has been merged into {became} since",
    "reassign": "a walk has been moved from {was} to {became} since",
    "split": "walks have been moved from {was} to {became} since",
}


def undo(
    service: Service, session: Session, correction: Correction, by: str, trims: Trims | None = None
) -> None:
    """`trims` says whose the `trims_since` are. Unset, each goes with the case it treated."""
    if correction.undone_at:
        raise HerdConflictError("That change has already been undone.")
    _refuse_if_built_upon(session, correction)
    was, became = _cows_of(session, correction)
    for cow in edits.restore(service, session, correction.before):
        refuse_clash(session, cow)
    if correction.kind == "import_trims":
        forget_import(service, session, correction)
    if was and became and was is not became:
        if correction.kind == "merge":
            _return_later_passes(service, session, correction, was, became)
            announce_identity(service, session, was)
            for cow in (was, became):  # her trims and episodes go back with her
                cow_changed(service, session, cow.id)
        if became.merged_into:
            move_everything(edits.Edit(service, session, by), became, was)
        elif trims != "stay":
            _return_trims(service, session, correction, was, became, all_of_them=trims == "move")
    correction.undone_at, correction.undone_by = service.clock(), by


def _cows_of(session: Session, correction: Correction) -> list[Cow | None]:
    cow_ids = correction.from_cow_id, correction.to_cow_id
    return [session.get(Cow, cow_id) if cow_id else None for cow_id in cow_ids]


def _refuse_if_built_upon(session: Session, correction: Correction) -> None:
    later = edits.later_corrections(session, correction)
    if correction.kind not in edits.WHO_IS_WHO:
        # Answers and trims follow her through any later change, but a merged record is frozen.
        frozen = ("merge", correction.to_cow_id, "details")
        later = [each for each in later if (each.kind, each.from_cow_id, correction.kind) == frozen]
    if later:
        was, became = (label(cow) if cow else "nobody" for cow in _cows_of(session, later[0]))
        what = LATER[later[0].kind].format(was=was, became=became)
        raise HerdConflictError(f"Undo a later change first: {what}.")


def _return_later_passes(
    service: Service, session: Session, merge: Correction, cow: Cow, into: Cow
) -> None:
    """While the two were one, `into` was given the passes of both. Their coats tell them apart."""
    later = session.scalars(
        select(Flank)
        .join(Pass, Pass.id == Flank.pass_id)
        .where(Pass.cow_id == into.id, Flank.stored_at > merge.made_at, ~Pass.vouched)
    ).all()
    if not later:
        return
    from hoofwatch.cows import gallery  # loads OpenCV and numba

    earlier = [flank for flank in gallery_of(session, into.id) if flank not in later]
    for flank in gallery.nearer_to(later, gallery_of(session, cow.id), than=earlier):
        move_passes(service, session, [session.get_one(Pass, flank.pass_id)], cow.id)
        move_flank(session, flank, flank.cow_id and cow.id)


def _return_trims(
    service: Service,
    session: Session,
    correction: Correction,
    was: Cow,
    became: Cow,
    *,
    all_of_them: bool,
) -> None:
    """A trim goes with the case that it treated. If that does not settle it, a person must."""
    trims = edits.trims_since(session, correction)
    if not trims:
        return
    former = correction.before.get("episodes")
    cases = [
        each
        for cow in (was, became)
        for each in refresh_cow(service, session, cow.id, None, former)
    ]
    for trim in trims:
        owners = _owners_of(trim, cases)
        if all_of_them or owners == {was.id}:
            trim.cow_id = was.id
            for cow in (was, became):
                cow_changed(service, session, cow.id, trim.treated_at)
        elif owners != {became.id} and (trim.episode_id or correction.kind == "merge"):
            raise HerdConflictError(
                f"A trim has been recorded for {label(became)} since, which may have been done to"
                f" {label(was)}. Undo it under Changes, or send `trims` as `stay` or `move`."
            )


def _owners_of(trim: Treatment, episodes: list[Episode]) -> set[str | None]:
    """The cows that have a case in the time of the one that it treated."""
    treated = [episode for episode in episodes if episode.id == trim.episode_id]
    return {e.cow_id for e in episodes if not e.void and any(overlap(e, it) for it in treated)}


@dataclass(frozen=True)
class Change:
    correction: Correction
    was: Cow | None
    became: Cow | None
    asks_about_trims: bool


def page_of_changes(session: Session, paging: Paging) -> tuple[list[Change], str | None]:
    """Newest first."""
    corrections, next = edits.page_of_corrections(session, paging, Period(), None)
    changes = []
    for correction in corrections:
        was, became = _cows_of(session, correction)
        asks = not correction.undone_at and bool(edits.trims_since(session, correction))
        changes.append(Change(correction, was, became, asks))
    return changes, next
