"""Times the routes that change a herd, and those that read what such a change has made."""

import threading
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

import cv2
from sqlalchemy import select

from hoofwatch.evaluation.endurance.footage import SMALL, film_lane, photo_from, variant
from hoofwatch.evaluation.testbed.receiver import Receiver
from hoofwatch.evaluation.testbed.served import Served
from hoofwatch.evaluation.testbed.timing import Timing
from hoofwatch.herd.calendar import farm_day
from hoofwatch.runtime.service import Service
from hoofwatch.simulation.history import SimulatedCow
from hoofwatch.store.media import picture_name
from hoofwatch.store.tables.base import new_id
from hoofwatch.store.tables.calibrations import Hold
from hoofwatch.store.tables.passes import Pass

TRIES = 5
VET_SCORED_COWS = 100
TAG_READS = 100


class _Stopwatch:
    def __init__(self, served: Served) -> None:
        self._client = served.client
        self.seconds: dict[str, list[float]] = defaultdict(list)

    def ids(self, listing: str, **filters: str) -> list[str]:
        """Not timed here, since every list is timed as a read."""
        reply = self._client.get(f"/v1/{listing}", params=filters).raise_for_status()
        return [item["id"] for item in reply.json()["items"]]

    def __call__(self, route: str, *ids: object, **body: Any) -> Any:
        """`route` is a method and a path under /v1, with `{}` for each id. Returns the reply."""
        method, path = route.split()
        started_s = time.monotonic()
        reply = self._client.request(method, f"/v1{path.format(*ids)}", **body)
        self.seconds[f"{method} /v1{path.replace('{}', '{id}')}"].append(
            time.monotonic() - started_s
        )
        is_json = reply.raise_for_status().headers.get("content-type") == "application/json"
        return reply.json() if is_json and reply.content else None


def time_changes(
    service: Service, served: Served, camera_id: str, herd: Sequence[SimulatedCow]
) -> Iterator[Timing]:
    """The service must run only its API, so that nothing here is connected to or analysed."""
    ask, film = _Stopwatch(served), film_lane(service.settings.data_dir, SMALL)
    photo = {"file": ("cow.jpg", cv2.imencode(".jpg", photo_from(film))[1].tobytes())}
    served.client.post("/v1/identify", files=photo).raise_for_status()  # loads the tracker
    with Receiver() as receiver:
        for turn in range(TRIES):
            cow, other = herd[2 * turn : 2 * turn + 2]
            _correct(ask, cow, other, turn)
            _record(ask, cow, turn)
            _show_photo(ask, cow, photo)
            _set_up(ask, receiver.url, turn)
            _tell(ask, receiver.url, service.clock().isoformat())
            clip = {"file": ("walk.mp4", variant(film.path, turn))}
            recording = ask("GET /recordings/{}", ask("POST /recordings", files=clip)["id"])["id"]
            ask("PATCH /recordings/{}", recording, json={"cow_number": cow.number})
            ask("DELETE /recordings/{}", recording)
    with _another_writer(service) as waits_s:
        _import_trims(ask, service, herd)
        _calibrate(ask, service, camera_id, herd[:VET_SCORED_COWS])
        _release_a_hold(ask, service, camera_id)
    ask.seconds["The longest that those bulk changes held up another write"] = [max(waits_s)]
    _show_a_picture(ask, service, photo["file"][1])
    ask("POST /clock/confirm")
    return (Timing(route, seconds) for route, seconds in ask.seconds.items())


@contextmanager
def _another_writer(service: Service) -> Iterator[list[float]]:
    """Keeps asking for the write lock, as a camera would, and gathers how long each try waited."""
    waits_s: list[float] = []
    done = threading.Event()

    def keep_writing() -> None:
        while not done.wait(0.05):
            asked_s = time.monotonic()
            with service.database.write() as session:
                session.connection()
                waits_s.append(time.monotonic() - asked_s)

    with ThreadPoolExecutor(1) as pool:
        writing = pool.submit(keep_writing)
        try:
            yield waits_s
        finally:
            done.set()
        writing.result()


def _import_trims(ask: _Stopwatch, service: Service, herd: Sequence[SimulatedCow]) -> None:
    """One for each cow, from a week ago."""
    day = farm_day(service.clock() - timedelta(days=7), service.settings.timezone)
    rows = "".join(f"{cow.number},{day},RF,sole ulcer\n" for cow in herd)
    ask("POST /treatments/import", files={"file": ("trims.csv", f"cow,date,foot,lesion\n{rows}")})


def _correct(ask: _Stopwatch, cow: SimulatedCow, other: SimulatedCow, turn: int) -> None:
    passes = ask.ids("passes", number=cow.number)
    ask("POST /passes/{}/spot-check", passes[-1], json={"right": True})
    for route, subject, body in (
        ("POST /cows/{}/name", cow.id, {"number": f"renamed {turn}"}),
        ("POST /passes/{}/reassign", passes[0], {"cow_id": other.id}),
        ("POST /cows/{}/split", cow.id, {"pass_ids": passes[:10]}),
        ("POST /cows/{}/merge", cow.id, {"into": other.id}),
    ):
        ask("POST /corrections/{}/undo", ask(route, subject, json=body)["id"])


