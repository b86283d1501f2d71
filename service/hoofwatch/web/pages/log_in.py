"""The pages that need no log-in."""

import re
from typing import Annotated
from urllib.parse import urlencode

from fastapi import APIRouter, Form, HTTPException, Request, Response
from fastapi.responses import RedirectResponse

from hoofwatch.api import auth
from hoofwatch.web.rendering import POLICY, render

_OWN_PATH = re.compile(r"/(\w[\w./?=&%+-]*)?", re.ASCII)

router = APIRouter()


async def ask_for_log_in(request: Request) -> None:
    if auth.caller(request) is None:
        wanted = request.url.path + (f"?{request.url.query}" if request.url.query else "")
        raise HTTPException(303, "Log in.", {"Location": f"/log-in?{urlencode({'next': wanted})}"})


@router.get("/log-in")
def log_in_page(request: Request, next: str = "/") -> Response:
    return render(request, "log_in.html", next=next, refused=False)


@router.post("/log-in")
def log_in(
    request: Request, key: Annotated[str, Form()] = "", next: Annotated[str, Form()] = "/"
) -> Response:
    onward = RedirectResponse(next if _OWN_PATH.fullmatch(next) else "/", 303)
    if auth.log_in(request, onward, key):
        return onward
    return render(request, "log_in.html", status=401, next=next, refused=True)


@router.post("/log-out")
def log_out(request: Request) -> Response:
    onward = RedirectResponse("/log-in", 303)
    auth.log_out(request, onward)
    return onward


@router.get("/docs")
def api_docs_page(request: Request) -> Response:
    page = render(request, "docs.html")
    page.headers["Content-Security-Policy"] = f"{POLICY}; style-src 'self' 'unsafe-inline'"
    return page
