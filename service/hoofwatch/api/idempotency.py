"""A POST that is repeated with the same `Idempotency-Key` gets the first reply and does nothing.

A request claims its key in the database once its whole body has come, which is before any route
acts on it. So an upload that hangs half-way does not stand in the way of its repeat.
"""

import asyncio
import hashlib
from contextlib import suppress
from datetime import timedelta
from typing import Any

from fastapi import FastAPI, HTTPException, Request, Response
from python_multipart.multipart import parse_options_header
from starlette.concurrency import run_in_threadpool
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from hoofwatch.api import auth
from hoofwatch.api.fields import service_of
from hoofwatch.api.problems import EXPECTED, problem, problem_for
from hoofwatch.settings import MEGABYTE
from hoofwatch.store import replies
from hoofwatch.store.database import DATABASE_AWAY
from hoofwatch.store.tables.keys import KeptReply

HEADER = "Idempotency-Key"
MAX_KEY_LENGTH = 255
READ_AHEAD = MEGABYTE  # a longer body is an upload, which its route always reads to the end
FIRST_ENDS_WITHIN = timedelta(seconds=60)
POLL_S = 0.1


class Once:
    """Carries one request to `app`, unless it is a repeat."""

    def __init__(self, app: ASGIApp, request: Request) -> None:
        given = request.headers[HEADER]
        if not 0 < len(given) <= MAX_KEY_LENGTH:
            raise HTTPException(400, f"{HEADER} must have 1 to {MAX_KEY_LENGTH} characters.")
        self._app, self._service = app, service_of(request)
        bearer = request.headers.get("authorization", "")
        self._secret = f"{auth.require(request, 'read').id} {bearer} {given}"
        self._fingerprint = _Fingerprint(request)
        self._claimed = False
        self._instead: Response | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        ahead: list[Message] = []
        sent: list[Message] = []

        async def receive_again() -> Message:
            return ahead.pop(0) if ahead else await self._receive(receive)

        async def hold(message: Message) -> None:
            sent.append(message)

        try:
            while self._fingerprint.length <= READ_AHEAD:
                ahead.append(await self._receive(receive))
                if not ahead[-1].get("more_body"):
                    break
        except EXPECTED as error:
            self._instead = self._instead or problem_for(error)
        else:
            await self._app(scope, receive_again, hold)
        if self._instead:
            await self._instead(scope, receive, send)
            return
        if self._claimed:
            body = b"".join(message.get("body", b"") for message in sent)
            await run_in_threadpool(self._settle, sent[0]["status"], body)
        for message in sent:
            await send(message)

    async def _receive(self, receive: Receive) -> Message:
        message = await receive()
        if message["type"] == "http.disconnect":
            raise HTTPException(400, "The request was cut off.")
        self._fingerprint.update(message.get("body", b""))
        if not message.get("more_body"):
            self._instead = await self._claim_or_answer(self._fingerprint.finish())
            if self._instead:
                raise HTTPException(409, "A repeat.")  # stops the route; `_instead` is sent
        return message

    async def _claim_or_answer(self, fingerprint: str) -> Response | None:
        while first := await run_in_threadpool(self._claim, fingerprint):
            if first.fingerprint != fingerprint:
                return problem(422, f"This {HEADER} was already used for a different request.")
            if first.status:
                body, headers = (
                    replies.body_of(first, self._secret),
                    {"Idempotent-Replayed": "true"},
                )
                return Response(body, first.status, headers, "application/json" if body else None)
            if abs(self._service.clock() - first.begun_at) > FIRST_ENDS_WITHIN:
                detail = "This was sent before and has not finished. Check whether it was saved."
                return problem(409, detail)
            await asyncio.sleep(POLL_S)
        self._claimed = True
        return None

    def _claim(self, fingerprint: str) -> KeptReply | None:
        try:
            with self._service.database.write() as session:
                return replies.claim(session, self._secret, fingerprint, self._service.clock())
        except DATABASE_AWAY as error:  # FastAPI would call it a 400 if it rose within a form
            self._instead = problem_for(error)
            raise

    def _settle(self, status: int, body: bytes) -> None:
        # The caller should have the reply even if it cannot be kept. A repeat then gets a 409.
        with suppress(*DATABASE_AWAY), self._service.database.write() as session:
            replies.settle(session, self._secret, status, body)


class _Fingerprint:
    """A digest of the address and the body, less a form's boundary, which differs on each try."""

    def __init__(self, request: Request) -> None:
        _, options = parse_options_header(request.headers.get("content-type"))
        self._boundary = options.get(b"boundary", b"")
        self._digest = hashlib.sha256(f"{request.url.path}?{request.url.query} ".encode())
        self._tail = b""  # may be the start of a boundary
        self.length = 0

    def update(self, chunk: bytes) -> None:
        self.length += len(chunk)
        data = (self._tail + chunk).replace(self._boundary, b"")
        safe = max(0, len(data) - len(self._boundary))
        self._digest.update(data[:safe])
        self._tail = data[safe:]

    def finish(self) -> str:
        self._digest.update(self._tail)
        return self._digest.hexdigest()


def publish_header(app: FastAPI) -> None:
    """Adds the header to each POST of the OpenAPI document."""
    generate = app.openapi
    parameter = {
        "name": HEADER,
        "in": "header",
        "description": "A repeat within a week gets the first reply, and changes nothing.",
        "schema": {"type": "string", "minLength": 1, "maxLength": MAX_KEY_LENGTH},
    }

    def openapi() -> dict[str, Any]:
        document = generate()
        for post in (path["post"] for path in document["paths"].values() if "post" in path):
            if parameter not in post.setdefault("parameters", []):
                post["parameters"].append(parameter)
        return document

    app.openapi = openapi  # type: ignore[method-assign]
