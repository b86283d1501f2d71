"""Live cameras under load, for a minute or for a soak, with the API in use."""

import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import numpy as np

from hoofwatch.evaluation.endurance.footage import HD, SMALL, Film, film_lane
from hoofwatch.evaluation.endurance.trial import (
    FIRST_START_S,
    Outcome,
    add_camera,
    items,
    seconds_until,
    subscribe,
)
from hoofwatch.evaluation.testbed.receiver import Receiver
from hoofwatch.evaluation.testbed.rtsp import RtspCamera
from hoofwatch.evaluation.testbed.served import Served
from hoofwatch.evaluation.testbed.usage import Usage, cpu_s_of, usage_of

ONE_CAMERA_MB = 500
SIX_CAMERAS_MB = 2000
EVENT_WITHIN_S = 1.0
FLAT_MEMORY = 0.03  # the growth between a soak's second and last quarters
_IN_USE = ("/v1/passes?limit=20", "/v1/cows", "/v1/alerts", "/v1/cameras")


@dataclass(frozen=True)
class _Farm:
    served: Served
    receiver: Receiver
    cameras: dict[str, RtspCamera]

    def total(self, count: str) -> int:
        return sum(camera[count] for camera in items(self.served, "cameras"))

    def publishers_cpu_s(self) -> float:
        return time.process_time() + sum(cpu_s_of(one.server.pid) for one in self.cameras.values())

    def use(self, seconds: float, every_s: float) -> tuple[list[Usage], list[float]]:
        """Calls the API meanwhile. Returns the usage after each round, and each reply's time."""
        usages, replies_s, end = [], [], time.monotonic() + seconds
        while time.monotonic() < end:
            for path in _IN_USE:
                time.sleep(every_s / len(_IN_USE))
                replies_s.append(
                    self.served.client.get(path).raise_for_status().elapsed.total_seconds()
                )
            usages.append(usage_of(self.served.pid))
        return usages, replies_s


@contextmanager
def _farm(folder: Path, films: Sequence[Film]) -> Iterator[_Farm]:
    """A camera for each film, ready once each has shown its first cow. They are out of step."""
    with ExitStack() as stack:
        farm = _Farm(
            stack.enter_context(Served(folder / "data")), stack.enter_context(Receiver()), {}
        )
        subscribe(farm.served, farm.receiver)
        awaited = {}
        for number, film in enumerate(films):
            start_s = film.duration_s * number / films.count(film) % film.duration_s
            camera = stack.enter_context(RtspCamera(film.path, start_s))
            camera_id = add_camera(farm.served, f"Lane {number + 1}", camera.url)
            farm.cameras[camera_id] = camera
            awaited[camera_id] = "passes" if film.exits_s else "frames"
        seconds_until(
            lambda: all(one[awaited[one["id"]]] for one in items(farm.served, "cameras")),
            FIRST_START_S,
        )
        yield farm


def run_cameras(
    folder: Path, cameras: int, seconds: float, empty: int = 0, footage: Path | None = None
) -> Outcome:
    """`empty` of the cameras watch an empty lane."""
    outcome, film = Outcome(), film_lane(footage or folder, HD, cows=2, as_camera=True)
    films = [film] * (cameras - empty)
    if empty:
        films += [film_lane(footage or folder, HD, cows=0, idle_s=20, as_camera=True)] * empty
    with _farm(folder, films) as farm:
        counts = ("frames", "dropped_frames", "passes", "dropped_clips", "restarts")
        before = {count: farm.total(count) for count in counts}
        began, first = time.monotonic(), usage_of(farm.served.pid)
        publishers_s = farm.publishers_cpu_s()
        usages, replies_s = farm.use(seconds, every_s=1)
        took_s, publishers_s = time.monotonic() - began, farm.publishers_cpu_s() - publishers_s
        during = {count: farm.total(count) - before[count] for count in counts}
        delays_s = _delays_s(farm, film, began)
    memory_mb = max(usage.memory_mb for usage in usages)
    expected = round(cameras * took_s * film.fps)
    # The counts are saved every few seconds, so either end may be that far out.
    all_came = during["frames"] >= expected - 4 * cameras * film.fps
    outcome.note("cameras", f"{cameras} at 720p, {film.fps:g} fps and 2 Mb/s, for {took_s:.0f} s")
    outcome.note(
        "a cow in view", f"{film.busy_share:.0%} of the time, on {cameras - empty} of them"
    )
    outcome.note("frames received", f"{during['frames']} of about {expected}", met=all_came)
    outcome.note("frames dropped while starting", before["dropped_frames"])
    outcome.note("passes", during["passes"])
    for count in ("dropped_frames", "dropped_clips", "restarts"):
        outcome.note(count.replace("_", " "), during[count], met=not during[count])
    limit_mb = ONE_CAMERA_MB if cameras == 1 else SIX_CAMERAS_MB
    outcome.note("most memory (PSS)", f"{memory_mb:.0f} MB", met=memory_mb < limit_mb)
    outcome.note("the service's CPU", f"{(usages[-1].cpu_s - first.cpu_s) / took_s:.2f} cores")
    outcome.note("the publishers' and this test's CPU", f"{publishers_s / took_s:.2f} cores")
    outcome.note("API replies, p95", f"{1000 * np.quantile(replies_s, 0.95):.0f} ms")
    outcome.note(
        "from a cow's last frame to her event",
        f"median {median(delays_s):.2f} s, most {max(delays_s):.2f} s" if delays_s else "no event",
        met=bool(delays_s) and max(delays_s) <= EVENT_WITHIN_S,
    )
    return outcome


def _delays_s(farm: _Farm, film: Film, since: float) -> list[float]:
    """Negative where the pass ended with part of her still in the picture."""
    delays_s = []
    for received in farm.receiver.accepted("pass.recorded"):
        loops = farm.cameras[received.event["data"]["camera_id"]].loops_began
        gaps_s = [received.arrived_s - began - exit_s for began in loops for exit_s in film.exits_s]
        if received.arrived_s > since:
            delays_s.append(min(gaps_s, key=abs))
    return delays_s


def soak(folder: Path, minutes: float) -> Outcome:
    """The first quarter is left out, as caches and pools fill in it."""
    outcome = Outcome()
    with _farm(folder, [film_lane(folder, SMALL, idle_s=12)] * 2) as farm:
        quarters = [farm.use(15 * minutes, every_s=2)[0] for _ in range(4)]
        outcome.note("cameras", f"2 at {SMALL[0]}x{SMALL[1]}, for {minutes:g} minutes")
        for count in ("frames", "dropped_frames", "passes"):
            outcome.note(count.replace("_", " "), farm.total(count))
        outcome.note("restarts", farm.total("restarts"), met=not farm.total("restarts"))
    for name in ("memory_mb", "heap_mb", "open_files", "threads"):
        levels = [median(getattr(usage, name) for usage in quarter) for quarter in quarters]
        allowed = levels[1] * (1 + FLAT_MEMORY) if name.endswith("_mb") else levels[1] + 4
        figure = ", ".join(f"{level:.0f}" for level in levels)
        outcome.note(
            f"{name.replace('_mb', ' (MB)').replace('_', ' ')} by quarter",
            figure,
            met=levels[3] <= allowed,
        )
    return outcome
