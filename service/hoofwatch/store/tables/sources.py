"""Where video comes from, and which worker is reading it."""

from datetime import datetime
from typing import Any

from sqlalchemy import JSON, ForeignKey, Index, false
from sqlalchemy.orm import Mapped, mapped_column

from hoofwatch.store.tables.base import Base, Id


class Camera(Base):
    __tablename__ = "cameras"

    id: Mapped[Id]
    name: Mapped[str]
    source: Mapped[str]  # may hold a password: show it through `capture.address.redact`
    lane: Mapped[list[list[float]] | None] = mapped_column(JSON(none_as_null=True))
    removed: Mapped[bool] = mapped_column(default=False)  # the row stays, for its passes
    state: Mapped[str] = mapped_column(default="connecting")  # connecting, online or offline
    status: Mapped[dict[str, Any]] = mapped_column(default=dict)  # a `pipeline.status.CameraStatus`


class Recording(Base):
    __tablename__ = "recordings"
    __table_args__ = (
        Index(None, "created_at", "id"),
        Index(None, "state", "created_at", "id"),
        Index(None, "camera_id", "created_at"),
        Index(None, "camera_id", "recorded_at"),
        Index(None, "opening"),
    )

    id: Mapped[Id]  # a digest of the file
    name: Mapped[str] = mapped_column(default="")
    camera_id: Mapped[str | None] = mapped_column(ForeignKey("cameras.id"))
    recorded_at: Mapped[datetime | None]
    cow_number: Mapped[str | None]
    created_at: Mapped[datetime]
    state: Mapped[str] = mapped_column(default="queued")  # queued, running, done or failed
    progress: Mapped[float] = mapped_column(default=0.0)
    passes: Mapped[int] = mapped_column(default=0)
    error: Mapped[str | None]
    time_source: Mapped[str | None]  # a `capture.dating.TimeSource`
    subject_is_unclear: Mapped[bool] = mapped_column(default=False, server_default=false())
    # From a watched folder: its path within that, and whether later files were left for next time.
    watched_path: Mapped[str | None]
    modified_at: Mapped[datetime | None]
    more_has_come: Mapped[bool] = mapped_column(default=False, server_default=false())
    # Set when it is examined, just after it is queued.
    opening: Mapped[str | None]  # a digest of its first frame; empty if it cannot be read
    length_s: Mapped[float | None]
    assumed_fps: Mapped[float | None]  # if it states none
    # While it is queued: where its analysis starts, and how long that is put off.
    resume_s: Mapped[float] = mapped_column(default=0.0, server_default="0")
    wait_until: Mapped[datetime | None]


class WatchedFile(Base):
    """A file that has been taken from a watched folder, and so need not be read again."""

    __tablename__ = "watched_files"

    camera_id: Mapped[str] = mapped_column(ForeignKey("cameras.id"), primary_key=True)
    fingerprint: Mapped[str] = mapped_column(primary_key=True)  # of its path, size and time


class Lease(Base):
    __tablename__ = "leases"

    job: Mapped[str] = mapped_column(primary_key=True)  # cameras or recordings
    subject: Mapped[str] = mapped_column(primary_key=True)  # the id of one
    owner: Mapped[str]
    beat: Mapped[int] = mapped_column(default=0)
