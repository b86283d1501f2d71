"""The cases of lameness that began in a period, and what became of each.

Times here are Unix seconds, since making thousands of datetimes would be most of a page's work.
"""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any

from sqlalchemy import ColumnElement, Float, cast, extract, func, select
from sqlalchemy.orm import QueryableAttribute, Session

from hoofwatch.health.trims import DATED_WITHIN
from hoofwatch.store.tables.health import CowDay, CowHealth, Episode, Treatment

DAY_S = 86_400
CURED_WITHIN_S = 42 * DAY_S  # of her first trim
RECURS_WITHIN_S = 60 * DAY_S  # of her recovery
PROMPTLY_S = 2 * DAY_S

IS_A_CASE = ~Episode.void & Episode.state.in_(("open", "recovered", "lapsed"))

Trim = tuple[float, str | None, str]  # when, the foot and the finding


@dataclass(slots=True)
class Outcome:
    """`cured`, `recurred` and `prompt` are None where they do not apply or cannot be known yet."""

    episode_id: str
    cow: int  # her place in the `Roster`
    state: str
    onset_s: float
    detected_s: float
    ended_s: float | None
    first_scored_on: date
    trims: list[Trim]
    is_new: bool = False
    days_to_treatment: float | None = None
    prompt: bool | None = None
    cured: bool | None = None
    recurred: bool | None = None


def _seconds(column: QueryableAttribute[Any]) -> ColumnElement[float]:
    return cast(extract("epoch", column), Float)


def trims_since(
    session: Session, since: datetime, place: Mapping[str, int]
) -> dict[int, list[Trim]]:
    """Each cow's, oldest first, with any that may treat a case that began then. No rechecks."""
    rows = session.connection().execute(
        select(Treatment.cow_id, _seconds(Treatment.treated_at), Treatment.foot, Treatment.finding)
        .where(Treatment.treated_at >= since - DATED_WITHIN, Treatment.purpose != "recheck")
        .order_by(Treatment.treated_at)
    )
    trims = defaultdict(list)
    for cow_id, at, foot, finding in rows.all():
        trims[place[cow_id]].append((at, foot, finding))
    return trims


def outcomes_of(
    session: Session,
    since: datetime,
    now_s: float,
    place: Mapping[str, int],
    trims: Mapping[int, list[Trim]],
) -> list[Outcome]:
    """Of every case that has begun since then, oldest first. The caller sets `is_new`."""
    first_scored = select(func.min(CowDay.day)).filter_by(cow_id=Episode.cow_id).scalar_subquery()
    rows = session.connection().execute(
        select(Episode.id, CowHealth.cow_id, Episode.state, first_scored)
        .add_columns(_seconds(Episode.onset_at), _seconds(Episode.detected_at))
        .add_columns(_seconds(Episode.ended_at), _seconds(CowHealth.last_scored_at))
        .join_from(Episode, CowHealth, CowHealth.cow_id == Episode.cow_id)
        .where(IS_A_CASE, Episode.onset_at >= since)
        .order_by(Episode.onset_at.desc(), Episode.id)
    )
    outcomes, slack_s = [], DATED_WITHIN.total_seconds()
    next_onset: dict[int, float] = {}
    for id, cow_id, state, first_day, onset_s, detected_s, ended_s, last_scored_s in rows.all():
        cow, start, end = place[cow_id], onset_s - slack_s, ended_s or now_s
        during = [trim for trim in trims.get(cow, ()) if start <= trim[0] <= end]
        outcomes.append(Outcome(id, cow, state, onset_s, detected_s, ended_s, first_day, during))
        _judge(outcomes[-1], next_onset.get(cow), last_scored_s, now_s)
        next_onset[cow] = onset_s
    return outcomes[::-1]


def _judge(case: Outcome, next_onset_s: float | None, last_scored_s: float, now_s: float) -> None:
    """Good and bad outcomes alike count only once she has been watched for the whole term."""
    recovered_s = case.ended_s if case.state == "recovered" else None
    treated_s = case.trims[0][0] if case.trims else None
    if now_s >= case.detected_s + PROMPTLY_S:
        case.prompt = treated_s is not None and treated_s <= case.detected_s + PROMPTLY_S
    if treated_s:
        case.days_to_treatment = max((treated_s - case.detected_s) / DAY_S, 0)
        if last_scored_s >= treated_s + CURED_WITHIN_S:
            case.cured = recovered_s is not None and recovered_s <= treated_s + CURED_WITHIN_S
    if recovered_s and last_scored_s >= recovered_s + RECURS_WITHIN_S:
        case.recurred = next_onset_s is not None and next_onset_s <= recovered_s + RECURS_WITHIN_S
