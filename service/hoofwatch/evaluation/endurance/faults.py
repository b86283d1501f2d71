"""A camera's faults, and a worker's death: how soon each is reported, and passes come again."""

import time
from collections.abc import Callable
from pathlib import Path

from hoofwatch.evaluation.endurance.footage import SMALL, film_lane
from hoofwatch.evaluation.endurance.trial import (
    FIRST_START_S,
    Outcome,
    add_camera,
    doubled,
    items,
    seconds_until,
    seconds_until_a_pass,
    subscribe,
)
from hoofwatch.evaluation.testbed.receiver import Receiver
from hoofwatch.evaluation.testbed.rtsp import RtspCamera
from hoofwatch.evaluation.testbed.served import Served

REPORTED_WITHIN_S = 30
RESUMED_WITHIN_S = 15


def camera_faults(folder: Path, outage_s: float) -> Outcome:
    outcome, film = Outcome(), film_lane(folder, SMALL)
    larger = film_lane(folder, (854, 480))
    with (
        RtspCamera(film.path) as camera,
        Receiver() as receiver,
        Served(folder / "data") as served,
    ):

        def restart(**password: str) -> None:
            camera.kill()
            camera.start(**password)

        def until_told(type: str, fault: Callable[[], None]) -> float:
            before = len(receiver.accepted(type))
            fault()
            return seconds_until(lambda: len(receiver.accepted(type)) > before)

        def note(fault: str, told_s: float, resumed_s: float) -> None:
            for what, took_s, limit_s in (
                ("reported", told_s, REPORTED_WITHIN_S),
                ("next pass stored", resumed_s, RESUMED_WITHIN_S),
            ):
                outcome.note(f"{fault}: {what} after", f"{took_s:.1f} s", met=took_s <= limit_s)

        subscribe(served, receiver)
        add_camera(served, "Exit", camera.url)
        seconds_until_a_pass(served, FIRST_START_S)
        faults: dict[str, tuple[Callable[[], None], Callable[[], None]]] = {
            "killed": (camera.kill, camera.start),
            "silent": (camera.fall_silent, camera.speak),
            "wrong password": (lambda: restart(password="changed"), restart),
        }
        for fault, (begin, end) in faults.items():
            told_s = until_told("camera.offline", begin)
            time.sleep(max(0.0, outage_s - told_s))
            end()
            note(fault, told_s, seconds_until_a_pass(served))
        told_s = until_told("camera.online", lambda: camera.play(larger.path))
        note("new resolution", told_s, seconds_until_a_pass(served, ago_s=told_s))
    return outcome


def takeover(folder: Path, database_url: str) -> Outcome:
    """Two workers and one API, each with a data folder of its own as if on its own host."""
    outcome, film = Outcome(), film_lane(folder, SMALL)
    with (
        RtspCamera(film.path) as camera,
        Served(folder / "api", database_url=database_url, roles="api,upkeep") as api,
        Served(folder / "first", database_url=database_url, roles="cameras") as first,
    ):
        add_camera(api, "Exit", camera.url)
        seconds_until_a_pass(api, FIRST_START_S)
        with Served(folder / "second", database_url=database_url, roles="cameras"):
            for _ in range(2):
                seconds_until_a_pass(api)
            idle = not (folder / "second" / "media").exists()
            outcome.note("the second worker left the camera alone", idle, met=idle)
            before = {one["id"] for one in items(api, "passes")}
            first.kill()
            outcome.note("first pass after the kill", f"{seconds_until_a_pass(api):.1f} s")
            seconds_until_a_pass(api)
            passes = items(api, "passes")
    lost = len(before - {one["id"] for one in passes})
    outcome.note("passes", len(passes))
    outcome.note("passes lost", lost, met=not lost)
    outcome.note("passes doubled", doubled(passes), met=not doubled(passes))
    return outcome
