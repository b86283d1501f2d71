"""The folder of clips and pictures. Rows refer to its files by name, such as `clips/ID.mp4`."""

import re
from contextlib import AbstractContextManager
from pathlib import Path

from hoofwatch.store.durable import replacing

_NAME = re.compile(r"([\w-]{1,100}/){0,3}[\w-]{1,100}\.\w{1,8}", re.ASCII)


def picture_name(pass_id: str) -> str:
    return f"pictures/{pass_id[:2]}/{pass_id}.jpg"


def clip_name(pass_id: str) -> str:
    return f"clips/{pass_id[:2]}/{pass_id}.mp4"


def media_url(name: str | None) -> str | None:
    return name and f"/v1/media/{name}"


class Media:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def path(self, name: str) -> Path:
        if not _NAME.fullmatch(name):
            raise ValueError(f"not a media name: {name!r}")
        return self.folder / name

    def find(self, name: str | None) -> Path | None:
        """The file, unless it was purged, is still being made, or the name is no media name."""
        if name is None or not _NAME.fullmatch(name):
            return None
        return self.path(name) if self.path(name).is_file() else None

    def writing(self, name: str) -> AbstractContextManager[Path]:
        """A path to write to. The file gets its name once it is whole and on the disk."""
        return replacing(self.path(name))

    def write(self, name: str, data: bytes) -> str:
        with self.writing(name) as partial:
            partial.write_bytes(data)
        return name

    def remove(self, name: str) -> None:
        self.path(name).unlink(missing_ok=True)
