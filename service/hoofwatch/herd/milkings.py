"""Milkings, found as runs of passes so that nobody has to type in their times."""

from collections.abc import Sequence
from datetime import datetime, timedelta

MILKING = timedelta(hours=4)  # a cow seldom passes twice within this time
PAUSE = timedelta(hours=2)  # longer than the wait between two groups of one milking
MIN_PASSES = 10
MIN_SHARE_OF_HERD = 0.1


def finished_milkings(
    times: Sequence[datetime], since: datetime, now: datetime, herd: int
) -> list[tuple[datetime, datetime]]:
    """The first and last pass of each whole milking, given all passes since `since` in order."""
    runs: list[list[datetime]] = []
    for time in times:
        if not runs or time - runs[-1][-1] >= PAUSE:
            runs.append([])
        runs[-1].append(time)
    return [
        (run[0], run[-1])
        for run in runs
        if len(run) >= max(MIN_PASSES, MIN_SHARE_OF_HERD * herd)
        and since + PAUSE <= run[0]
        and run[-1] + PAUSE <= now
    ]
