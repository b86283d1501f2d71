"""Pictures of coats, and how each pass got its cow."""

from datetime import datetime

from sqlalchemy import ForeignKey, Index
from sqlalchemy.orm import Mapped, mapped_column

from hoofwatch.store.tables.base import Base, Id


class Flank(Base):
    """One side of a cow, from a pass or a photo. With a `cow_id` it is part of her gallery.

    The others are kept for a while, in case a tag or a correction shows whose they are.
    """

    __tablename__ = "flanks"
    __table_args__ = (Index(None, "cow_id", "descriptor_version", "stored_at"),)

    id: Mapped[Id]
    cow_id: Mapped[str | None] = mapped_column(ForeignKey("cows.id"))
    pass_id: Mapped[str | None] = mapped_column(ForeignKey("passes.id"), unique=True)
    side: Mapped[str]  # her own left or right; a cow that walks to the right shows her right
    taken_at: Mapped[datetime]
    stored_at: Mapped[datetime]
    layout: Mapped[int]  # `coat.layout.LAYOUT` when the picture was made; every layout is read
    picture: Mapped[bytes] = mapped_column(deferred=True)  # JPEG
    # A cache, made again from the picture when the descriptor's version changes.
    # Outside a gallery only a stranger has one: a clear view that matched no cow.
    descriptor: Mapped[bytes | None] = mapped_column(deferred=True)
    descriptor_version: Mapped[int | None]


class Sighting(Base):
    """Why a pass belongs to its cow, or to none."""

    __tablename__ = "sightings"

    pass_id: Mapped[str] = mapped_column(ForeignKey("passes.id"), primary_key=True)
    method: Mapped[str] = mapped_column(index=True)  # a `cows.matching.Method`
    doubt: Mapped[str | None]  # a `cows.matching.Doubt`, if the coat alone did not say
    candidates: Mapped[dict[str, float]]  # the likeness of the most similar cows, by id
    clear: Mapped[bool] = mapped_column(default=False)  # its flank is good enough for a gallery
    disputed_cow_id: Mapped[str | None] = mapped_column(ForeignKey("cows.id"))  # in a conflict
    tag: Mapped[str | None]  # of the read that was paired with it
    review_at: Mapped[datetime | None] = mapped_column(index=True)  # its next roll call
