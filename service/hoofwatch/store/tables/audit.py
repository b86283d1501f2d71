"""The audit trail of corrections to who is who."""

from datetime import datetime
from typing import Any

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from hoofwatch.store.tables.base import Base


class Correction(Base):
    __tablename__ = "corrections"

    id: Mapped[int] = mapped_column(primary_key=True)
    kind: Mapped[str]  # name, reassign, merge or split
    made_at: Mapped[datetime]
    made_by: Mapped[str]  # the name of an API key, "tags", "coats" or "herd list"
    from_cow_id: Mapped[str | None] = mapped_column(ForeignKey("cows.id"), index=True)
    to_cow_id: Mapped[str | None] = mapped_column(ForeignKey("cows.id"), index=True)
    pass_count: Mapped[int]
    before: Mapped[dict[str, Any]] = mapped_column(deferred=True)  # what undoing it restores
    undone_at: Mapped[datetime | None]
    undone_by: Mapped[str | None]
