"""A backup is one zip file: the database as SQLite, alerts' evidence, and uploads still waiting."""

import json
import re
import shutil
import zlib
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from sqlalchemy import Connection, bindparam, delete, select, update
from sqlalchemy.orm import Session

from hoofwatch.errors import InputError
from hoofwatch.intake.uploads import UNFINISHED, uploads_folder
from hoofwatch.runtime.service import Service
from hoofwatch.settings import GIGABYTE
from hoofwatch.store.database import SQLITE_FILE
from hoofwatch.store.durable import replacing, sync
from hoofwatch.store.media import clip_name, picture_name
from hoofwatch.store.schema import is_current, migrate
from hoofwatch.store.tables.clock import ClockMark
from hoofwatch.store.tables.cows import Cow
from hoofwatch.store.tables.events import Webhook
from hoofwatch.store.tables.passes import Pass
from hoofwatch.store.tables.sources import Camera, Lease, Recording
from hoofwatch.upkeep import copying
from hoofwatch.upkeep.purge import evidence_passes
from hoofwatch.upkeep.scratch import scratch_in
from hoofwatch.upkeep.startup import KEY_FILE

FORMAT = 1
MANIFEST = "backup.json"

_UNREADABLE = (BadZipFile, KeyError, ValueError, EOFError, zlib.error)
_RESTORED_FILE = re.compile(rf"(media|uploads)(/\w[\w.-]*)+|{re.escape(KEY_FILE)}", re.ASCII)


def holds_a_farm(session: Session) -> bool:
    tables = (Cow, Camera, Recording, Webhook)
    return any(session.scalar(select(table.id).limit(1)) for table in tables)


def make_backup(service: Service, path: Path) -> None:
    """Safe while the service runs. It gets its name only once it has been read back whole.

    An older release's database is saved as it is, so that release can restore it too.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    with scratch_in(path.parent) as scratch:
        database, partial = scratch / SQLITE_FILE, scratch / "backup.zip"
        with service.database.read() as session:
            current = is_current(session.connection())
            copies = 1.5 if current else 2.5  # one compressed, and one to migrate
            _check_room(service, scratch, copies * copying.size_in_bytes(session.connection()))
            copying.dump(session.connection(), database)
        copying.require_whole(database)
        migrated = database if current else shutil.copy(database, scratch / "migrated.db")
        with copying.sqlite_file(Path(migrated)) as connection:
            files = _files_to_keep(service, Session(connection))
        _check_room(service, scratch, sum(file.stat().st_size for file in [database, *files]))
        partial.touch(mode=0o600)  # it holds secrets
        with ZipFile(partial, "w", strict_timestamps=False) as archive:
            manifest = {"format": FORMAT, "release": version("hoofwatch")}
            archive.writestr(MANIFEST, json.dumps(manifest))
            archive.write(database, SQLITE_FILE, ZIP_DEFLATED, compresslevel=1)
            for file in files:
                with suppress(FileNotFoundError):  # purged or finished meanwhile
                    archive.write(file, file.relative_to(service.settings.data_dir))
        sync(partial)
        _read_back(partial)
        partial.replace(path)
        sync(path.parent)


def _read_back(path: Path) -> None:
    with suppress(*_UNREADABLE), ZipFile(path) as archive:
        if archive.testzip() is None:
            return
    raise InputError(f"{path.parents[1]}: the backup did not read back as written; check the disk")


def restore_backup(service: Service, path: Path) -> None:
    """Files go first and rows in one transaction, so a restore that is cut off can be rerun."""
    with service.database.write() as session:
        migrate(session.connection())
        _require_no_farm(session)
    try:
        with ZipFile(path) as archive, scratch_in(service.settings.data_dir) as scratch:
            _check_format(archive)
            database = Path(archive.extract(SQLITE_FILE, scratch))
            copying.require_whole(database)
            with copying.sqlite_file(database) as connection:
                _extract_files(archive, service.settings.data_dir)
                _forget_missing_media(service, connection)
            _load(service, database)
    except _UNREADABLE as error:
        raise InputError(f"{path}: not a whole Hoofwatch backup ({error})") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _forget_missing_media(service: Service, connection: Connection) -> None:
    """A backup holds only the alerts' clips and pictures, so most passes come back without."""
    for column in (Pass.clip, Pass.picture):
        linked = connection.execute(select(Pass.id, column).where(column.is_not(None)))
        if missing := [{"pass": id} for id, name in linked if not service.media.find(name)]:
            unlink = update(Pass).where(Pass.id == bindparam("pass")).values({column: None})
            connection.execute(unlink, missing)


def _files_to_keep(service: Service, session: Session) -> list[Path]:
    evidence = sorted(filter(None, evidence_passes(session)))
    media = [service.media.path(name(id)) for id in evidence for name in (picture_name, clip_name)]
    waiting = session.scalars(select(Recording.id).where(UNFINISHED))
    uploads = [uploads_folder(service.settings) / id for id in waiting]
    files = [service.settings.data_dir / KEY_FILE, *media, *uploads]
    return [file for file in files if file.is_file()]


def _check_room(service: Service, scratch: Path, size_bytes: float) -> None:
    """A backup must not be what fills the disk."""
    needed = size_bytes + 0.5 * service.settings.min_free_gb * GIGABYTE
    if shutil.disk_usage(scratch).free < needed:
        raise InputError(f"{scratch.parent}: a backup needs {needed / GIGABYTE:.2f} GB free")


def _require_no_farm(session: Session) -> None:
    if holds_a_farm(session):
        raise InputError("this database already holds a farm; restore into an empty one")


def _check_format(archive: ZipFile) -> None:
    manifest = json.loads(archive.read(MANIFEST))
    if manifest["format"] != FORMAT:
        raise InputError(f"made by Hoofwatch {manifest['release']}; upgrade to restore it")


def _extract_files(archive: ZipFile, data_dir: Path) -> None:
    for name in filter(_RESTORED_FILE.fullmatch, archive.namelist()):
        with replacing(data_dir / name) as partial, archive.open(name) as source:
            partial.touch(mode=0o600)
            with partial.open("wb") as target:
                shutil.copyfileobj(source, target)


def _load(service: Service, database: Path) -> None:
    with service.database.write() as session:
        _require_no_farm(session)
        copying.load(database, session.connection())
        session.execute(delete(Lease))
        # The time since the backup is no fault of the clock's, and no reason to purge.
        session.merge(
            ClockMark(id=1, last_good=service.clock(), last_jump=service.clock(), doubted_s=0)
        )
