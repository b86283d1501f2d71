"""Kills the service at random moments of uploads, tracking and deliveries, then audits it."""

import random
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

import httpx

from hoofwatch.evaluation.endurance.footage import SMALL, film_lane, variant
from hoofwatch.evaluation.endurance.trial import (
    FIRST_START_S,
    Item,
    Outcome,
    add_camera,
    doubled,
    items,
    seconds_until,
    subscribe,
)
from hoofwatch.evaluation.testbed.receiver import Receiver
from hoofwatch.evaluation.testbed.rtsp import RtspCamera
from hoofwatch.evaluation.testbed.served import Served

MOMENTS = ("tracking", "a delivery", "an upload", "the first 6 s")
_UPLOAD_PARTS = 20
_UPLOAD_S = 2.0
_MILKING = timedelta(hours=12)


class _Uploader:
    """Sends one lame cow's milkings in turn, slowly, each until it is acknowledged.

    The latest goes first: old recordings raise no alert, and hers should come amid the kills.
    """

    def __init__(self, served: Served, video: Path, camera_id: str) -> None:
        self._served, self._video, self._camera_id = served, video, camera_id
        self._latest = datetime.now(UTC) - timedelta(hours=1)
        self.accepted: list[str] = []
        self.cut_off = 0

    def send(self) -> None:
        number = len(self.accepted)
        at = self._latest - number * _MILKING
        form = self._served.client.build_request(
            "POST",
            "/v1/recordings",
            files={"file": variant(self._video, number)},
            data={"camera": self._camera_id, "recorded_at": at.isoformat(), "cow_number": "1"},
        )
        try:
            reply = self._served.client.post(
                form.url, headers=form.headers, content=_slowly(form.read())
            )
            self.accepted.append(reply.raise_for_status().json()["id"])
        except httpx.TransportError:
            self.cut_off += 1


def _slowly(body: bytes) -> Iterator[bytes]:
    size = len(body) // _UPLOAD_PARTS + 1
    for start in range(0, len(body), size):
        time.sleep(_UPLOAD_S / _UPLOAD_PARTS)
        yield body[start : start + size]


def _unfinished(served: Served) -> int:
    return sum(one["state"] in ("queued", "running") for one in items(served, "recordings"))


def _progress(served: Served) -> set[tuple[str, float]]:
    return {(one["id"], one["progress"]) for one in items(served, "recordings") if one["progress"]}


def _await_moment(moment: str, served: Served, receiver: Receiver, rng: random.Random) -> None:
    """Waits for the moment, however slow the machine, and then for a random time within it."""
    longest_s = {"tracking": 1.0, "a delivery": 0.2, "an upload": 1.1 * _UPLOAD_S}.get(moment, 6)
    if moment == "tracking":
        before = _progress(served)
        seconds_until(lambda: _progress(served) - before, FIRST_START_S)
    elif moment == "a delivery":
        receiver.answering.clear()
        heard = len(receiver.received)
        seconds_until(lambda: len(receiver.received) > heard, FIRST_START_S)
    time.sleep(rng.uniform(0, longest_s))


def kill_repeatedly(folder: Path, kills: int, seed: int, database_url: str | None) -> Outcome:
    rng, outcome = random.Random(seed), Outcome()
    lame = film_lane(folder, SMALL, mobility=3, seed=1)
    seen: dict[str, set[str]] = defaultdict(set)
    landed: Counter[str] = Counter()
    with (
        RtspCamera(film_lane(folder, SMALL).path) as camera,
        Receiver() as receiver,
        Served(folder / "data", database_url=database_url) as served,
    ):
        subscribe(served, receiver)
        uploader = _Uploader(served, lame.path, add_camera(served, "Exit", camera.url))
        uploader.send()
        seconds_until(lambda: items(served, "recordings", state="done"), FIRST_START_S)
        for number in range(kills):
            moment = MOMENTS[number % len(MOMENTS)]
            # Work is mostly cut short, so more than this would only pile up.
            uploading = moment == "an upload" or not _unfinished(served)
            upload = threading.Thread(target=uploader.send if uploading else None)
            upload.start()
            _await_moment(moment, served, receiver, rng)
            landed[moment] += 1
            for kind in ("passes", "alerts", "events"):
                seen[kind] |= {one["id"] for one in items(served, kind)}
            served.kill()
            upload.join()
            receiver.answering.set()
            served.start()
        while len(uploader.accepted) < 6:  # enough milkings for an alert, however few the kills
            uploader.send()
        outcome.note("kills", ", ".join(f"{count} during {what}" for what, count in landed.items()))
        outcome.note("uploads cut off", uploader.cut_off)
        while left := _unfinished(served):
            seconds_until(lambda: _unfinished(served) < left, FIRST_START_S)
        _audit_store(outcome, served, uploader.accepted, seen)
        _audit_events(outcome, items(served, "events"), receiver)
    return outcome


def _audit_store(
    outcome: Outcome, served: Served, accepted: list[str], seen: dict[str, set[str]]
) -> None:
    now = {kind: items(served, kind) for kind in seen}
    done = {one["id"] for one in items(served, "recordings", state="done")}
    found = Counter(one["recording_id"] for one in now["passes"])
    live = [one for one in now["passes"] if one["recording_id"] is None]
    alerts = [one for one in now["alerts"] if one["type"] == "lameness" and one["cow"]]
    hers = sum(one["cow"]["number"] == "1" for one in alerts)
    outcome.note("recordings accepted", len(accepted))
    outcome.note("live passes", len(live))
    outcome.note("alerts for the lame cow", hers, met=hers == 1)
    faults = {
        "recordings lost": len(set(accepted) - done),
        # The first was analysed before any kill, and all hold the same video.
        "recordings with a pass lost or doubled": sum(
            found[one] != found[accepted[0]] for one in done
        ),
        "live passes doubled": doubled(live),
    }
    for kind, ids in seen.items():
        faults[f"{kind} lost"] = len(ids - {one["id"] for one in now[kind]})
    for fault, count in faults.items():
        outcome.note(fault, count, met=not count)


def _audit_events(outcome: Outcome, events: list[Item], receiver: Receiver) -> None:
    def missing() -> int:
        return len(
            {one["id"] for one in events} - {one.headers["webhook-id"] for one in receiver.received}
        )

    with suppress(TimeoutError):
        seconds_until(lambda: not missing())
    ids: dict[bytes, set[str]] = defaultdict(set)
    for received in receiver.received:
        ids[received.body].add(received.headers["webhook-id"])
    told = Counter(
        (one["type"], *map(one["data"].get, ("id", "episode_id", "revision")))
        for one in events
        if one["type"].startswith(("pass.", "lameness."))
    )
    outcome.note("events", len(events))
    outcome.note("deliveries repeated", len(receiver.received) - len(ids))
    faults = {
        "events that never arrived": missing(),
        "events sent under two ids": sum(len(its) > 1 for its in ids.values()),
        "events doubled": sum(count > 1 for count in told.values()),
    }
    for fault, count in faults.items():
        outcome.note(fault, count, met=not count)
