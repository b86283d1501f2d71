"""The passes that are shown as evidence of how a cow walks, now and when she was sound."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from statistics import median

from sqlalchemy import ColumnElement, Row, select
from sqlalchemy.orm import Session

from hoofwatch.gait.mobility import LAME_FROM
from hoofwatch.gait.vocabulary import TRAITS
from hoofwatch.health.queries import episodes_of
from hoofwatch.store.passes import IS_SCORED
from hoofwatch.store.tables.cows import Cow
from hoofwatch.store.tables.health import Episode
from hoofwatch.store.tables.passes import Pass

BASELINE_PASSES = 20
FEWEST_BASELINE_PASSES = 3
CLIPS_SOUGHT_FOR = timedelta(weeks=16)
"""Without a bound, a cow whose clips were all purged would have her whole life searched."""


@dataclass(frozen=True)
class TraitChange:
    name: str
    label: str
    unit: str
    value: float
    usual: float | None


def latest_passes(
    session: Session, count: int, *conditions: ColumnElement[bool]
) -> Sequence[Row[Pass, Cow]]:
    """Each with its cow, if it has one."""
    query = select(Pass, Cow).outerjoin(Cow, Cow.id == Pass.cow_id).where(*conditions)
    newest_first = query.order_by(Pass.observed_at.desc(), Pass.id.desc())
    return session.execute(newest_first.limit(count)).all()


def latest_pass(session: Session, cow_id: str, *conditions: ColumnElement[bool]) -> Pass | None:
    rows = latest_passes(session, 1, Pass.cow_id == cow_id, *conditions)
    return rows[0][0] if rows else None


def clips_to_compare(session: Session, cow_id: str, now: datetime) -> tuple[Pass | None, ...]:
    """Her last sound walk before her latest clip, and that clip.

    Her page shows the two side by side, and the purge keeps the first while she has an open case.
    """
    episodes = episodes_of(session, cow_id)
    onset = min([now, *(episode.onset_at for episode in episodes if episode.state == "open")])
    filmed = IS_SCORED & Pass.clip.is_not(None) & (Pass.observed_at >= onset - CLIPS_SOUGHT_FOR)
    latest = latest_pass(session, cow_id, filmed)
    return latest and latest_pass(session, cow_id, filmed, *_sound_before(latest, episodes)), latest


def _sound_before(pass_: Pass, episodes: Sequence[Episode]) -> list[ColumnElement[bool]]:
    """A low score during a case of lameness does not count as a sound walk."""
    cases = [episode for episode in episodes if episode.state not in ("dismissed", "retracted")]
    outside = [
        ~Pass.observed_at.between(case.onset_at, case.ended_at or pass_.observed_at)
        for case in cases
    ]
    return [Pass.observed_at < pass_.observed_at, Pass.mobility_score < LAME_FROM, *outside]


def against_baseline(session: Session, pass_: Pass) -> list[TraitChange]:
    """Each trait beside its median over her last sound passes at the same camera."""
    sound: list[Pass] = []
    if pass_.cow_id and pass_.camera_id:
        # Adding "" stops the database from using the camera's index, when the cow's is far shorter.
        hers = (Pass.cow_id == pass_.cow_id) & (Pass.camera_id + "" == pass_.camera_id)
        before = _sound_before(pass_, episodes_of(session, pass_.cow_id))
        sound = [each for each, _ in latest_passes(session, BASELINE_PASSES, hers, *before)]
    return [
        TraitChange(name, trait.label, trait.unit, value, _usual(name, sound))
        for name, trait in sorted(TRAITS.items(), key=lambda item: item[0] not in pass_.drivers)
        if (value := pass_.traits.get(name)) is not None
    ]


def _usual(trait: str, sound: Sequence[Pass]) -> float | None:
    values = [value for pass_ in sound if (value := pass_.traits.get(trait)) is not None]
    return median(values) if len(values) >= FEWEST_BASELINE_PASSES else None
