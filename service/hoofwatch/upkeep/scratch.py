"""A working folder that does not outlast its process, since it holds copies of a farm's secrets."""

import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from hoofwatch.store.durable import PARTIAL_SUFFIX, try_lock

_PREFIX = ".hoofwatch-"
_REMOVE_AT_END_OF_INPUT = 'read -r _; command -p rm -rf -- "$0"'


@contextmanager
def scratch_in(parent: Path) -> Iterator[Path]:
    """A new hidden folder, which a waiting shell removes even if this process is killed.

    One that a power cut left is removed at the next use of the same parent.
    """
    _remove_abandoned(parent)
    folder = Path(tempfile.mkdtemp(PARTIAL_SUFFIX, _PREFIX, parent)).resolve()
    shell = ["/bin/sh", "-c", _REMOVE_AT_END_OF_INPUT, str(folder)]
    remover = subprocess.Popen(shell, stdin=subprocess.PIPE, start_new_session=True)
    try:
        with (folder / "lock").open("w") as lock:
            try_lock(lock.fileno())
            yield folder
    finally:
        remover.communicate(b"\n")


def _remove_abandoned(parent: Path) -> None:
    for path in parent.glob(f"{_PREFIX}*{PARTIAL_SUFFIX}"):
        with suppress(OSError):  # another user's, or removed meanwhile
            if path.is_file():
                path.unlink()
                continue
            with (path / "lock").open("a") as lock:
                abandoned = try_lock(lock.fileno())
            if abandoned:
                shutil.rmtree(path)
