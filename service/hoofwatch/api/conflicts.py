"""Writes that the herd's present state may forbid."""

from collections.abc import Iterator
from contextlib import contextmanager

from fastapi import HTTPException
from sqlalchemy.orm import Session

from hoofwatch.runtime.service import Service
from hoofwatch.store.cows import HerdConflictError


@contextmanager
def conflicts_as_409() -> Iterator[None]:
    try:
        yield
    except HerdConflictError as error:
        raise HTTPException(409, str(error)) from None


@contextmanager
def changing_herd(service: Service) -> Iterator[Session]:
    with conflicts_as_409(), service.database.write() as session:
        yield session
