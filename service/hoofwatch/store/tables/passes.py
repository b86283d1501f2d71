"""Each walk past a camera, its keypoints, and the geometries that cameras learn from them."""

from datetime import datetime
from typing import Any

from sqlalchemy import JSON, ForeignKey, Index
from sqlalchemy.orm import Mapped, mapped_column

from hoofwatch.store.tables.base import Base, Id


class Pass(Base):
    __tablename__ = "passes"
    __table_args__ = (
        Index(None, "observed_at", "id"),
        Index(None, "cow_id", "observed_at", "id"),
        Index(None, "camera_id", "observed_at", "id"),
        Index(None, "recording_id", "observed_at", "id"),
    )

    id: Mapped[Id]
    camera_id: Mapped[str | None] = mapped_column(ForeignKey("cameras.id"))
    recording_id: Mapped[str | None] = mapped_column(ForeignKey("recordings.id"))
    cow_id: Mapped[str | None] = mapped_column(ForeignKey("cows.id"))
    source: Mapped[str]
    observed_at: Mapped[datetime]
    moves_state: Mapped[bool]  # it has a known camera and time, so it can change a cow's state
    held: Mapped[bool] = mapped_column(default=False)  # it falls in one of its camera's holds
    vouched: Mapped[bool] = mapped_column(default=False)  # a person said which cow it is
    start_s: Mapped[float]
    end_s: Mapped[float]
    direction: Mapped[str]
    reason: Mapped[str | None]
    # As the scorer gave them. The next three fields are after the camera's calibration.
    raw_probabilities: Mapped[list[float] | None] = mapped_column(JSON(none_as_null=True))
    score_probabilities: Mapped[list[float] | None] = mapped_column(JSON(none_as_null=True))
    mobility_score: Mapped[int | None]
    lameness_probability: Mapped[float | None]
    provisional: Mapped[bool] = mapped_column(default=True)
    rise: Mapped[float | None]  # see `store.passes.rise_of`; used to notice a herd shift
    traits: Mapped[dict[str, float]]
    drivers: Mapped[list[str]] = mapped_column(default=list)
    basis: Mapped[str] = mapped_column(default="strides", server_default="strides")
    evidence_weight: Mapped[float] = mapped_column(default=1.0, server_default="1")
    viewpoint: Mapped[list[float] | None] = mapped_column(JSON(none_as_null=True))
    model_version: Mapped[str]
    calibration_version: Mapped[int | None]
    geometry_version: Mapped[int | None]
    picture: Mapped[str | None]  # names in the media folder
    clip: Mapped[str | None]


class PassTrack(Base):
    __tablename__ = "pass_tracks"

    pass_id: Mapped[str] = mapped_column(
        ForeignKey("passes.id", ondelete="CASCADE"), primary_key=True
    )
    stored_at: Mapped[datetime] = mapped_column(index=True)
    packed: Mapped[bytes]  # by `gait.walk.Walk.pack`


class CameraGeometry(Base):
    """A pass is scored through the camera's highest version that had begun by its time."""

    __tablename__ = "camera_geometries"

    camera_id: Mapped[str] = mapped_column(ForeignKey("cameras.id"), primary_key=True)
    version: Mapped[int] = mapped_column(primary_key=True)
    since: Mapped[datetime | None]  # None for a camera that has never moved
    learned_at: Mapped[datetime]
    # The fields of `gait.geometry.Geometry`. None where a moved camera's cows could not teach it.
    parameters: Mapped[dict[str, Any] | None] = mapped_column(JSON(none_as_null=True))
