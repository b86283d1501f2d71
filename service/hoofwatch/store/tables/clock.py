"""What the service remembers of the time, to notice a clock that jumps."""

from datetime import datetime

from sqlalchemy.orm import Mapped, mapped_column

from hoofwatch.store.tables.base import Base


class ClockMark(Base):
    __tablename__ = "clock_marks"

    id: Mapped[int] = mapped_column(primary_key=True)  # there is one row
    last_good: Mapped[datetime]
    last_jump: Mapped[datetime | None]  # when a doubted clock came right or was accepted
    doubted_s: Mapped[float] = mapped_column(default=0.0)
