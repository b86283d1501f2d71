"""Gives each camera and each recording to one worker at a time.

A holder keeps raising its lease's `beat`. Others take the lease once they have watched the beat
stand still, each by its own monotonic clock, so the hosts need not agree on the time.
"""

import time
from collections.abc import Callable

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from hoofwatch.store.tables.sources import Lease

BEAT_EVERY_S = 3.0
ABANDONED_AFTER_S = 12.0
_LONGEST_GAP_S = 4.0  # between two looks; after a longer one, watching starts afresh
_BEATS = 2**30


class Leases:
    """One worker's view of one job's leases. Call `look` about once a second, in a write."""

    def __init__(self, job: str, owner: str, clock: Callable[[], float] = time.monotonic) -> None:
        self._job, self._owner, self._clock = job, owner, clock
        self._watched: dict[str, tuple[tuple[str, int], float]] = {}
        self._looked_s = self._beaten_s = -float("inf")

    def look(self, session: Session) -> set[str]:
        """Renews this worker's leases and returns their subjects."""
        now_s = self._clock()
        # While we could not reach the database, the holders may not have been able to either.
        before = self._watched if now_s - self._looked_s <= _LONGEST_GAP_S else {}
        self._looked_s, self._watched = now_s, {}
        beating = now_s - self._beaten_s >= BEAT_EVERY_S
        self._beaten_s = now_s if beating else self._beaten_s
        held = set()
        for lease in session.scalars(select(Lease).filter_by(job=self._job)):
            if lease.owner == self._owner:
                held.add(lease.subject)
                lease.beat = (lease.beat + beating) % _BEATS
            else:
                mark, last = (lease.owner, lease.beat), before.get(lease.subject)
                self._watched[lease.subject] = last if last and last[0] == mark else (mark, now_s)
        return held

    def is_taken(self, subject: str) -> bool:
        """Whether another worker was alive and holding it, as of the last `look`."""
        watched = self._watched.get(subject)
        return watched is not None and self._looked_s - watched[1] < ABANDONED_AFTER_S

    def claim(self, session: Session, subject: str) -> bool:
        """Call it in the same write as `look`."""
        if self.is_taken(subject):
            return False
        session.merge(Lease(job=self._job, subject=subject, owner=self._owner, beat=0))
        return True

    def release(self, session: Session, subject: str) -> None:
        session.execute(delete(Lease).filter_by(job=self._job, subject=subject, owner=self._owner))
