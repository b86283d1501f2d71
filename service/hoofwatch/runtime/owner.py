"""A lasting name for each worker, so that it takes its leases back at once after a restart."""

import itertools
import secrets
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from hoofwatch.store.durable import try_lock


@contextmanager
def owner_name(data_dir: Path, job: str) -> Iterator[str]:
    """Locks the first of this host's name files that no living process holds."""
    folder = data_dir / "spool"
    folder.mkdir(exist_ok=True)
    for slot in itertools.count():
        with (folder / f"{job}-{slot}.owner").open("a+b", buffering=0) as file:
            if not try_lock(file.fileno()):
                continue
            file.seek(0)
            if not (token := file.read()):
                token = secrets.token_bytes(8)
                with suppress(OSError):  # on a full disk, the name lasts for this run only
                    file.write(token)
            yield f"{socket.gethostname()}/{token.hex()}"
            return
