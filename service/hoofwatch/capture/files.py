"""Finds the videos in a folder, and names the faults that any input file can have."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

from hoofwatch.errors import InputError

JPEG_START = b"\xff\xd8\xff"
MJPEG_ENDINGS = {".mjpg", ".mjpeg"}
# How a video is told from the other files in a folder. One that is named is read by its content.
VIDEO_ENDINGS = {
    *(".mp4", ".m4v", ".mov", ".3gp", ".mkv", ".webm", ".avi", ".flv", ".wmv", ".asf", ".dav"),
    *(".ts", ".mts", ".m2ts", ".mpg", ".mpeg", ".ps", ".ogv", ".mxf", ".y4m"),
    *(".264", ".h264", ".265", ".h265", ".hevc", *MJPEG_ENDINGS),
}


def videos_in(folder: Path, on_error: Callable[[OSError], None]) -> Iterator[Path]:
    """In subfolders too. Hidden files, and links to folders, are left out."""
    for parent, folders, names in os.walk(folder, onerror=on_error):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for path in (Path(parent, name) for name in sorted(names) if not name.startswith(".")):
            if path.suffix.lower() in VIDEO_ENDINGS:
                yield path


def first_bytes(path: Path, name: str | None = None) -> bytes:
    """Enough of a file to tell its format. Raises if it is missing, unreadable or empty."""
    try:
        if path.exists() and not path.is_file():
            raise InputError(f"{name or path}: is not a file")
        with path.open("rb") as file:
            start = file.read(16)
    except OSError as error:
        raise InputError(f"{name or path}: {str(error.strerror).lower()}") from None
    if not start:
        raise InputError(f"{name or path}: is empty")
    return start
