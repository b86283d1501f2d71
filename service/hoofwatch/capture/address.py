"""What a camera's `source` may be, and how it is shown without its password."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple
from urllib.parse import quote, unquote_to_bytes

from hoofwatch.errors import InputError

Kind = Literal["rtsp", "http", "usb", "folder"]

_SCHEMES: dict[str, Kind] = {"rtsp": "rtsp", "rtsps": "rtsp", "http": "http", "https": "http"}
_PLACE = re.compile(r"([\w.-]+|\[[0-9a-fA-F:.]+\])(:\d{1,5})?([/?]\S*)?", re.ASCII)
_USB = re.compile(r"/dev/(video\d+|v4l/by-(id|path)/\w[\w.:-]*)", re.ASCII)
_HIDDEN = "***"


class _Url(NamedTuple):
    scheme: str
    login: str
    place: str  # host, port, path and query


def _parse(source: str) -> _Url | None:
    """People paste passwords unescaped, so the login runs to the last @ that a host follows."""
    scheme, _, tail = source.partition("://")
    if scheme.lower() not in _SCHEMES:
        return None
    for at in reversed([-1, *(at for at, letter in enumerate(tail) if letter == "@")]):
        login, place = tail[: max(0, at)], tail[at + 1 :]
        # Some cameras take their password in the query, where an @ is followed by a bare word.
        in_query = "=" in login.partition("/")[2] and not set(place) & set(".:/")
        if _PLACE.fullmatch(place) and not in_query:
            return _Url(scheme.lower(), login, place)
    return None


def kind_of(source: str) -> Kind | None:
    if url := _parse(source):
        return _SCHEMES[url.scheme]
    if _USB.fullmatch(source):
        return "usb"
    return "folder" if source.startswith("/") else None


def check_source(source: str, folders: Sequence[Path]) -> None:
    """Refuse anything but a camera, or a folder inside one of `folders`. Never quotes `source`."""
    kind = kind_of(source) if source.isprintable() else None
    if kind is None:
        raise InputError(
            "source: must be an rtsp:// or http:// address, a USB camera such as /dev/video0, "
            "or the full path of a folder"
        )
    if kind == "folder" and not any(
        Path(source).resolve().is_relative_to(folder.resolve()) for folder in folders
    ):
        raise InputError(
            f"source: a watched folder must be inside {' or '.join(map(str, folders))}; "
            "the setting HOOFWATCH_CAMERA_FOLDERS allows others"
        )
    if f":{_HIDDEN}@" in source or source.endswith(f"={_HIDDEN}"):
        raise InputError(f"source: holds {_HIDDEN} in place of a hidden part; type it in full")


def url_to_open(source: str) -> str:
    """The address with its login escaped, whether or not the user escaped it."""
    url = _parse(source)
    assert url is not None
    login = ":".join(quote(unquote_to_bytes(part), safe="") for part in url.login.split(":", 1))
    return f"{url.scheme}://{login and login + '@'}{url.place}"


def redact(source: str) -> str:
    """Hides the password, and everything after the first `=`, where other cameras put it."""
    url = _parse(source)
    if url is None:
        return source
    user, colon, _ = url.login.partition(":")
    login = url.login and f"{colon and user}:{_HIDDEN}@"
    place, equals, _ = url.place.partition("=")
    return f"{url.scheme}://{login}{place}{equals and equals + _HIDDEN}"
