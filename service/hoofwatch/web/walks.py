"""A cow's passes, chosen to be shown as evidence."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from hoofwatch.gait.mobility import LAME_FROM
from hoofwatch.gait.vocabulary import TRAITS
from hoofwatch.store.tables.health import Episode
from hoofwatch.store.tables.passes import Pass

BASELINE_PASSES = 20
FEWEST_BASELINE_PASSES = 3


@dataclass(frozen=True)
class TraitChange:
    name: str
    label: str
    unit: str
    value: float
    usual: float | None


def latest_passes(
    session: Session, cow_id: str, count: int, *conditions: ColumnElement[bool]
) -> Sequence[Pass]:
    hers = select(Pass).where(Pass.cow_id == cow_id, *conditions)
    return session.scalars(
        hers.order_by(Pass.observed_at.desc(), Pass.id.desc()).limit(count)
    ).all()


def latest_pass(session: Session, cow_id: str, *conditions: ColumnElement[bool]) -> Pass | None:
    return next(iter(latest_passes(session, cow_id, 1, *conditions)), None)


def sound_before(pass_: Pass, episodes: Sequence[Episode]) -> list[ColumnElement[bool]]:
    """Conditions on her earlier passes. A good pass within a spell of lameness is not sound."""
    spells = [episode for episode in episodes if episode.state not in ("dismissed", "retracted")]
    outside = [
        ~Pass.observed_at.between(spell.onset_at, spell.ended_at or pass_.observed_at)
        for spell in spells
    ]
    return [Pass.observed_at < pass_.observed_at, Pass.mobility_score < LAME_FROM, *outside]


def against_baseline(
    session: Session, pass_: Pass, episodes: Sequence[Episode]
) -> list[TraitChange]:
    """Each trait beside its median over her last sound passes at the same camera."""
    sound: Sequence[Pass] = []
    if pass_.cow_id and pass_.camera_id:
        same_view = (Pass.camera_id + "") == pass_.camera_id  # the sum keeps it off that index
        conditions = [same_view, *sound_before(pass_, episodes)]
        sound = latest_passes(session, pass_.cow_id, BASELINE_PASSES, *conditions)
    return [
        TraitChange(name, trait.label, trait.unit, value, _usual(name, sound))
        for name, trait in sorted(TRAITS.items(), key=lambda item: item[0] not in pass_.drivers)
        if (value := pass_.traits.get(name)) is not None
    ]


def _usual(trait: str, sound: Sequence[Pass]) -> float | None:
    values = [value for pass_ in sound if (value := pass_.traits.get(trait)) is not None]
    return median(values) if len(values) >= FEWEST_BASELINE_PASSES else None
