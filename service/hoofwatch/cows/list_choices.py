"""Remembers what a user has said that a list's headings and words mean."""

from collections.abc import Mapping
from itertools import islice
from typing import Any

from sqlalchemy.orm import Session

from hoofwatch.spreadsheet import plain
from hoofwatch.store.tables.cows import ListChoice

MOST_KEPT = 500


def with_remembered(session: Session, subject: str, given: Mapping[str, Any]) -> dict[str, Any]:
    """The given choices, and after them the earlier ones that they do not replace."""
    stored = session.get(ListChoice, subject)
    choices = {plain(word): meaning for word, meaning in given.items()}
    for word, meaning in stored.meanings.items() if stored else ():
        choices.setdefault(word, meaning)
    return dict(islice(choices.items(), MOST_KEPT))


def remember(session: Session, subject: str, given: Mapping[str, Any]) -> None:
    if given:
        session.merge(
            ListChoice(subject=subject, meanings=with_remembered(session, subject, given))
        )
