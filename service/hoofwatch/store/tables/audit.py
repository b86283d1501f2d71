"""Each change that can be undone, and who made it."""

from datetime import datetime
from typing import Any

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from hoofwatch.store.tables.base import Base


class Correction(Base):
    __tablename__ = "corrections"

    id: Mapped[int] = mapped_column(primary_key=True)
    kind: Mapped[str]  # a `health.edits.Kind`
    made_at: Mapped[datetime]
    made_by: Mapped[str]  # the name of an API key, "tags", "coats" or "herd list"
    from_cow_id: Mapped[str | None] = mapped_column(ForeignKey("cows.id"), index=True)
    to_cow_id: Mapped[str | None] = mapped_column(ForeignKey("cows.id"), index=True)
    detail: Mapped[str | None]  # for people: what was found, or which details changed
    pass_count: Mapped[int]
    before: Mapped[dict[str, Any]] = mapped_column(deferred=True)  # what undoing it restores
    undone_at: Mapped[datetime | None]
    undone_by: Mapped[str | None]
