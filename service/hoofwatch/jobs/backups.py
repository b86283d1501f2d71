"""Makes a backup on a schedule and keeps the last few.

Their names carry a serial number, so a clock that jumps cannot change which ones are the last.
"""

import fcntl
import logging
import sqlite3
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path

from sqlalchemy.exc import DatabaseError

from hoofwatch.errors import InputError
from hoofwatch.runtime.service import Service
from hoofwatch.settings import Role
from hoofwatch.store.problems import raise_problem, resolve_problem
from hoofwatch.upkeep.backups import holds_a_farm, make_backup
from hoofwatch.upkeep.copying import DamageError

ROLE = Role.UPKEEP
LOOK_EVERY_S = 600.0
BACKUP_FAILED = "backup_failed"
NAMES = f"hoofwatch-{'[0-9]' * 6}-{'[0-9]' * 8}T{'[0-9]' * 6}Z.zip"

log = logging.getLogger(__name__)


def run(service: Service) -> None:
    interval_s = min(LOOK_EVERY_S, 3600 * service.settings.backup_hours)
    while service.settings.backups_kept and not service.stopping.wait(interval_s):
        back_up_if_due(service)


def back_up_if_due(service: Service) -> None:
    failure = None
    try:
        _back_up_in(service, service.settings.backup_dir or service.settings.data_dir / "backups")
    except DamageError as error:
        failure = f"No backup was made, as {error}. The earlier ones are kept: restore the latest."
    except (OSError, InputError, sqlite3.Error, DatabaseError) as error:
        failure = f"The scheduled backup failed: {str(error).splitlines()[0]}"
    if failure:
        log.error(failure)  # the database may be too damaged to take the problem
    with service.database.write() as session:
        if failure:
            raise_problem(session, BACKUP_FAILED, "", failure, service.clock())
        else:
            resolve_problem(session, BACKUP_FAILED, "", service.clock())


def _back_up_in(service: Service, folder: Path) -> None:
    # Backups of an empty database must not replace good ones. One that cannot say is examined.
    with suppress(DatabaseError), service.database.read() as session:
        if not holds_a_farm(session):
            return
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with (folder / ".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        now, made = service.clock(), sorted(folder.glob(NAMES))
        serial = 0
        if made:
            _, serial_text, time_text = made[-1].stem.split("-")
            serial, age = int(serial_text), now - datetime.fromisoformat(time_text)
            if timedelta() <= age < timedelta(hours=service.settings.backup_hours):
                return
        made.append(folder / f"hoofwatch-{serial + 1:06}-{now:%Y%m%dT%H%M%S}Z.zip")
        make_backup(service, made[-1])
        log.info("backed up to %s", made[-1])
        for old in made[: -service.settings.backups_kept]:
            old.unlink()
