"""Vets' scores, the calibrations fitted to them, and the times when a camera is not trusted."""

from datetime import datetime
from typing import Any

from sqlalchemy import JSON, ForeignKey, Index, false
from sqlalchemy.orm import Mapped, mapped_column

from hoofwatch.store.tables.base import Base, Id


class VetScore(Base):
    """A person's score of one pass, or of a cow at a time."""

    __tablename__ = "vet_scores"
    __table_args__ = (Index(None, "scored_at", "id"),)

    id: Mapped[Id]
    pass_id: Mapped[str | None] = mapped_column(ForeignKey("passes.id"), index=True)
    cow_id: Mapped[str | None] = mapped_column(ForeignKey("cows.id"), index=True)
    scored_at: Mapped[datetime]  # when she walked
    mobility_score: Mapped[int]
    scorer: Mapped[str | None]
    # On her timeline, unless it is of a pass. None for one from when scores only calibrated.
    counts_at: Mapped[datetime | None]


class CameraCalibration(Base):
    __tablename__ = "calibrations"

    camera_id: Mapped[str] = mapped_column(ForeignKey("cameras.id"), primary_key=True)
    version: Mapped[int] = mapped_column(primary_key=True)
    created_at: Mapped[datetime]
    active: Mapped[bool] = mapped_column(default=False)  # at most one for each camera
    activated_at: Mapped[datetime | None]
    model_version: Mapped[str]
    # None leaves scores as they are: a moved camera starts again from such a version.
    parameters: Mapped[dict[str, Any] | None] = mapped_column(JSON(none_as_null=True))
    # The vet's scores showed that the camera agrees with them, so its scores are not provisional.
    verified: Mapped[bool] = mapped_column(default=False, server_default=false())
    preview: Mapped[dict[str, Any] | None] = mapped_column(JSON(none_as_null=True))


class CameraView(Base):
    """What a camera's scores have been made with, so that a change can be noticed."""

    __tablename__ = "camera_views"

    camera_id: Mapped[str] = mapped_column(ForeignKey("cameras.id"), primary_key=True)
    since: Mapped[datetime | None]  # when it was last moved
    usual: Mapped[dict[str, Any]]  # a viewpoint for each walking direction, once learned
    model_version: Mapped[str]


class Hold(Base):
    """A time in which a camera's passes are stored but move no cow's state."""

    __tablename__ = "holds"

    id: Mapped[Id]
    camera_id: Mapped[str] = mapped_column(ForeignKey("cameras.id"), index=True)
    cause: Mapped[str]  # camera_moved, herd_shift or new_model
    since: Mapped[datetime]
    until: Mapped[datetime | None]  # None while it lasts
    released_at: Mapped[datetime | None]  # from then on its passes count after all
