"""Who is calling: a bearer key, or the cookie of a log-in to the dashboard."""

from typing import Annotated, Any

from fastapi import Depends, HTTPException, Request, Response
from fastapi.security import HTTPBearer
from fastapi.security.utils import get_authorization_scheme_param

from hoofwatch.api.fields import service_of
from hoofwatch.api.throttle import WINDOW_S, Throttle
from hoofwatch.store import keys
from hoofwatch.store.tables.keys import Key

COOKIE = "hoofwatch_log_in"
SAFE_METHODS = ("GET", "HEAD", "OPTIONS")

_BEARER = HTTPBearer(auto_error=False, description="An API key.")


def identify(request: Request) -> Key | None:
    """The caller's key, if any. `Gate` calls this once, before a body is read."""
    scheme, secret = get_authorization_scheme_param(request.headers.get("authorization"))
    if scheme.lower() == "bearer":
        return _try_key(request, secret)
    if token := request.cookies.get(COOKIE):
        service = service_of(request)
        with service.database.read() as session:
            return keys.find_logged_in_key(session, token, service.clock())
    return None


def caller(request: Request) -> Key | None:
    key: Key | None = request.state.key
    return key


def require(request: Request, scope: keys.Scope) -> Key:
    key = caller(request)
    if key is None:
        detail = "Send a valid key as `Authorization: Bearer KEY`."
        raise HTTPException(401, detail, {"WWW-Authenticate": "Bearer"})
    if not keys.allows(key, scope):
        raise HTTPException(403, f"This needs a key with the scope `{scope}`.")
    return key


def _needs(scope: keys.Scope) -> Any:
    async def check(request: Request, _: Annotated[object, Depends(_BEARER)]) -> Key:
        return require(request, scope)

    return Depends(check)


READ, TREAT, ADMIN = _needs("read"), _needs("treat"), _needs("admin")
Treater = Annotated[Key, TREAT]


def refuse_cross_site(request: Request) -> None:
    """Stops another site's form from acting with the log-in cookie that a browser adds to it."""
    headers = request.headers
    if request.method in SAFE_METHODS or headers.get("authorization", "").startswith("Bearer "):
        return
    if site := headers.get("sec-fetch-site"):
        own = site in ("same-origin", "none")
    else:
        own = "origin" not in headers or headers["origin"].partition("://")[2] == headers.get(
            "host"
        )
    if not own:
        raise HTTPException(403, "A request from another site's page was refused.")


def log_in(request: Request, response: Response, secret: str) -> Key | None:
    """Sets the cookie on `response` if the key is right. Raises a 429 after too many wrong ones."""
    key = _try_key(request, secret.strip())
    if key is None:
        return None
    service = service_of(request)
    with service.database.write() as session:
        token = keys.start_log_in(session, key, service.clock())
    response.set_cookie(
        COOKIE,
        token,
        max_age=int(keys.LOG_IN_LASTS.total_seconds()),
        httponly=True,
        samesite="lax",
        secure=request.url.scheme == "https",
    )
    return key


def log_out(request: Request, response: Response) -> None:
    with service_of(request).database.write() as session:
        keys.end_log_in(session, request.cookies.get(COOKIE, ""))
    response.delete_cookie(COOKIE)


def _try_key(request: Request, secret: str) -> Key | None:
    throttle: Throttle = request.app.state.throttle
    address, digest = request.client.host if request.client else "", keys.digest(secret)
    if not throttle.admits(address, digest):
        detail = "Too many wrong keys. Wait a minute and try again."
        raise HTTPException(429, detail, {"Retry-After": str(WINDOW_S)})
    with service_of(request).database.read() as session:
        key = keys.find_key(session, secret)
    throttle.note(address, digest, right=key is not None)
    return key
