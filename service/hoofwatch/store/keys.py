"""API keys and the dashboard's log-ins. Both are 256 random bits, so a plain digest hides them."""

import hashlib
import secrets
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Literal, get_args

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from hoofwatch.errors import InputError
from hoofwatch.store.listing import Paging
from hoofwatch.store.tables.keys import Key, LogIn

Scope = Literal["read", "treat", "admin"]
SCOPES: tuple[Scope, ...] = get_args(Scope)

SETTINGS_KEY_ID = "settings"
LOG_IN_LASTS = timedelta(days=90)


def digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def allows(key: Key, scope: Scope) -> bool:
    return SCOPES.index(key.scope) >= SCOPES.index(scope)


def create_key(session: Session, name: str, scope: Scope, at: datetime) -> tuple[Key, str]:
    """Returns the key and its secret, which cannot be read again."""
    secret = "hw_" + secrets.token_urlsafe(32)
    key = Key(name=name, scope=scope, digest=digest(secret), created_at=at)
    session.add(key)
    session.flush()
    return key, secret


def all_keys(session: Session) -> Sequence[Key]:
    return session.scalars(select(Key).order_by(Key.created_at)).all()


def page_of_keys(session: Session, paging: Paging) -> tuple[list[Key], str | None]:
    return paging.fetch(session, select(Key), Key.created_at, Key.id)


def revoke_key(session: Session, key: Key) -> None:
    if key.id == SETTINGS_KEY_ID:
        raise InputError("this key comes from the api_key setting; change it there and restart")
    session.delete(key)


def find_key(session: Session, secret: str) -> Key | None:
    return session.scalar(select(Key).filter_by(digest=digest(secret)))


def adopt_settings_key(session: Session, secret: str | None, at: datetime) -> None:
    """Makes the stored keys follow the `api_key` setting. Changing it ends its log-ins."""
    wanted = secret and digest(secret)
    stored = session.get(Key, SETTINGS_KEY_ID)
    if stored and stored.digest == wanted:
        return
    if stored:
        session.delete(stored)
        session.flush()
    if wanted:
        name = "api_key setting"
        session.add(Key(id=SETTINGS_KEY_ID, name=name, scope="admin", digest=wanted, created_at=at))


def start_log_in(session: Session, key: Key, at: datetime) -> str:
    session.execute(delete(LogIn).where(LogIn.key_id == key.id, LogIn.expires_at < at))
    token = secrets.token_urlsafe(32)
    session.add(LogIn(digest=digest(token), key_id=key.id, expires_at=at + LOG_IN_LASTS))
    return token


def find_logged_in_key(session: Session, token: str, at: datetime) -> Key | None:
    current = (LogIn.digest == digest(token)) & (LogIn.expires_at > at)
    return session.scalar(select(Key).join(LogIn).where(current))


def end_log_in(session: Session, token: str) -> None:
    session.execute(delete(LogIn).filter_by(digest=digest(token)))
