"""What happened, who wants to hear of it, and how telling them went."""

from datetime import UTC, datetime
from typing import Any

from sqlalchemy import JSON, ForeignKey, Index, false
from sqlalchemy.orm import Mapped, mapped_column

from hoofwatch.store.tables.base import Base, Id, new_id

AT_ONCE = datetime(1970, 1, 1, tzinfo=UTC)
"""A time that has come, whatever the clock says."""


class Event(Base):
    __tablename__ = "events"
    __table_args__ = (Index(None, "type", "sequence"), Index(None, "timestamp", "sequence"))

    sequence: Mapped[int] = mapped_column(primary_key=True)
    id: Mapped[str] = mapped_column(unique=True, default=new_id)
    type: Mapped[str]
    timestamp: Mapped[datetime]
    data: Mapped[dict[str, Any]]


class Webhook(Base):
    __tablename__ = "webhooks"

    id: Mapped[Id]
    name: Mapped[str | None]
    url: Mapped[str]
    on_farm_network: Mapped[bool] = mapped_column(default=False, server_default=false())
    events: Mapped[list[str]]
    secret: Mapped[str]
    old_secret: Mapped[str | None]
    old_secret_until: Mapped[datetime | None]
    disabled_reason: Mapped[str | None]
    paused_until: Mapped[datetime] = mapped_column(default=AT_ONCE)
    failures: Mapped[int] = mapped_column(default=0)  # attempts since the last success
    created_at: Mapped[datetime]

    @property
    def enabled(self) -> bool:
        return self.disabled_reason is None


class Delivery(Base):
    """The outbox: one row for each event and each webhook that asked for it."""

    __tablename__ = "deliveries"
    __table_args__ = (
        Index(None, "webhook_id", "state", "due_at", "id"),
        Index(None, "webhook_id", "id"),
    )

    id: Mapped[int] = mapped_column(primary_key=True)
    webhook_id: Mapped[str] = mapped_column(ForeignKey("webhooks.id", ondelete="CASCADE"))
    event_id: Mapped[str] = mapped_column(ForeignKey("events.id"), index=True)
    state: Mapped[str] = mapped_column(default="pending")  # delivered or failed
    due_at: Mapped[datetime] = mapped_column(default=AT_ONCE)
    attempts: Mapped[list[dict[str, Any]]] = mapped_column(JSON, default=list)


class Problem(Base):
    """A system alert: something that keeps cows from being watched, or alerts from arriving."""

    __tablename__ = "problems"

    id: Mapped[Id]
    kind: Mapped[str]
    subject: Mapped[str]  # which camera, reader or webhook; empty for the whole service
    message: Mapped[str]
    since: Mapped[datetime]
    resolved_at: Mapped[datetime | None] = mapped_column(index=True)
