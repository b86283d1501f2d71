"""A cow's calvings."""

from collections.abc import Sequence
from datetime import date, timedelta

SHORTEST_LACTATION = timedelta(days=200)  # a calving date that moves by less was only corrected


def earlier_calvings(
    known: Sequence[str] | None, was: date | None, now: date | None
) -> list[str] | None:
    """As ISO dates, once her latest calving changes from `was` to `now`."""
    days = [*(known or []), *([was.isoformat()] if was else [])] if now else known or []
    latest = (now - SHORTEST_LACTATION).isoformat() if now else date.max.isoformat()
    return [day for day in days if day <= latest] or None
