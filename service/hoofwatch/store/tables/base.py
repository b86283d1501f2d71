"""What all tables share."""

import secrets
from datetime import UTC, datetime
from typing import Annotated, Any, ClassVar

from sqlalchemy import (
    JSON,
    Connection,
    DateTime,
    Dialect,
    MetaData,
    String,
    TypeDecorator,
    event,
    inspect,
)
from sqlalchemy.orm import DeclarativeBase, Mapped, Mapper, mapped_column
from sqlalchemy.orm.attributes import get_history


def new_id() -> str:
    return secrets.token_hex(10)


Id = Annotated[str, mapped_column(String(64), primary_key=True, default=new_id)]


class UtcTime(TypeDecorator[datetime]):
    """SQLite keeps no offset, so times are stored in UTC and come back aware."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


class Base(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "pk": "pk_%(table_name)s",
        }
    )
    type_annotation_map: ClassVar[dict[Any, Any]] = {
        datetime: UtcTime,
        dict[str, Any]: JSON,
        dict[str, float]: JSON,
        list[dict[str, Any]]: JSON,
        list[float]: JSON,
        list[str]: JSON,
    }


class Stamped:
    """A table whose rows note when they last changed, so that other programs can poll for news."""

    UNSTAMPED: ClassVar[tuple[str, ...]] = ()  # columns whose changes are no news

    changed_at: Mapped[datetime] = mapped_column(default=lambda: datetime.now(UTC))


@event.listens_for(Stamped, "before_update", propagate=True)
def _stamp(mapper: Mapper[Any], _: Connection, row: Any) -> None:
    assigned = set(mapper.column_attrs.keys()).difference(inspect(row).unmodified, row.UNSTAMPED)
    if any(get_history(row, name).has_changes() for name in assigned):
        row.changed_at = datetime.now(UTC)
