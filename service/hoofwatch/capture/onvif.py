"""Asks a camera for the addresses of its streams, by ONVIF's Media service (Profile S)."""

import asyncio
from contextlib import suppress
from typing import Any
from urllib.parse import quote, urlsplit

from pydantic import BaseModel, Field

from hoofwatch.errors import InputError

TIMEOUT_S = 20
MOST_STREAMS = 64  # a recorder has two or three for each of its cameras
_OVER_RTSP = {"Stream": "RTP-Unicast", "Transport": {"Protocol": "RTSP"}}


class Stream(BaseModel):
    name: str
    source: str = Field(description="For `POST /v1/cameras`. It holds the password that was given.")
    encoding: str | None
    width: int | None
    height: int | None
    fps: float | None


def find_streams(host: str, user: str, password: str) -> list[Stream]:
    """The largest picture first. Only `host` is connected to, whatever addresses it gives."""
    # Imported here, as they would slow every start and are seldom needed.
    from aiohttp import ClientError
    from onvif import ONVIFError
    from zeep.exceptions import Error

    try:
        streams = asyncio.run(asyncio.wait_for(_ask(*_place(host), user, password), TIMEOUT_S))
    except (OSError, ClientError):
        raise InputError(
            "host: nothing answered there. If the camera has an ONVIF port, add it after a colon"
        ) from None
    except (Error, ONVIFError, AttributeError, ValueError) as error:  # the last two: odd replies
        said = " ".join(map(str, [error, *(getattr(error, "subcodes", None) or [])])).lower()
        if "auth" in said or getattr(error, "status_code", None) == 401:
            raise InputError(
                "password: the camera refused it. Some keep a separate user for ONVIF"
            ) from None
        raise InputError(
            "host: it does not answer as an ONVIF camera. Switch ONVIF on in its own settings"
        ) from None
    if not streams:
        raise InputError("host: the camera offers no stream")
    return sorted(streams, key=lambda stream: -(stream.width or 0))


def _place(host: str) -> tuple[str, int]:
    with suppress(ValueError):
        parts = urlsplit(host if "//" in host else f"//{host}")
        if parts.hostname:
            return parts.hostname, parts.port or 80
    raise InputError("host: give the camera's name or number on the network, such as 192.168.1.64")


async def _ask(host: str, port: int, user: str, password: str) -> list[Stream]:
    from onvif import ONVIFCamera

    # A camera refuses a log-in unless it is dated by the camera's own clock, which is often wrong.
    camera = ONVIFCamera(
        host, port, user, password, no_cache=True, adjust_time=True, nat_override=True
    )
    try:
        await camera.update_xaddrs()
        media = await camera.create_media_service()
        login = f"{quote(user, safe='')}:{quote(password, safe='')}@" if password else ""
        streams = []
        for profile in (await media.GetProfiles())[:MOST_STREAMS]:
            if video := profile.VideoEncoderConfiguration:
                wanted = {"StreamSetup": _OVER_RTSP, "ProfileToken": profile.token}
                given = urlsplit((await media.GetStreamUri(wanted)).Uri)
                # Behind a router, a camera gives an address that only its own network can reach.
                place = f"[{host}]" if ":" in host else host
                place += f":{given.port}" if given.port else ""
                streams.append(_stream(profile.Name, given._replace(netloc=login + place), video))
        return streams
    finally:
        await camera.close()


def _stream(name: str | None, address: Any, video: Any) -> Stream:
    return Stream(
        name=name or "",
        source=address.geturl(),
        encoding=video.Encoding,
        width=video.Resolution and video.Resolution.Width,
        height=video.Resolution and video.Resolution.Height,
        fps=video.RateControl and video.RateControl.FrameRateLimit,
    )
