"""Analysed videos that are kept for a while, in case the file before or after one comes late."""

import shutil
import time
from contextlib import suppress
from pathlib import Path

from hoofwatch.intake.uploads import uploads_folder
from hoofwatch.settings import GIGABYTE, Settings
from hoofwatch.store.tables.sources import Recording

KEPT_S = 24 * 3600
KEPT_BYTES = 2 * GIGABYTE  # and one file more


def kept_folder(settings: Settings) -> Path:
    return settings.data_dir / "analysed"


def file_of(settings: Settings, recording: Recording) -> Path:
    waiting = recording.state in ("queued", "running")
    return (uploads_folder(settings) if waiting else kept_folder(settings)) / recording.id


def can_be_joined(recording: Recording) -> bool:
    """A video of one named cow stands alone."""
    placed = recording.camera_id and recording.recorded_at and recording.length_s
    return bool(placed and not recording.cow_number)


def put_away(settings: Settings, recording: Recording) -> None:
    """Call it once the recording's end has been committed."""
    path = uploads_folder(settings) / recording.id
    with suppress(OSError):
        if can_be_joined(recording):
            kept_folder(settings).mkdir(exist_ok=True)
            path.replace(file_of(settings, recording)).touch()
    path.unlink(missing_ok=True)


def remove_file(settings: Settings, recording: Recording) -> None:
    for folder in (uploads_folder(settings), kept_folder(settings)):
        (folder / recording.id).unlink(missing_ok=True)


def prune(settings: Settings) -> None:
    short_of_room = shutil.disk_usage(settings.data_dir).free < settings.min_free_gb * GIGABYTE
    with suppress(FileNotFoundError):  # there are none, or another worker is pruning too
        stats, newer_bytes = {path: path.stat() for path in kept_folder(settings).iterdir()}, 0
        for path, stat in sorted(stats.items(), key=lambda pair: -pair[1].st_mtime):
            too_old = abs(time.time() - stat.st_mtime) > KEPT_S
            if too_old or newer_bytes > (0 if short_of_room else KEPT_BYTES):
                path.unlink()
            newer_bytes += stat.st_size
