"""Each walk past a camera."""

from datetime import datetime

from sqlalchemy import ForeignKey, Index
from sqlalchemy.orm import Mapped, mapped_column

from hoofwatch.store.tables.base import Base, Id


class Pass(Base):
    __tablename__ = "passes"
    __table_args__ = (Index(None, "cow_id", "observed_at"), Index(None, "observed_at", "id"))

    id: Mapped[Id]
    camera_id: Mapped[str | None] = mapped_column(ForeignKey("cameras.id"))
    recording_id: Mapped[str | None] = mapped_column(ForeignKey("recordings.id"), index=True)
    cow_id: Mapped[str | None] = mapped_column(ForeignKey("cows.id"))
    source: Mapped[str]
    observed_at: Mapped[datetime]
    moves_state: Mapped[bool]  # only a pass with both a camera and a true time does
    start_s: Mapped[float]
    end_s: Mapped[float]
    direction: Mapped[str]
    reason: Mapped[str | None]
    score_probabilities: Mapped[list[float] | None]
    mobility_score: Mapped[int | None]
    lameness_probability: Mapped[float | None]
    traits: Mapped[dict[str, float]]
    model_version: Mapped[str]
    calibration_version: Mapped[int | None]
    picture: Mapped[str | None]  # names in the media folder
    clip: Mapped[str | None]
