"""What every request goes through before its body is read: who, from where, and how large."""

from fastapi import Request
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from hoofwatch.api import auth, limits
from hoofwatch.api.fields import service_of
from hoofwatch.api.idempotency import HEADER, Once
from hoofwatch.api.problems import EXPECTED, problem_for
from hoofwatch.store.tables.keys import Key

PREFIX = "/v1"
PROBES = ("/healthz", "/livez")  # they answer alike whatever key is sent
DEFAULT_HEADERS = {
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}


class Gate:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                for name, value in DEFAULT_HEADERS.items():
                    MutableHeaders(scope=message).setdefault(name, value)
            await send(message)

        app = self._app
        try:
            request = Request(scope, receive)
            receive = await _admit(request)
            if _is_api(request) and request.method == "POST" and HEADER in request.headers:
                app = Once(app, request)
        except EXPECTED as error:
            app = problem_for(error)
        await app(scope, receive, send_with_headers)


async def _admit(request: Request) -> Receive:
    limits.refuse_nul_in_address(request)
    auth.refuse_cross_site(request)
    is_probe = request.scope["path"] in PROBES
    request.state.key = None if is_probe else await run_in_threadpool(_identify, request)
    if _is_api(request):
        auth.require(request, "read")
    return limits.limited(request)


def _identify(request: Request) -> Key | None:
    key = auth.identify(request)
    if key:
        service_of(request).follow_farm()
    return key


def _is_api(request: Request) -> bool:
    return str(request.scope["path"]).startswith(f"{PREFIX}/")
