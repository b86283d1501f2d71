"""What has been handed to other people and machines, and so must be remembered as it was."""

from datetime import date, datetime
from typing import Any

from sqlalchemy import JSON, ForeignKey, Index
from sqlalchemy.orm import Mapped, mapped_column

from hoofwatch.store.tables.base import Base, Id


class Report(Base):
    """Holds copies and no references, so that no later correction can reach it."""

    __tablename__ = "reports"
    __table_args__ = (Index(None, "issued_at", "id"),)

    id: Mapped[Id]
    issued_at: Mapped[datetime]
    summary: Mapped[dict[str, Any]]  # a `programme.reports.Summary`
    cows: Mapped[list[dict[str, Any]]] = mapped_column(JSON, deferred=True)
    voided_at: Mapped[datetime | None]
    voided_by: Mapped[str | None]
    void_reason: Mapped[str | None]


class Goals(Base):
    """What the farm reckons that lameness costs it, and how little it aims for. At most one row."""

    __tablename__ = "goals"

    id: Mapped[int] = mapped_column(primary_key=True)
    case_cost: Mapped[float | None]
    currency: Mapped[str | None]
    target_percent: Mapped[float | None]


class SortOffer(Base):
    """A cow that was offered to the drafting gate on a farm day, and counts towards its cap."""

    __tablename__ = "sort_offers"

    day: Mapped[date] = mapped_column(primary_key=True)
    cow_id: Mapped[str] = mapped_column(ForeignKey("cows.id"), primary_key=True)
