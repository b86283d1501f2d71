"""Reads what the alert rules take, and writes what they make of it."""

from collections.abc import Iterable, Sequence
from datetime import date, datetime, timedelta, tzinfo
from typing import Any

from pydantic import TypeAdapter
from sqlalchemy import delete, insert, select, update
from sqlalchemy.orm import QueryableAttribute, Session

from hoofwatch.gait.mobility import verdict
from hoofwatch.health.course import Course
from hoofwatch.herd.calendar import farm_day, monday_of
from hoofwatch.herd.rules import RULES_VERSION, Rules
from hoofwatch.herd.timeline import (
    Dismissal,
    Entry,
    ScoredPass,
    Trim,
    in_order,
    log_odds_of,
    probabilities_of,
)
from hoofwatch.store.passes import COUNTS, Changed
from hoofwatch.store.tables.cows import Cow
from hoofwatch.store.tables.health import CowDay, CowHealth, CowWeek, Episode, Treatment
from hoofwatch.store.tables.passes import Pass

SCORED_PASS: tuple[QueryableAttribute[Any], ...] = (
    Pass.observed_at,
    Pass.id,
    Pass.score_probabilities,
    Pass.camera_id,
    Pass.calibration_version,
    Pass.provisional,
    Pass.vouched,
)

_COURSE = TypeAdapter(Course)


def scored_passes(rows: Sequence[Sequence[Any]]) -> list[ScoredPass]:
    """From rows of `SCORED_PASS`."""
    log_odds = log_odds_of([row[2] for row in rows]) if rows else []
    return [
        ScoredPass(row[0], row[1], its, *row[3:]) for row, its in zip(rows, log_odds, strict=True)
    ]


def entries_after(
    session: Session, cow_ids: list[str], episodes: Iterable[Episode], after: datetime | None
) -> list[Entry]:
    """A cow's timeline, in order. `cow_ids` comes from `ids_of`, and `episodes` are all hers."""
    passes = select(*SCORED_PASS).where(Pass.cow_id == cow_ids[0], COUNTS)
    if after:
        passes = passes.where(Pass.observed_at > after)
    trims = select(Treatment.treated_at).where(Treatment.cow_id.in_(cow_ids))
    entries: list[Entry] = [
        *scored_passes(session.execute(passes).all()),
        *map(Trim, session.scalars(trims)),
        *(Dismissal(episode.dismissed_at) for episode in episodes if episode.dismissed_at),
    ]
    return in_order(entry for entry in entries if after is None or entry.at > after)


def distrust_weeks(session: Session, changed: Sequence[Changed]) -> None:
    """Until they are worked out again, no course resumes from a week that these passes reach."""
    if changed:
        since = min(at for _, _, at in changed)
        recent = CowWeek.week >= since.date() - timedelta(weeks=2)  # for the index
        session.execute(
            update(CowWeek).where(recent, CowWeek.ends_at >= since).values(rules_version=0)
        )


class HistoryWriter:
    """One cow's days and weeks from a point on, gathered as her course is followed."""

    def __init__(
        self, session: Session, cow: Cow, zone: tzinfo, rules: Rules, since: datetime | None
    ) -> None:
        """Resumes from the last week that ended before `since`, or with None from her start."""
        self._session, self._cow, self._zone, self._rules = session, cow, zone, rules
        self._days: dict[date, dict[str, Any]] = {}
        self._weeks: dict[date, dict[str, Any]] = {}
        week = self._week_before(since) if since else None
        self.resumes_after = week.ends_at if week else None
        self.course = _COURSE.validate_python(week.course) if week else Course()

    def _week_before(self, since: datetime) -> CowWeek | None:
        return self._session.scalar(
            select(CowWeek)
            .filter_by(cow_id=self._cow.id, rules_version=RULES_VERSION)
            .where(CowWeek.week < monday_of(farm_day(since, self._zone)), CowWeek.ends_at < since)
            .order_by(CowWeek.week.desc())
            .limit(1)
            .execution_options(populate_existing=True)
        )

    def note_day(self, day: date, passes: int) -> None:
        probabilities = probabilities_of(self.course.log_odds(self._rules))
        mean = sum(score * p for score, p in enumerate(probabilities))
        variance = sum((score - mean) ** 2 * p for score, p in enumerate(probabilities))
        self._days[day] = {
            "day": day,
            "passes": passes,
            "mobility": mean,
            "spread": variance**0.5,
            **_scores(probabilities),
        }

    def note_week(self, week: date, ends_at: datetime, scored: bool) -> None:
        self._weeks[week] = {
            "week": week,
            "mobility_score": self._scores()["mobility_score"] if scored else None,
            "ends_at": ends_at,
            "rules_version": RULES_VERSION,
            "course": _COURSE.dump_python(self.course, mode="json", by_alias=True),
        }

    def save(self) -> None:
        self._save_days()
        self._save_weeks()
        self._save_health()

    def _scores(self) -> dict[str, Any]:
        return _scores(probabilities_of(self.course.log_odds(self._rules)))

    # After a change of time zone, a new day or week can share its date with one that is kept.
    def _save_days(self) -> None:
        replaced = delete(CowDay).filter_by(cow_id=self._cow.id)
        if self.resumes_after:
            next_day = farm_day(self.resumes_after, self._zone) + timedelta(days=1)
            replaced = replaced.where(CowDay.day >= min([next_day, *self._days]))
        self._session.execute(replaced)
        self._insert(CowDay, self._days.values())

    def _save_weeks(self) -> None:
        replaced = delete(CowWeek).filter_by(cow_id=self._cow.id)
        if self.resumes_after:
            later = CowWeek.ends_at > self.resumes_after
            replaced = replaced.where(later | CowWeek.week.in_(self._weeks))
        groups = dict(self._session.execute(replaced.returning(CowWeek.week, CowWeek.group)).all())
        for week, row in self._weeks.items():
            row["group"] = groups.get(week, self._cow.group)
        self._insert(CowWeek, self._weeks.values())

    def _insert(self, table: type[CowDay | CowWeek], rows: Iterable[dict[str, Any]]) -> None:
        if values := [{"cow_id": self._cow.id, **row} for row in rows]:
            self._session.connection().execute(insert(table), values)

    def _save_health(self) -> None:
        course = self.course
        if course.trend.last_at is None:
            self._session.execute(delete(CowHealth).filter_by(cow_id=self._cow.id))
            return
        health = CowHealth(
            cow_id=self._cow.id,
            last_state=course.state,
            since=course.since,
            last_scored_at=course.trend.last_at,
            provisional=course.provisional,
            **self._scores(),
        )
        self._session.merge(health)


def _scores(probabilities: list[float]) -> dict[str, Any]:
    score, probability = verdict(probabilities)
    return {"mobility_score": score, "lameness_probability": probability}
