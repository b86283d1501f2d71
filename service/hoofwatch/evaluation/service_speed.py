"""Times the service's own plumbing through the installed command, on loopback."""

import os
import tempfile
import time
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from statistics import median

from hoofwatch.evaluation.testbed.receiver import Receiver
from hoofwatch.evaluation.testbed.served import Served
from hoofwatch.evaluation.testbed.timing import seconds_of, time_command
from hoofwatch.evaluation.testbed.waiting import wait_for
from hoofwatch.settings import MEGABYTE, Settings
from hoofwatch.simulation.history import fill_history
from hoofwatch.store.tables.sources import Camera
from hoofwatch.upkeep.startup import opened, prepare

STARTS = 5
EVENTS = 100


def time_service() -> Iterator[tuple[str, list[float]]]:
    """What was timed, and the seconds of each try."""
    with tempfile.TemporaryDirectory() as folder, Receiver() as receiver:
        data_dir = Path(folder, "data")
        yield "--help", [time_command(data_dir, "--help") for _ in range(STARTS)]
        with Served(data_dir, min_free_gb=0) as served:
            stops, starts = zip(
                *((seconds_of(served.stop), seconds_of(served.start)) for _ in range(STARTS)),
                strict=True,
            )
            yield "serve, until /healthz answers", list(starts)
            yield "SIGTERM, until it has exited", list(stops)
            yield from _time_deliveries(served, receiver)
            yield "keys list", [time_command(data_dir, "keys", "list")]


def time_backups(cows: int, days: int) -> Iterator[tuple[str, float]]:
    """The processor seconds of each command, on a simulated herd in SQLite."""
    with tempfile.TemporaryDirectory() as folder:
        old, new, file = (Path(folder, name) for name in ("old", "new", "farm.zip"))
        with opened(Settings.model_construct(data_dir=old)) as service:
            prepare(service)
            with service.database.write() as session:
                session.add(camera := Camera(name="Exit lane", source=""))
            fill_history(service, camera.id, cows, days)
        for data_dir, command in ((old, "backup"), (new, "restore")):
            before_s = _processor_s_of_children()
            time_command(data_dir, command, str(file))
            what = f"{command}, {file.stat().st_size / MEGABYTE:.1f} MB"
            yield what, _processor_s_of_children() - before_s


def summary(seconds: list[float]) -> str:
    if len(seconds) == 1:
        return f"{seconds[0]:.2f} s"
    return f"median {median(seconds):.2f} s, worst of {len(seconds)} {max(seconds):.2f} s"


def _time_deliveries(served: Served, receiver: Receiver) -> Iterator[tuple[str, list[float]]]:
    since = datetime.now(UTC).isoformat()
    hook = served.client.post(
        "/v1/webhooks", json={"url": receiver.url, "events": ["webhook.test"]}
    )
    path = f"/v1/webhooks/{hook.json()['id']}"
    delays = []
    for sent in range(EVENTS):
        time.sleep(0.02 * (sent % 11))  # so that events fall at every point between two polls
        asked_s = time.monotonic()
        served.client.post(f"{path}/test").raise_for_status()
        delays.append(_arrival_s(receiver, sent + 1) - asked_s)
    yield "a request that commits an event, until it arrives", delays
    wait_for(lambda: not served.client.get(f"{path}/deliveries?state=pending").json()["items"])
    asked_s = time.monotonic()
    served.client.post(f"{path}/replay", json={"since": since}).raise_for_status()
    yield f"a backlog of {EVENTS} events", [_arrival_s(receiver, 2 * EVENTS) - asked_s]


def _arrival_s(receiver: Receiver, count: int) -> float:
    return wait_for(lambda: receiver.received[count - 1 :])[0].arrived_s


def _processor_s_of_children() -> float:
    times = os.times()
    return times.children_user + times.children_system
