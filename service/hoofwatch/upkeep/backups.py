"""A backup is one zip file: the database as SQLite, alerts' evidence, and uploads still waiting."""

import json
import re
import shutil
import tempfile
import zlib
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from hoofwatch.errors import InputError
from hoofwatch.intake.uploads import UNFINISHED, uploads_folder
from hoofwatch.runtime.service import Service
from hoofwatch.settings import GIGABYTE
from hoofwatch.store.database import SQLITE_FILE
from hoofwatch.store.durable import PARTIAL_SUFFIX, replacing
from hoofwatch.store.media import clip_name, picture_name
from hoofwatch.store.schema import migrate, require_current
from hoofwatch.store.tables.clock import ClockMark
from hoofwatch.store.tables.cows import Cow
from hoofwatch.store.tables.events import Webhook
from hoofwatch.store.tables.sources import Camera, Lease, Recording
from hoofwatch.upkeep import copying
from hoofwatch.upkeep.purge import evidence_passes
from hoofwatch.upkeep.startup import KEY_FILE

FORMAT = 1
MANIFEST = "backup.json"

_RESTORED_FILE = re.compile(rf"(media|uploads)(/\w[\w.-]*)+|{re.escape(KEY_FILE)}", re.ASCII)


def holds_a_farm(session: Session) -> bool:
    tables = (Cow, Camera, Recording, Webhook)
    return any(session.scalar(select(table.id).limit(1)) for table in tables)


def make_backup(service: Service, path: Path) -> None:
    """Safe while the service runs. Only the file's owner can read it, as it holds secrets."""
    with replacing(path) as partial, _scratch(path.parent) as scratch:
        database = Path(scratch, SQLITE_FILE)
        with service.database.read() as session:
            require_current(session.connection())
            files = _files_to_keep(service, session)
            _check_room(service, path, files, copying.size_in_bytes(session.connection()))
            copying.dump(session.connection(), database)
        partial.touch(mode=0o600)
        with ZipFile(partial, "w", strict_timestamps=False) as archive:
            manifest = {"format": FORMAT, "release": version("hoofwatch")}
            archive.writestr(MANIFEST, json.dumps(manifest))
            archive.write(database, SQLITE_FILE, ZIP_DEFLATED, compresslevel=1)
            for file in files:
                with suppress(FileNotFoundError):  # purged or finished meanwhile
                    archive.write(file, file.relative_to(service.settings.data_dir))


def restore_backup(service: Service, path: Path) -> None:
    """Files go first and rows in one transaction, so a restore that is cut off can be rerun."""
    with service.database.write() as session:
        migrate(session.connection())
        _require_no_farm(session)
    try:
        with ZipFile(path) as archive, _scratch(service.settings.data_dir) as scratch:
            _check_format(archive)
            database = Path(archive.extract(SQLITE_FILE, scratch))
            with copying.sqlite_file(database):
                _extract_files(archive, service.settings.data_dir)
            _load(service, database)
    except (BadZipFile, KeyError, ValueError, EOFError, zlib.error) as error:
        raise InputError(f"{path}: not a whole Hoofwatch backup ({error})") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _scratch(folder: Path) -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(PARTIAL_SUFFIX, ".hoofwatch-", folder)


def _files_to_keep(service: Service, session: Session) -> list[Path]:
    evidence = sorted(filter(None, evidence_passes(session)))
    media = [service.media.path(name(id)) for id in evidence for name in (picture_name, clip_name)]
    waiting = session.scalars(select(Recording.id).where(UNFINISHED))
    uploads = [uploads_folder(service.settings) / id for id in waiting]
    files = [service.settings.data_dir / KEY_FILE, *media, *uploads]
    return [file for file in files if file.is_file()]


def _check_room(service: Service, path: Path, files: list[Path], database_bytes: int) -> None:
    """A backup must not be what fills the disk."""
    needed = 1.5 * database_bytes + sum(file.stat().st_size for file in files)
    needed += 0.5 * service.settings.min_free_gb * GIGABYTE
    if shutil.disk_usage(path.parent).free < needed:
        raise InputError(f"{path.parent}: a backup needs {needed / GIGABYTE:.2f} GB free")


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
