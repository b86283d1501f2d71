"""Chooses the next clip for a vet to score."""

import random
from collections import Counter
from datetime import timedelta

from sqlalchemy import select
from sqlalchemy.orm import Session

from hoofwatch.calibration.pairs import comparable, pairs_of
from hoofwatch.runtime.service import Service
from hoofwatch.store.tables.calibrations import CameraView
from hoofwatch.store.tables.passes import Pass

RECENT = timedelta(days=7)
POOL = 500  # of the camera's latest passes


def next_to_score(
    service: Service, session: Session, camera_id: str, skipped: int
) -> tuple[Pass | None, int]:
    """A pass of a cow that has not been scored this week, and how many cows have.

    It offers only passes that a calibration can use. Each mobility score comes up equally
    often, so the vet sees the lame cows of a sound herd too. The order is shuffled, so the vet
    cannot guess a score from it.
    """
    view = session.get(CameraView, camera_id)
    if view is None:
        return None, 0
    since, pairs = service.clock() - RECENT, pairs_of(session, view)
    done = {pair.cow for pair in pairs if pair.scored_at >= since}
    recent = session.execute(
        select(Pass.cow_id, Pass.id, Pass.mobility_score, Pass.clip)
        .where(Pass.camera_id == camera_id, Pass.observed_at >= since)
        .where(comparable(session, view), Pass.clip.is_not(None))
        .order_by(Pass.observed_at.desc(), Pass.id.desc())
        .limit(POOL)
    )
    pool = [row for row in recent if (row.cow_id or row.id) not in done]
    alike = Counter(row.mobility_score for row in pool)
    rng = random.Random(len(done))
    pool.sort(key=lambda row: rng.expovariate(1 / alike[row.mobility_score]))
    start = skipped % len(pool) if pool else 0
    playable = (row.id for row in pool[start:] + pool[:start] if service.media.find(row.clip))
    chosen = next(playable, None)
    return session.get(Pass, chosen) if chosen else None, len(done)
