"""Queries on passes, and the fields of a pass that the API shows."""

import statistics
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta, tzinfo
from typing import Any, TypeVar

from sqlalchemy import ColumnElement, and_, func, select
from sqlalchemy.orm import Session

from hoofwatch.herd.calendar import half_day
from hoofwatch.herd.timeline import level_of, log_odds_of
from hoofwatch.store.listing import CowFilter, Paging, Period
from hoofwatch.store.media import media_url
from hoofwatch.store.tables.gallery import Flank
from hoofwatch.store.tables.passes import Pass

IS_SCORED: ColumnElement[bool] = Pass.mobility_score.is_not(None)
COUNTS: ColumnElement[bool] = and_(IS_SCORED, Pass.moves_state, ~Pass.held)
"""Selects the passes that count towards a cow's health state."""
_BATCH = 5000  # below either database's limit on a statement's parameters

_Row = TypeVar("_Row", Pass, Flank)

Changed = tuple[str, str | None, datetime]  # a pass's id, cow and time
CHANGED = (Pass.id, Pass.cow_id, Pass.observed_at)

OWN_PASSES, FEWEST_OWN_PASSES = (
    6,
    3,
)  # how many of a cow's earlier passes a new one is compared with
OWN_PASSES_WITHIN = timedelta(days=45)

_PUBLIC = (
    *("id", "cow_id", "camera_id", "recording_id", "source", "observed_at"),
    *("start_s", "end_s", "direction", "reason", "traits", "drivers"),
    *("score_probabilities", "mobility_score", "lameness_probability", "provisional"),
    *("moves_state", "held", "model_version", "calibration_version", "geometry_version"),
)


def find_pass(session: Session, pass_id: str) -> Pass | None:
    return session.get(Pass, pass_id)


def describe_pass(pass_: Pass) -> dict[str, Any]:
    """A pass as the API and `pass.recorded` give it."""
    return {
        **{field: getattr(pass_, field) for field in _PUBLIC},
        "scored": pass_.mobility_score is not None,
        "basis": None if pass_.mobility_score is None else pass_.basis,
        "evidence_weight": None if pass_.mobility_score is None else pass_.evidence_weight,
        "picture_url": media_url(pass_.picture),
        "clip_url": media_url(pass_.clip),
    }


def rise_of(session: Session, pass_: Pass, zone: tzinfo) -> float | None:
    """This pass's log-odds of lameness, less the cow's median on this camera and calibration."""
    if not (pass_.cow_id and pass_.score_probabilities):
        return None
    start, _ = half_day(pass_.observed_at, zone)
    earlier = session.execute(
        select(Pass.camera_id, Pass.calibration_version, Pass.score_probabilities)
        .where(Pass.cow_id == pass_.cow_id, COUNTS)
        .where(Pass.observed_at < start, Pass.observed_at >= start - OWN_PASSES_WITHIN)
        .order_by(Pass.observed_at.desc())
        .limit(4 * OWN_PASSES)
    )
    levels = [
        level_of(log_odds_of(scores))
        for camera_id, version, scores in earlier
        if scores and (camera_id, version) == (pass_.camera_id, pass_.calibration_version)
    ][:OWN_PASSES]
    if len(levels) < FEWEST_OWN_PASSES:
        return None
    return level_of(log_odds_of(pass_.score_probabilities)) - statistics.median(levels)


@dataclass(frozen=True)
class Coverage:
    passes: int
    scored: int
    identified: int
    reasons: dict[str, int]  # why the rest were not scored, commonest first


def coverage(
    session: Session, since: datetime, until: datetime, camera_id: str | None = None
) -> Coverage:
    """Counts the passes that have a camera and a true time."""
    query = (
        select(Pass.reason, func.count(), func.count(Pass.mobility_score), func.count(Pass.cow_id))
        .where(Pass.observed_at >= since, Pass.observed_at < until, Pass.moves_state)
        .group_by(Pass.reason)
    )
    if camera_id:
        query = query.where(Pass.camera_id == camera_id)
    rows = session.execute(query).all()
    reasons = Counter({reason: passes for reason, passes, _, _ in rows if reason})
    passes, scored, identified = map(sum, zip((0, 0, 0), *(row[1:] for row in rows), strict=True))
    return Coverage(passes, scored, identified, dict(reasons.most_common()))


def rows_with_ids(session: Session, table: type[_Row], ids: Iterable[str]) -> Iterator[_Row]:
    wanted = list(ids)
    for start in range(0, len(wanted), _BATCH):
        yield from session.scalars(
            select(table).where(table.id.in_(wanted[start : start + _BATCH]))
        )


def page_of_passes(
    session: Session,
    paging: Paging,
    period: Period,
    cows: CowFilter,
    camera_id: str | None,
    recording_id: str | None,
    scored: bool | None,
    identified: bool | None,
) -> tuple[list[Pass], str | None]:
    """Newest first. A filter that is None lets every pass through."""
    query = select(Pass).where(*period.covers(Pass.observed_at), *cows.covers(session, Pass.cow_id))
    for column, value in ((Pass.camera_id, camera_id), (Pass.recording_id, recording_id)):
        if value:
            query = query.where(column == value)
    for condition, wanted in ((IS_SCORED, scored), (Pass.cow_id.is_not(None), identified)):
        if wanted is not None:
            query = query.where(condition if wanted else ~condition)
    return paging.fetch(session, query, Pass.observed_at, Pass.id, descending=True)
