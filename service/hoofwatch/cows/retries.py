"""When to try again to find a pass's cow. Galleries fill with time, so a later try may succeed."""

from datetime import datetime, timedelta

NEXT_DAY = timedelta(hours=20)  # a little under a day, so that tomorrow's milking is not skipped
GIVE_UP_AFTER = timedelta(days=14)  # long enough for a recording that is uploaded late


def next_try(since: datetime, now: datetime, soonest: timedelta = NEXT_DAY) -> datetime | None:
    """Each wait is as long as all the waits before it, so they double. None means give up."""
    waited = now - since
    return None if waited > GIVE_UP_AFTER else now + max(waited, soonest)
