"""Treatments, and what the alert rules make of each cow's passes.

`CowHealth`, `CowDay` and `CowWeek` are derived: `health.refresh.refresh_cow` can rebuild them.
"""

from datetime import date, datetime
from typing import Any

from sqlalchemy import ForeignKey, Index
from sqlalchemy.orm import Mapped, mapped_column

from hoofwatch.store.tables.base import Base, Id


class CowHealth(Base):
    """A cow as of her latest scored pass. A cow that has never been scored has no row."""

    __tablename__ = "cow_health"

    cow_id: Mapped[str] = mapped_column(ForeignKey("cows.id"), primary_key=True)
    # Knows nothing of today's date: read it through `health.queries.state_at`, which adds `stale`.
    last_state: Mapped[str]
    since: Mapped[datetime]
    last_scored_at: Mapped[datetime]
    mobility_score: Mapped[int]
    lameness_probability: Mapped[float]
    provisional: Mapped[bool]


class CowDay(Base):
    """A cow at the end of a farm day on which she was scored."""

    __tablename__ = "cow_days"
    __table_args__ = (Index(None, "day"), {"sqlite_with_rowid": False})

    cow_id: Mapped[str] = mapped_column(ForeignKey("cows.id"), primary_key=True)
    day: Mapped[date] = mapped_column(primary_key=True)
    passes: Mapped[int]
    mobility_score: Mapped[int]
    lameness_probability: Mapped[float]
    mobility: Mapped[float]  # the expected score, 0 to 3, smoothed over her recent passes
    spread: Mapped[float]  # its standard deviation


class CowWeek(Base):
    """A cow at the end of a week, from which the rules resume without reading her whole life."""

    __tablename__ = "cow_weeks"
    __table_args__ = (Index(None, "week", "group", "mobility_score"),)

    cow_id: Mapped[str] = mapped_column(ForeignKey("cows.id"), primary_key=True)
    week: Mapped[date] = mapped_column(primary_key=True)  # its Monday
    group: Mapped[str | None]  # hers at the time
    mobility_score: Mapped[int | None]  # None if she was treated that week but not scored
    ends_at: Mapped[datetime]
    rules_version: Mapped[int]
    course: Mapped[dict[str, Any]]


class Episode(Base):
    """The stored row of one case, which gives it a lasting id. With `raised_at` it is an alert."""

    __tablename__ = "episodes"
    __table_args__ = (Index(None, "raised_at", "id"), Index(None, "state", "raised_at", "id"))

    id: Mapped[Id]
    # None for a severe pass that could not be identified.
    cow_id: Mapped[str | None] = mapped_column(ForeignKey("cows.id"), index=True)
    pass_id: Mapped[str] = mapped_column(ForeignKey("passes.id"), index=True)  # the evidence
    state: Mapped[str]  # open, recovered, dismissed, retracted or lapsed
    onset_at: Mapped[datetime]
    detected_at: Mapped[datetime]  # the time of the pass that settled it
    worsened_at: Mapped[datetime | None]
    ended_at: Mapped[datetime | None]
    mobility_score: Mapped[int]
    lameness_probability: Mapped[float]
    provisional: Mapped[bool]
    reasons: Mapped[list[str]]  # short phrases for a farmer
    raised_at: Mapped[datetime | None]  # None if it was already history when its passes arrived
    acknowledged_at: Mapped[datetime | None]
    dismissed_at: Mapped[datetime | None]
    revision: Mapped[int] = mapped_column(default=0)  # counts the events sent
    told: Mapped[str | None]  # the last of them: detected, worsened, recovered or retracted
    told_at: Mapped[datetime | None]  # the latest detection or worsening that they covered


class Treatment(Base):
    """It stays with the cow it was recorded for, and counts for any that she is merged into."""

    __tablename__ = "treatments"
    __table_args__ = (Index(None, "treated_at", "id"),)

    id: Mapped[Id]
    cow_id: Mapped[str] = mapped_column(ForeignKey("cows.id"), index=True)
    treated_at: Mapped[datetime]
    foot: Mapped[str | None]  # a `herd.treatments.Foot`
    finding: Mapped[str]  # a `herd.treatments.Finding`
    note: Mapped[str | None]
