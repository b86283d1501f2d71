"""What a camera's `source` may be, and how it is shown without its password."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Literal
from urllib.parse import quote, unquote_to_bytes

from hoofwatch.errors import InputError

Kind = Literal["rtsp", "http", "usb", "folder"]

_HOST = r"(?:[\w.-]+|\[[0-9a-f:.]+\])(?::\d{1,5})?"
# Passwords hold any punctuation, so the login runs to the last @ that a host follows. The first
# branch is for cameras that take their password in the query, where it may hold an @ too.
_URL = re.compile(
    rf"(?P<scheme>rtsps?|https?)://(?:(?={_HOST}/[^@]*=)|(?P<login>.*)@|)"
    rf"(?P<host>{_HOST})(?P<rest>[/?][^\s]*)?",
    re.IGNORECASE | re.ASCII,
)
_LOGIN_THEN_QUERY = re.compile(rf"\w+://(?P<login>[^/]*)@(?P<host>{_HOST})(?P<rest>/[^@\s]*=\S*)")
_USB = re.compile(r"/dev/(video\d+|v4l/by-(id|path)/\w[\w.:-]*)", re.ASCII)
_HIDDEN = "***"


def kind_of(source: str) -> Kind | None:
    if url := _URL.fullmatch(source):
        return "rtsp" if url["scheme"].lower().startswith("rtsp") else "http"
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
            "source: a watched folder must be inside one that the setting "
            f"HOOFWATCH_CAMERA_FOLDERS names ({', '.join(map(str, folders))})"
        )
    if kind != "folder" and f":{_HIDDEN}@" in source:
        raise InputError(f"source: holds {_HIDDEN} in place of the password; type it in full")


def url_to_open(source: str) -> str:
    """The address with its login escaped, whether or not the user escaped it."""
    scheme, login, host, rest = _parts(source)
    escaped = ":".join(quote(unquote_to_bytes(part), safe="") for part in login.split(":", 1))
    return f"{scheme}://{escaped}{'@' if login else ''}{host}{rest}"


def redact(source: str) -> str:
    """Hides the password, and everything after the first `=`, where other cameras put it."""
    if not _URL.fullmatch(source):
        return source
    scheme, login, host, rest = _parts(source)
    user = f"{login.partition(':')[0] if ':' in login else ''}:{_HIDDEN}@" if login else ""
    path, equals, _ = rest.partition("=")
    return f"{scheme}://{user}{host}{path}{equals and equals + _HIDDEN}"


def _parts(source: str) -> tuple[str, str, str, str]:
    url = _LOGIN_THEN_QUERY.fullmatch(source) or _URL.fullmatch(source)
    assert url is not None
    return source.partition(":")[0].lower(), url["login"] or "", url["host"], url["rest"] or ""
