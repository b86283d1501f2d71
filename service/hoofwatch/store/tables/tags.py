"""Electronic tag readers, and what they read."""

from datetime import datetime
from typing import Any

from sqlalchemy import ForeignKey, Index
from sqlalchemy.orm import Mapped, mapped_column

from hoofwatch.store.tables.base import Base, Id


class TagReader(Base):
    """The reader in one camera's lane."""

    __tablename__ = "tag_readers"

    id: Mapped[Id]
    camera_id: Mapped[str] = mapped_column(ForeignKey("cameras.id"), unique=True)
    source: Mapped[str | None]  # a serial device or tcp://host:port; None if reads come by HTTP
    baud: Mapped[int] = mapped_column(default=9600)
    connected_at: Mapped[datetime]  # when a worker last had it open, or when it was set up
    fault: Mapped[str | None]  # why it is offline
    timings: Mapped[dict[str, Any]] = mapped_column(default=dict)  # for each walking direction
    delay_s: Mapped[float | None]  # from the middle of a pass to its read, as the user states it
    latest_lines: Mapped[list[dict[str, Any]]] = mapped_column(default=list)  # newest first
    lines_not_understood: Mapped[int] = mapped_column(default=0)
    not_pairing: Mapped[str | None]  # why its latest reads have found no passes


class TagRead(Base):
    __tablename__ = "tag_reads"
    __table_args__ = (Index(None, "reader_id", "read_at"), Index(None, "tag", "read_at"))

    id: Mapped[Id]
    reader_id: Mapped[str] = mapped_column(ForeignKey("tag_readers.id"))
    tag: Mapped[str]
    read_at: Mapped[datetime]  # on the reader's clock
    received_at: Mapped[datetime] = mapped_column(index=True)
    due_at: Mapped[datetime | None] = mapped_column(index=True)  # the next try at pairing it
    pass_id: Mapped[str | None] = mapped_column(ForeignKey("passes.id"), index=True)
