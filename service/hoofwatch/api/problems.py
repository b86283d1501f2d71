"""Every error as a problem document (RFC 9457)."""

import errno
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any, TypeVar

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel
from starlette.exceptions import HTTPException

from hoofwatch.errors import InputError
from hoofwatch.store.database import DATABASE_AWAY

MEDIA_TYPE = "application/problem+json"
MAX_FAULTS_SHOWN = 20
EXPECTED = (HTTPException, InputError, RequestValidationError, *DATABASE_AWAY)

T = TypeVar("T")


class ProblemDocument(BaseModel):
    type: str = "about:blank"
    title: str
    status: int
    detail: str


PROBLEM_REPLIES: dict[int | str, dict[str, Any]] = {
    status: {
        "description": description,
        "content": {MEDIA_TYPE: {"schema": ProblemDocument.model_json_schema()}},
    }
    for status, description in {
        "4XX": "The request was refused; `detail` says why.",
        "5XX": "The database is away or the disk is full. Try again later.",
    }.items()
}


def found(row: T | None, what: str) -> T:
    if row is None:
        raise HTTPException(404, f"There is no such {what}.")
    return row


def problem(status: int, detail: str, headers: Mapping[str, str] | None = None) -> JSONResponse:
    document = ProblemDocument(title=HTTPStatus(status).phrase, status=status, detail=detail)
    return JSONResponse(document.model_dump(), status, headers, MEDIA_TYPE)


def problem_for(error: Exception) -> JSONResponse:
    if isinstance(error, HTTPException):
        if _is_full_disk(error.__cause__):  # FastAPI calls any failure to spool a form a 400
            return _disk_is_full()
        return problem(error.status_code, error.detail, error.headers)
    if isinstance(error, InputError):
        return problem(422, str(error))
    if isinstance(error, RequestValidationError):
        # The input is left out: it may hold a password.
        faults = error.errors()[:MAX_FAULTS_SHOWN]
        lines = (f"{'.'.join(map(str, fault['loc']))}: {_words(fault)}" for fault in faults)
        return problem(422, "; ".join(lines))
    if isinstance(error, DATABASE_AWAY):
        return problem(503, "The database is away, busy or full.", {"Retry-After": "10"})
    return problem(500, "Something went wrong; the service's log has the cause.")


def _words(fault: Mapping[str, Any]) -> str:
    if fault["type"] == "too_short":
        return f"give at least {fault['ctx']['min_length']}"
    return str(fault["msg"]).removeprefix("Value error, ")


def _is_full_disk(error: BaseException | None) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)


def _disk_is_full() -> JSONResponse:
    return problem(507, "The disk is full, so nothing was stored.")


def answer_with_problems(app: FastAPI) -> None:
    async def answer(_: Request, error: Exception) -> JSONResponse:
        return problem_for(error)

    async def answer_if_full(_: Request, error: Exception) -> JSONResponse:
        if not _is_full_disk(error):
            raise error
        return _disk_is_full()

    app.add_exception_handler(OSError, answer_if_full)
    for kind in (*EXPECTED, Exception):
        app.add_exception_handler(kind, answer)
