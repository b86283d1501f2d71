"""What the farm says about itself on the set-up page. `Service.follow_farm` puts it into effect."""

from sqlalchemy.orm import Mapped, mapped_column

from hoofwatch.store.tables.base import Base

THE_FARM = 1


class Farm(Base):
    __tablename__ = "farm"

    id: Mapped[int] = mapped_column(primary_key=True)  # there is at most one row, `THE_FARM`
    name: Mapped[str | None]
    timezone: Mapped[str | None]
