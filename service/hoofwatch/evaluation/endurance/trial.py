"""What the trials share."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from typing import Any

from hoofwatch.evaluation.testbed.receiver import Receiver
from hoofwatch.evaluation.testbed.served import Served
from hoofwatch.evaluation.testbed.waiting import wait_for
from hoofwatch.store.events import EVENT_TYPES

Item = dict[str, Any]

FIRST_START_S = 600  # it may compile the kernels


@dataclass
class Outcome:
    figures: dict[str, str] = field(default_factory=dict)
    misses: list[str] = field(default_factory=list)

    def note(self, what: str, figure: object, *, met: bool = True) -> None:
        self.figures[what] = str(figure)
        if not met:
            self.misses.append(what)


def items(served: Served, path: str, **filters: str) -> list[Item]:
    found: list[Item] = []
    params = {"limit": "1000", **filters}
    while True:
        page = served.client.get(f"/v1/{path}", params=params).raise_for_status().json()
        found += page["items"]
        if not page["next"]:
            return found
        params["cursor"] = page["next"]


def add_camera(served: Served, name: str, source: str) -> str:
    reply = served.client.post("/v1/cameras", json={"name": name, "source": source})
    return str(reply.raise_for_status().json()["id"])


def subscribe(served: Served, receiver: Receiver) -> str:
    """Sends it every event. Returns the secret."""
    events = [type for type in EVENT_TYPES if type != "webhook.test"]
    reply = served.client.post("/v1/webhooks", json={"url": receiver.url, "events": events})
    return str(reply.raise_for_status().json()["secret"])


def seconds_until(condition: Callable[[], object], within_s: float = 120) -> float:
    started = time.monotonic()
    wait_for(condition, within_s)
    return time.monotonic() - started


def seconds_until_a_pass(served: Served, within_s: float = 120, ago_s: float = 0) -> float:
    """From `ago_s` before now, until the first pass that began after that has been stored."""
    since = (datetime.now(UTC) - timedelta(seconds=ago_s)).isoformat()
    return ago_s + seconds_until(lambda: items(served, "passes", since=since), within_s)


def doubled(passes: Sequence[Item]) -> int:
    """How many of a camera's passes overlap the one before, where cows pass one at a time."""
    spans = sorted(
        (datetime.fromisoformat(one["observed_at"]).timestamp(), one["end_s"] - one["start_s"])
        for one in passes
    )
    return sum(later < began + lasted - 0.5 for (began, lasted), (later, _) in pairwise(spans))
