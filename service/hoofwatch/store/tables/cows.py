"""The herd."""

from datetime import date, datetime

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from hoofwatch.herd.animals import PRESENT
from hoofwatch.store.tables.base import Base, Id


class Cow(Base):
    """One animal. A number or tag is unique only among the cows that are present."""

    __tablename__ = "cows"

    id: Mapped[Id]
    number: Mapped[str | None] = mapped_column(index=True)  # None until the farmer names her
    name: Mapped[str | None]
    tag: Mapped[str | None] = mapped_column(index=True)
    group: Mapped[str | None]
    status: Mapped[str] = mapped_column(default="milking")  # a `herd.animals.Status`, or merged
    born_on: Mapped[date | None]
    left_on: Mapped[date | None]
    merged_into: Mapped[str | None] = mapped_column(ForeignKey("cows.id"), index=True)
    created_at: Mapped[datetime]
    # A herd-wide counter, raised when her gallery changes: a process reloads only newer galleries.
    gallery_revision: Mapped[int] = mapped_column(default=0, index=True)

    @property
    def present(self) -> bool:
        return self.status in PRESENT
