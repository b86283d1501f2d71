"""The herd."""

from datetime import date, datetime
from typing import Any

from sqlalchemy import JSON, ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from hoofwatch.herd.animals import PRESENT
from hoofwatch.store.tables.base import Base, Id, Stamped


class Cow(Stamped, Base):
    """One animal. A number or tag is unique only among the cows that are present."""

    __tablename__ = "cows"
    UNSTAMPED = ("gallery_revision", "listed", "former_calvings")

    id: Mapped[Id]
    number: Mapped[str | None] = mapped_column(index=True)  # None until the farmer names her
    name: Mapped[str | None]
    tag: Mapped[str | None] = mapped_column(index=True)
    group: Mapped[str | None]
    status: Mapped[str] = mapped_column(default="milking")  # a `herd.animals.Status`, or merged
    status_since: Mapped[datetime | None]  # when her status was last changed
    born_on: Mapped[date | None]
    left_on: Mapped[date | None]
    lactation: Mapped[int | None]  # how many times she has calved
    calved_on: Mapped[date | None]  # the last time
    # The dates before that, oldest first, as far as `calved_on` has held them.
    former_calvings: Mapped[list[str] | None] = mapped_column(JSON(none_as_null=True))
    listed: Mapped[bool] = mapped_column(default=False)  # the last list to name her had her here
    merged_into: Mapped[str | None] = mapped_column(ForeignKey("cows.id"), index=True)
    created_at: Mapped[datetime]
    # A herd-wide counter, raised when her gallery changes: a process reloads only newer galleries.
    gallery_revision: Mapped[int] = mapped_column(default=0, index=True)

    @property
    def present(self) -> bool:
        return self.status in PRESENT


class ListChoice(Base):
    """What a user has said that a list's headings or words mean."""

    __tablename__ = "list_choices"

    subject: Mapped[str] = mapped_column(primary_key=True)  # such as "herd columns"
    meanings: Mapped[dict[str, Any]]  # the latest choice first
