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
_PARAMETER = re.compile(
    r"/[^@?]*\?\w+=|[/?&;_](user|login|pass|pw|key|token|auth|secret)\w*=", re.IGNORECASE
)
_HARMLESS = (
    r"(?<![a-z])(channel|chn?|subtype|stream|profile|resolution|fps|(video)?codec|transportmode)="
    r"(\d{1,4}(x\d{1,4})?|main|sub|h26[45]|unicast|profile_?\d)(?=[&;_.?]|$)"
)
# Any parameter but a harmless one may be a secret, and so may a very long step of the path.
_SECRET = re.compile(
    rf"{_HARMLESS}|(?P<lead>=|/(?=[\w:-]{{24}}))"
    rf"(?P<secret>(?<==).*?(?=[&;_]{_HARMLESS}|$)|[\w:-]+)",
    re.IGNORECASE | re.ASCII,
)


class _Url(NamedTuple):
    scheme: str
    login: str
    place: str  # host, port, path and query


def _parse(source: str) -> _Url | None:
    """People paste passwords unescaped, so the login runs to the last @ that a host follows.

    Some cameras take their password as a parameter, so an @ after one is the last resort.
    """
    scheme, _, tail = source.partition("://")
    if scheme.lower() not in _SCHEMES:
        return None
    parameters_from = found.start() if (found := _PARAMETER.search(tail)) else len(tail)
    ats = [-1, *(at for at, letter in enumerate(tail) if letter == "@")]
    for at in sorted(ats, key=lambda at: (at > parameters_from, -at)):
        login, place = tail[: max(0, at)], tail[at + 1 :]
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
    if has_hidden_part(source):
        raise InputError(f"source: holds {_HIDDEN} in place of a hidden part; type it in full")


def url_to_open(source: str) -> str:
    """The address with its login escaped, whether or not the user escaped it."""
    url = _parse(source)
    assert url is not None
    login = ":".join(quote(unquote_to_bytes(part), safe="") for part in url.login.split(":", 1))
    return f"{url.scheme}://{login and login + '@'}{url.place}"


def redact(address: str) -> str:
    """Hides the password, and whatever else in an RTSP or HTTP address may be a secret."""
    url = _parse(address)
    if url is None:
        return address
    user, colon, _ = url.login.partition(":")
    login = url.login and f"{colon and user}:{_HIDDEN}@"
    place = _SECRET.sub(lambda part: part["lead"] + _HIDDEN if part["lead"] else part[0], url.place)
    return f"{url.scheme}://{login}{place}"


def has_hidden_part(address: str) -> bool:
    return re.search(r":\*{3}@|[=/]\*{3}", address) is not None


def unredact(edited: str, stored: str) -> str:
    """Puts the secrets of `stored` back into an edit of its redacted form.

    They are not carried to another host, or whoever may edit an address could have them sent there.
    """
    new, old = _parse(edited), _parse(stored)
    if edited == redact(stored):
        return stored
    if not (new and old and _host(new) == _host(old)):
        return edited
    user, _, password = new.login.partition(":")
    login = new.login
    if password == _HIDDEN and old.login:
        login = f"{user}:{old.login.partition(':')[2]}" if user else old.login
    place = new.place
    secrets = [part["secret"] for part in _SECRET.finditer(old.place) if part["lead"]]
    if place.count(_HIDDEN) == len(secrets):
        place = re.sub(re.escape(_HIDDEN), lambda _: secrets.pop(0), place)
    return f"{new.scheme}://{login and login + '@'}{place}"


def _host(url: _Url) -> str:
    found = _PLACE.match(url.place)
    return found[1].lower() if found else ""
