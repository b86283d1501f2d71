"""Who may use the service. Only digests of keys and cookies are stored."""

from datetime import datetime

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from hoofwatch.store.tables.base import Base, Id


class Key(Base):
    __tablename__ = "keys"

    id: Mapped[Id]
    name: Mapped[str]
    scope: Mapped[str]
    digest: Mapped[str] = mapped_column(index=True)
    created_at: Mapped[datetime]


class LogIn(Base):
    __tablename__ = "log_ins"

    digest: Mapped[str] = mapped_column(primary_key=True)
    key_id: Mapped[str] = mapped_column(ForeignKey("keys.id", ondelete="CASCADE"), index=True)
    expires_at: Mapped[datetime]


class KeptReply(Base):
    """The reply to a request that had an `Idempotency-Key`. See `store.replies`."""

    __tablename__ = "kept_replies"

    id: Mapped[str] = mapped_column(primary_key=True)
    fingerprint: Mapped[str]  # of the request
    begun_at: Mapped[datetime] = mapped_column(index=True)
    status: Mapped[int | None]  # None until the request has finished
    body: Mapped[bytes | None]