def _record(ask: _Stopwatch, cow: SimulatedCow, turn: int) -> None:
    heifer = ask("POST /cows", json={"number": f"heifer {turn}"})
    ask("PATCH /cows/{}", heifer["id"], json={"group": "Heifers"})
    trim = ask("POST /cows/{}/treatments", cow.id, json={"finding": "nothing_found"})
    ask("DELETE /treatments/{}", trim["id"])
    report = ask("POST /reports", json={})
    ask("GET /reports/{}", report["id"])
    ask("GET /reports/{}.csv", report["id"])
    ask("POST /reports/{}/void", report["id"])
    ask("DELETE /flags/{}", ask("POST /cows/{}/flag", cow.id)["id"])
    for alert in ask.ids("alerts", state="open")[:1]:  # a small herd may run out of them
        ask("GET /alerts/{}", alert)
        ask("POST /alerts/{}/acknowledge", alert)
        ask("POST /alerts/{}/dismiss", alert)
        ask("POST /alerts/{}/reopen", alert)


def _show_photo(ask: _Stopwatch, cow: SimulatedCow, photo: dict[str, Any]) -> None:
    flank = ask("POST /cows/{}/photos", cow.id, files=photo)
    ask("POST /identify", files=photo)
    ask("GET /flanks/{}", flank["id"])
    ask("DELETE /flanks/{}", flank["id"])


def _set_up(ask: _Stopwatch, url: str, turn: int) -> None:
    ask("DELETE /keys/{}", ask("POST /keys", json={"name": f"Key {turn}"})["id"])
    ask("PATCH /farm", json={"name": f"Farm {turn}"})
    ask("PATCH /hoof-health/goals", json={"case_cost": 100 + turn})
    camera = ask("POST /cameras", json={"name": f"Lane {turn}", "source": url})["id"]
    ask("PATCH /cameras/{}", camera, json={"name": f"Race {turn}"})
    reads = [{"tag": f"982{1000 * turn + read + 1:012}"} for read in range(TAG_READS)]
    ask("POST /tag-reads", json={"camera": camera, "reads": reads})
    source = f"tcp://{url.split('/')[2]}"
    reader = ask("POST /tag-readers", json={"camera": camera, "source": source})
    ask("DELETE /tag-readers/{}", reader["id"])
    ask("DELETE /cameras/{}", camera)


def _tell(ask: _Stopwatch, url: str, since: str) -> None:
    hook = ask("POST /webhooks", json={"url": url, "events": ["lameness.detected"]})["id"]
    ask("PATCH /webhooks/{}", hook, json={"events": ["lameness.recovered"]})
    for route in ("GET /webhooks/{}", "POST /webhooks/{}/rotate-secret", "POST /webhooks/{}/test"):
        ask(route, hook)
    ask("POST /deliveries/{}/replay", ask("GET /webhooks/{}/deliveries", hook)["items"][0]["id"])
    ask("POST /webhooks/{}/replay", hook, json={"since": since})
    ask("DELETE /webhooks/{}", hook)


def _calibrate(
    ask: _Stopwatch, service: Service, camera_id: str, cows: Sequence[SimulatedCow]
) -> None:
    today = farm_day(service.clock(), service.settings.timezone)
    score = {"number": cows[0].number, "mobility_score": 0, "scored_on": str(today)}
    score_id = ask("POST /vet-scores", json=score)["id"]
    ask("PATCH /vet-scores/{}", score_id, json={"mobility_score": 1})
    ask("DELETE /vet-scores/{}", score_id)
    rows = "".join(f"{cow.number},{today},{cow.mobility[-1]}\n" for cow in cows)
    ask("POST /vet-scores/import", files={"file": ("vet.csv", f"number,date,mobility\n{rows}")})
    for step in ("", "/1/activate", "/deactivate"):
        ask("POST /cameras/{}/calibrations" + step, camera_id)


def _release_a_hold(ask: _Stopwatch, service: Service, camera_id: str) -> None:
    """Of the last day's passes."""
    with service.database.write() as session:
        since = service.clock() - timedelta(days=1)
        session.add(hold := Hold(camera_id=camera_id, cause="herd_shift", since=since))
        for pass_ in session.scalars(select(Pass).where(Pass.observed_at >= since)):
            pass_.held = True
    ask("GET /holds/{}/preview", hold.id)
    ask("POST /holds/{}/release", hold.id)


def _show_a_picture(ask: _Stopwatch, service: Service, jpeg: bytes) -> None:
    ask("GET /media/{}", service.media.write(picture_name(new_id()), jpeg))
