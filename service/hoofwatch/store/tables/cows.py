"""The herd."""

from datetime import datetime

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from hoofwatch.store.tables.base import Base, Id


class Cow(Base):
    __tablename__ = "cows"

    id: Mapped[Id]
    number: Mapped[str | None] = mapped_column(index=True)  # None until the farmer names her
    name: Mapped[str | None]
    tag: Mapped[str | None] = mapped_column(index=True)
    group: Mapped[str | None]
    status: Mapped[str] = mapped_column(default="milking")  # milking, dry, sold, dead or merged
    merged_into: Mapped[str | None] = mapped_column(ForeignKey("cows.id"))
    created_at: Mapped[datetime]
