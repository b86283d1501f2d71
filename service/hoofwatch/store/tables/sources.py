"""Where video comes from."""

from datetime import datetime

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from hoofwatch.store.tables.base import Base, Id


class Camera(Base):
    __tablename__ = "cameras"

    id: Mapped[Id]
    name: Mapped[str] = mapped_column(unique=True)
    source: Mapped[str]
    state: Mapped[str] = mapped_column(default="connecting")


class Recording(Base):
    __tablename__ = "recordings"

    id: Mapped[Id]
    camera_id: Mapped[str | None] = mapped_column(ForeignKey("cameras.id"))
    recorded_at: Mapped[datetime | None]
    state: Mapped[str] = mapped_column(default="queued")
