"""Counts a herd's scores. Today, the trend and the reports all count through `Tally`."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import date, datetime
from functools import cached_property

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from hoofwatch.gait.mobility import LAME_FROM, SCORES
from hoofwatch.health.estimate import Estimate, estimate
from hoofwatch.health.queries import state_at
from hoofwatch.herd.rules import STALE_AFTER
from hoofwatch.store.tables.cows import Cow
from hoofwatch.store.tables.health import CowHealth, CowWeek


@dataclass
class Tally:
    """Cows, each counted once."""

    unscored: int = 0
    by_score: list[int] = field(default_factory=lambda: [0] * SCORES)
    by_evidence: Counter[int] = field(default_factory=Counter)

    def add(self, mobility_score: int | None, evidence: int | None, cows: int = 1) -> None:
        if mobility_score is None or evidence is None:
            self.unscored += cows
        else:
            self.by_score[mobility_score] += cows
            self.by_evidence[evidence] += cows

    def merge(self, other: "Tally") -> None:
        self.by_score = [sum(both) for both in zip(self.by_score, other.by_score, strict=True)]
        self.by_evidence += other.by_evidence

    @property
    def herd(self) -> int:
        return self.scored + self.unscored

    @property
    def scored(self) -> int:
        return sum(self.by_score)

    @property
    def lame(self) -> int:
        """The cows that score 2 or 3. Some of them are sound, so `share` is not their share."""
        return sum(self.by_score[LAME_FROM:])

    @cached_property
    def _estimate(self) -> Estimate | None:
        return estimate(self.by_evidence)

    @property
    def share(self) -> float | None:
        return self._estimate.share if self._estimate else None

    @property
    def interval(self) -> tuple[float, float] | None:
        return (self._estimate.low, self._estimate.high) if self._estimate else None


def prevalence(session: Session, now: datetime) -> Tally:
    """The cows in milk, by their scores of the last few days."""
    recent = (CowHealth.cow_id == Cow.id) & (CowHealth.last_scored_at >= now - STALE_AFTER)
    scores = CowHealth.mobility_score, CowHealth.evidence
    query = select(*scores, func.count()).select_from(Cow).outerjoin(CowHealth, recent)
    tally = Tally()
    for row in session.execute(query.where(Cow.status == "milking").group_by(*scores)):
        tally.add(*row)
    return tally


def scored_lame_by_state(session: Session, now: datetime) -> Counter[str]:
    """The states of the cows that `prevalence` counts as `lame`."""
    query = select(state_at(now)).join_from(Cow, CowHealth).where(Cow.status == "milking")
    recent = CowHealth.last_scored_at >= now - STALE_AFTER
    return Counter(session.scalars(query.where(recent, CowHealth.mobility_score >= LAME_FROM)))


def weekly_prevalence(session: Session, since: date) -> dict[tuple[date, str | None], Tally]:
    """By Monday and group. Each cow counts as she was at the week's end, in her group then."""
    keys = CowWeek.week, CowWeek.group, CowWeek.evidence, CowWeek.mobility_score
    query = select(*keys, func.count()).where(CowWeek.week >= since, CowWeek.evidence.is_not(None))
    weeks: dict[tuple[date, str | None], Tally] = defaultdict(Tally)
    for week, group, evidence, score, cows in session.execute(
        query.group_by(*keys).order_by(*keys)
    ):
        weeks[week, group].add(score, evidence, cows)
    return dict(weeks)
