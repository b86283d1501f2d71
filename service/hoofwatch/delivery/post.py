"""Posts one signed event to an HTTP receiver."""

import asyncio
import socket
import ssl
from contextlib import suppress
from datetime import datetime
from email.utils import mktime_tz, parsedate_tz
from functools import cache

import httpx

from hoofwatch.delivery.addresses import Networks, allowed_addresses
from hoofwatch.delivery.outcome import TIMED_OUT, TIMEOUT_S, Outcome
from hoofwatch.delivery.signing import body_of, signed_headers
from hoofwatch.errors import InputError
from hoofwatch.store.tables.events import Event, Webhook

CONNECT_TIMEOUT_S = 8  # leaves time for a host's second address

_tls = cache(ssl.create_default_context)


def check_url(text: str, allowed: Networks) -> None:
    """A name that does not resolve passes: the farm may be offline, and each attempt checks."""
    try:
        url = httpx.URL(text)
    except (httpx.InvalidURL, ValueError) as error:
        raise InputError(f"url: {error}") from None
    if not url.raw_host or not 0 < (url.port or 80) < 2**16:
        raise InputError("url: it needs a host, and a port below 65536")
    with suppress(OSError):
        allowed_addresses(url.raw_host.decode(), allowed)


def post(webhook: Webhook, event: Event, allowed: Networks, now: datetime) -> Outcome:
    url, body = httpx.URL(webhook.url), body_of(event)
    headers = signed_headers(webhook, event.id, body, now) | {
        "content-type": "application/json",
        "host": url.netloc.decode(),
        "user-agent": "Hoofwatch",
    }
    try:
        addresses = allowed_addresses(url.raw_host.decode(), allowed)
        # httpx limits each read; only a task's deadline stops a receiver that drips its answer.
        reply = asyncio.run(asyncio.wait_for(_post(url, addresses, headers, body), TIMEOUT_S))
    except TimeoutError:
        return TIMED_OUT
    except (InputError, OSError, httpx.HTTPError) as error:
        return Outcome(error=_in_words(error))
    if reply.is_success:
        return Outcome(reply.status_code)
    wait_s = retry_after_s(reply.headers.get("retry-after", ""), now)
    return Outcome(reply.status_code, f"the receiver answered {reply.status_code}", wait_s)


def _in_words(error: BaseException) -> str:
    """Libraries wrap the system's error several times over, so the whole chain is searched."""
    cause: BaseException | None = error
    while cause:
        match cause:
            case InputError():
                return str(cause)
            case ssl.SSLCertVerificationError():
                return f"its certificate is not trusted: {cause.verify_message}"
            case ssl.SSLError():
                return "no secure connection could be made; it may take http:// only"
            case socket.gaierror():
                return "its name could not be looked up; check the spelling and the internet"
            case ConnectionRefusedError():
                return "nothing is listening at that address"
            case httpx.RemoteProtocolError() | httpx.ReadError():
                return "it hung up without a proper answer"
        cause = cause.__cause__ or cause.__context__
    return "it could not be reached"


def retry_after_s(header: str, now: datetime) -> float | None:
    if header.isdecimal():
        return float(header)
    with suppress(ValueError, OverflowError):
        if date := parsedate_tz(header):
            return mktime_tz(date) - now.timestamp()
    return None


async def _post(
    url: httpx.URL, addresses: list[str], headers: dict[str, str], body: bytes
) -> httpx.Response:
    """The reply's body is never read, so it can be neither large nor leaked."""
    timeout = httpx.Timeout(None, connect=CONNECT_TIMEOUT_S)
    async with httpx.AsyncClient(verify=_tls(), trust_env=False, timeout=timeout) as client:

        async def post_to(address: str) -> httpx.Response:
            async with client.stream(
                "POST",
                url.copy_with(host=address),
                headers=headers,
                content=body,
                extensions={"sni_hostname": url.raw_host.decode()},
            ) as reply:
                return reply

        for address in addresses[:-1]:
            with suppress(httpx.ConnectError, httpx.ConnectTimeout):
                return await post_to(address)
        return await post_to(addresses[-1])
