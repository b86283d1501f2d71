"""Times by the wall clock, as a user would."""

import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from hoofwatch.evaluation.testbed.served import HOOFWATCH, environment


@dataclass(frozen=True)
class Timing:
    what: str
    seconds: list[float]
    note: str = ""

    @property
    def p95_ms(self) -> float:
        return 1000 * float(np.percentile(self.seconds, 95))


def seconds_of(action: Callable[..., object], *arguments: object, **named: object) -> float:
    started_s = time.monotonic()
    action(*arguments, **named)
    return time.monotonic() - started_s


def time_command(data_dir: Path, *arguments: object, check: bool = True) -> float:
    """The installed command, from its start to its exit."""
    command, env = [HOOFWATCH, *map(str, arguments)], environment(data_dir, min_free_gb=0)
    return seconds_of(subprocess.run, command, env=env, check=check, capture_output=True)
