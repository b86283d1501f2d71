"""The memory and cores that uploaded recordings take, short and long."""

import time
from collections.abc import Sequence
from pathlib import Path

from hoofwatch.evaluation.endurance.footage import SMALL, film_lane, repeated
from hoofwatch.evaluation.endurance.trial import Outcome, items
from hoofwatch.evaluation.testbed.served import Served
from hoofwatch.evaluation.testbed.usage import usage_of

FLAT_MEMORY = 0.1
BOTH_CORES = 1.5


def time_recordings(folder: Path, minutes: float) -> Outcome:
    outcome, film = Outcome(), film_lane(folder, SMALL, cows=2, idle_s=10)
    loops = round(60 / film.duration_s)
    with Served(folder / "data") as served:

        def analyse(what: str, lengths: Sequence[int]) -> tuple[float, float]:
            files = [repeated(film, length) for length in lengths]
            before, cpu_s = len(items(served, "passes")), usage_of(served.pid).cpu_s
            began = time.monotonic()
            memory_mb = _analyse(served, files)
            took_s = time.monotonic() - began
            cores = (usage_of(served.pid).cpu_s - cpu_s) / took_s
            passes, cows = len(items(served, "passes")) - before, sum(lengths) * len(film.exits_s)
            figure = (
                f"{took_s:.0f} s, {memory_mb:.0f} MB, {cores:.1f} cores, {passes} passes of {cows}"
            )
            outcome.note(what, figure)
            return memory_mb, cores

        _analyse(served, [film.path])
        short_mb, _ = analyse("1 minute", [loops])
        long_mb, _ = analyse(f"{minutes:g} minutes", [round(60 * minutes / film.duration_s)])
        _, cores = analyse("2 files of 3 minutes at once", [3 * loops + 1, 3 * loops + 2])
    growth = long_mb / short_mb - 1
    outcome.note("memory of the long over the short", f"{growth:+.1%}", met=growth <= FLAT_MEMORY)
    outcome.note("cores used by two files", f"{cores:.1f}", met=cores >= BOTH_CORES)
    return outcome


def _analyse(served: Served, files: Sequence[Path]) -> float:
    """Returns the most memory that the service and its workers took, in MB."""
    for path in files:
        with path.open("rb") as file:
            served.client.post("/v1/recordings", files={"file": file}).raise_for_status()
    most_mb = 0.0
    while any(one["state"] in ("queued", "running") for one in items(served, "recordings")):
        most_mb = max(most_mb, usage_of(served.pid).memory_mb)
        time.sleep(0.3)
    return most_mb
