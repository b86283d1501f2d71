"""People's trims, flags and answers, which are facts, and the health that is derived from them.

Only `health.refresh` writes `CowHealth`, `CowDay`, `CowWeek` and the state of an `Episode`.
"""

from datetime import date, datetime
from typing import Any

from sqlalchemy import JSON, ForeignKey, Index, false
from sqlalchemy.orm import Mapped, mapped_column, relationship

from hoofwatch.store.tables.base import Base, Id, Stamped
from hoofwatch.store.tables.cows import Cow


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
    evidence: Mapped[int] = mapped_column(server_default="0")  # see `health.estimate`
    recheck_at: Mapped[datetime | None]  # when a trimmed case returns to the list
    chronic_at: Mapped[datetime | None]  # when her open case is two weeks old
    progress: Mapped[str | None]  # since her last trim: a `health.course.Progress`

    cow: Mapped[Cow] = relationship(viewonly=True)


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
    evidence: Mapped[int] = mapped_column(server_default="0")


class CowWeek(Base):
    """A cow at the end of a week, from which the rules resume without reading her whole life."""

    __tablename__ = "cow_weeks"
    __table_args__ = (Index(None, "week", "group", "evidence", "mobility_score", "cow_id"),)

    cow_id: Mapped[str] = mapped_column(ForeignKey("cows.id"), primary_key=True)
    week: Mapped[date] = mapped_column(primary_key=True)  # its Monday
    group: Mapped[str | None]  # hers at the time
    mobility_score: Mapped[int | None]  # None, as is `evidence`, if the week does not count
    evidence: Mapped[int | None]
    ends_at: Mapped[datetime]
    rules_version: Mapped[int]
    course: Mapped[dict[str, Any]]


class Episode(Stamped, Base):
    """The stored row of one case, which gives it a lasting id. With `raised_at` it is an alert."""

    __tablename__ = "episodes"
    __table_args__ = (Index(None, "raised_at", "id"), Index(None, "state", "raised_at", "id"))

    id: Mapped[Id]
    # None for a severe pass that could not be identified.
    cow_id: Mapped[str | None] = mapped_column(ForeignKey("cows.id"), index=True)
    # The evidence. None if a person saw her lame and no camera had seen her lately.
    pass_id: Mapped[str | None] = mapped_column(ForeignKey("passes.id"), index=True)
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
    cause: Mapped[str] = mapped_column(server_default="lame")  # a `health.course.Cause`
    latest_pass_id: Mapped[str | None]  # shows her as she is now, while the case is open

    # What it is known by. These never change, so it finds its case again after any correction.
    found_on: Mapped[str | None] = mapped_column(index=True)  # the cow's record at the time
    nameless_pass_id: Mapped[str | None] = mapped_column(index=True)  # if she had none
    found_at: Mapped[datetime | None]  # its first `detected_at`
    # The facts no longer give its case, so it is out of her history until they do again.
    void: Mapped[bool] = mapped_column(default=False, server_default=false())
    replaced_by: Mapped[str | None]  # the episode that covers a void one's time

    # What receivers were last told.
    revision: Mapped[int] = mapped_column(default=0)  # counts the events sent
    told: Mapped[str | None]  # detected, worsened, recovered or retracted
    told_at: Mapped[datetime | None]  # the latest detection or worsening that they covered
    told_cause: Mapped[str | None]
    told_cow: Mapped[dict[str, Any] | None] = mapped_column(JSON(none_as_null=True))

    @property
    def shown_by(self) -> str | None:
        """The id of the pass to show for it."""
        return self.latest_pass_id or self.pass_id


class Answer(Base):
    """What a person said about a case. It goes wherever the episode goes."""

    __tablename__ = "answers"

    id: Mapped[Id]
    episode_id: Mapped[str] = mapped_column(index=True)
    kind: Mapped[str]  # acknowledge or dismiss
    made_at: Mapped[datetime]
    at: Mapped[datetime]  # on her timeline: when she was not lame, or the last change that was seen
    # The ids of all her episodes when it was given. It says nothing of any that a merge brings.
    covers: Mapped[list[str]] = mapped_column(default=list)


class Flag(Base):
    """A person saw her lame. It counts for any cow that she is merged into."""

    __tablename__ = "flags"

    id: Mapped[Id]
    cow_id: Mapped[str] = mapped_column(ForeignKey("cows.id"), index=True)
    flagged_at: Mapped[datetime]
    mobility_score: Mapped[int]
    note: Mapped[str | None]
    made_by: Mapped[str]


class PendingUpdate(Base):
    """A cow whose health is still to be worked out again, or whose events are being held back."""

    __tablename__ = "pending_updates"

    cow_id: Mapped[str] = mapped_column(ForeignKey("cows.id"), primary_key=True)
    since: Mapped[datetime | None]  # her earliest changed fact; None if only events are left
    announce_at: Mapped[datetime]


class Treatment(Base):
    """One foot's finding. A cow's rows of one farm day are one visit.

    It stays with the cow it was recorded for, and counts for any that she is merged into.
    """

    __tablename__ = "treatments"
    __table_args__ = (Index(None, "treated_at", "id"),)

    id: Mapped[Id]
    cow_id: Mapped[str] = mapped_column(ForeignKey("cows.id"), index=True)
    treated_at: Mapped[datetime]
    foot: Mapped[str | None]  # a `herd.treatments.Foot`
    finding: Mapped[str]  # a `herd.treatments.Finding`
    note: Mapped[str | None]
    recorded_at: Mapped[datetime | None]
    episode_id: Mapped[str | None]  # the case that it treated, if any
    case_proven_at: Mapped[datetime | None]  # that case's `detected_at` when it was recorded
    claw: Mapped[str | None]
    severity: Mapped[str | None]
    block: Mapped[bool] = mapped_column(default=False, server_default=false())
    bandage: Mapped[bool] = mapped_column(default=False, server_default=false())
    block_removed: Mapped[bool] = mapped_column(default=False, server_default=false())
    pain_relief: Mapped[bool] = mapped_column(default=False, server_default=false())
    trimmer: Mapped[str | None]
    purpose: Mapped[str] = mapped_column(default="treatment", server_default="treatment")
    recheck_days: Mapped[int | None]
    correction_id: Mapped[int | None] = mapped_column(index=True)  # the visit or the import
    # It was imported too long after the event to matter to her state, so it can raise no alert.
    is_history: Mapped[bool] = mapped_column(default=False, server_default=false())
