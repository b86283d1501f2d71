"""The replies that are kept for requests with an `Idempotency-Key`.

A reply may hold a new API key, and the database keeps no key. So each is enciphered with a secret
that only a repeat of the request can supply, and is filed under that secret's digest.
"""

import hashlib
from datetime import datetime, timedelta

from sqlalchemy import delete
from sqlalchemy.orm import Session

from hoofwatch.store.keys import digest
from hoofwatch.store.tables.keys import KeptReply

KEPT_FOR = timedelta(days=7)


def claim(session: Session, secret: str, fingerprint: str, now: datetime) -> KeptReply | None:
    """None if this request is the first, and should be carried out. Otherwise the first's row."""
    session.execute(delete(KeptReply).where(KeptReply.begun_at < now - KEPT_FOR))
    if first := session.get(KeptReply, digest(secret)):
        return first
    session.add(KeptReply(id=digest(secret), fingerprint=fingerprint, begun_at=now))
    return None


def settle(session: Session, secret: str, status: int, body: bytes) -> None:
    """A refused request changed nothing, so it is forgotten and may be tried again."""
    kept = session.get(KeptReply, digest(secret))
    if kept and status < 400:
        kept.status, kept.body = status, _cipher(kept, secret, body)
    elif kept:
        session.delete(kept)


def body_of(kept: KeptReply, secret: str) -> bytes:
    return _cipher(kept, secret, kept.body or b"")


def _cipher(kept: KeptReply, secret: str, data: bytes) -> bytes:
    """Exclusive-or with SHAKE-256, which undoes itself. The time makes each stream unique."""
    stream = hashlib.shake_256(f"{kept.begun_at.timestamp()} {secret}".encode()).digest(len(data))
    return (int.from_bytes(data) ^ int.from_bytes(stream)).to_bytes(len(data))
