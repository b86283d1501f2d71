"""What a request may hold. Each limit is checked before the request reaches a route."""

from urllib.parse import unquote

from fastapi import HTTPException, Request
from pydantic_core import from_json
from starlette.types import Message, Receive

from hoofwatch.api.auth import caller
from hoofwatch.api.fields import service_of
from hoofwatch.settings import MEGABYTE
from hoofwatch.store.keys import allows

MAX_BODY_MB = 1
MAX_FILE_MB = 50
MAX_NESTING = 16


def refuse_nul_in_address(request: Request) -> None:
    if "\0" in request.scope["path"] + unquote(request.scope["query_string"]):
        raise HTTPException(400, "The address holds a NUL character.")


def limited(request: Request) -> Receive:
    """The request's `receive`, raising once the body is too large or is JSON past the limits."""
    limit_mb = _limit_mb(request)
    too_large = HTTPException(413, f"The body is larger than {limit_mb} MB.")
    if int(request.headers.get("content-length", 0)) > limit_mb * MEGABYTE:
        raise too_large
    is_json = _media_type(request).endswith("json")
    received = 0
    kept = bytearray()

    async def receive() -> Message:
        nonlocal received
        message = await request.receive()
        chunk = message.get("body", b"")
        received += len(chunk)
        if received > limit_mb * MEGABYTE:
            raise too_large
        if is_json and message["type"] == "http.request":
            kept.extend(chunk)
            if kept and not message.get("more_body"):
                _check_json(kept)
        return message

    return receive


def _media_type(request: Request) -> str:
    return request.headers.get("content-type", "").partition(";")[0].strip().lower()


def _limit_mb(request: Request) -> int:
    key = caller(request)
    if not (key and _media_type(request) == "multipart/form-data"):
        return MAX_BODY_MB
    if request.scope["path"].endswith("/recordings") and allows(key, "treat"):
        return service_of(request).settings.max_upload_mb
    return MAX_FILE_MB


def _check_json(body: bytearray) -> None:
    try:
        _check_value(from_json(body, allow_inf_nan=False), MAX_NESTING)
    except ValueError as error:
        raise HTTPException(400, f"The body is not acceptable JSON: {error}.") from None


def _check_value(value: object, levels_left: int) -> None:
    if isinstance(value, str) and "\0" in value:
        raise ValueError("text holds a NUL character")
    if isinstance(value, dict | list):
        if levels_left == 0:
            raise ValueError(f"it nests more than {MAX_NESTING} deep")
        for part in [*value, *value.values()] if isinstance(value, dict) else value:
            _check_value(part, levels_left - 1)
