"""Reads what people have said of how a cow walks: vets' scores, and flags."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from sqlalchemy import select
from sqlalchemy.orm import Session

from hoofwatch.herd.timeline import Opinion
from hoofwatch.store.cows import ids_of
from hoofwatch.store.listing import EARLIEST
from hoofwatch.store.tables.calibrations import VetScore
from hoofwatch.store.tables.health import Flag
from hoofwatch.store.tables.passes import Pass


@dataclass(frozen=True)
class PersonsScore:
    id: str
    source: Literal["vet", "flag"]
    scored_at: datetime
    mobility_score: int
    by: str | None
    pass_id: str | None = None  # the clip that was scored
    note: str | None = None


def opinions_of(session: Session, cow_ids: list[str], after: datetime | None) -> list[Opinion]:
    """Those that count. `cow_ids` comes from `ids_of`. A clip's score goes wherever it goes."""
    of_her = select(VetScore.counts_at, VetScore.mobility_score, VetScore.pass_id)
    of_clips = (
        select(Pass.observed_at, VetScore.mobility_score, Pass.id)
        .join_from(VetScore, Pass)
        .where(Pass.cow_id == cow_ids[0], Pass.moves_state, Pass.observed_at > (after or EARLIEST))
    )
    counts = VetScore.counts_at.is_not(None)
    scores = of_clips.where(counts).union_all(of_her.where(counts, VetScore.cow_id.in_(cow_ids)))
    flags = select(Flag.flagged_at, Flag.mobility_score).where(Flag.cow_id.in_(cow_ids))
    return [
        *(Opinion(at, score, "vet", pass_id) for at, score, pass_id in session.execute(scores)),
        *(Opinion(at, score, "flag") for at, score in session.execute(flags)),
    ]


def scores_of(session: Session, cow_id: str) -> list[PersonsScore]:
    """Newest first."""
    cow_ids = ids_of(session, cow_id)
    of_clips = VetScore.pass_id.in_(select(Pass.id).filter_by(cow_id=cow_id))
    scores = [
        PersonsScore(its.id, "vet", its.scored_at, its.mobility_score, its.scorer, its.pass_id)
        for its in session.scalars(select(VetScore).where(VetScore.cow_id.in_(cow_ids) | of_clips))
    ] + [
        PersonsScore(its.id, "flag", its.flagged_at, its.mobility_score, its.made_by, note=its.note)
        for its in session.scalars(select(Flag).where(Flag.cow_id.in_(cow_ids)))
    ]
    return sorted(scores, key=lambda each: (each.scored_at, each.id), reverse=True)
