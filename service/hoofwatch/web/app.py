"""The API with the dashboard's pages added."""

from fastapi import Depends, FastAPI, Request, Response
from fastapi.staticfiles import StaticFiles
from starlette.types import Scope

from hoofwatch.api.app import create_app
from hoofwatch.api.gate import PREFIX
from hoofwatch.api.problems import EXPECTED, ProblemDocument, problem_for
from hoofwatch.runtime.service import Service
from hoofwatch.web.pages import (
    cameras,
    changes,
    cow,
    herd,
    hoof_health,
    log_in,
    passes,
    reports,
    review,
    scoring,
    set_up,
    today,
    trend,
)
from hoofwatch.web.rendering import make_templates, render

PARTS = (
    today,
    cow,
    passes,
    herd,
    trend,
    hoof_health,
    review,
    changes,
    scoring,
    reports,
    set_up,
    cameras,
)


class _Files(StaticFiles):
    """Static files that a browser checks on each use, so that an upgrade takes effect at once."""

    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers["Cache-Control"] = "no-cache"
        return response


def build_app(service: Service, *, simulated: bool = False) -> FastAPI:
    app = create_app(service)
    app.state.templates = make_templates(service, simulated=simulated)
    app.mount("/static", _Files(packages=[("hoofwatch.web", "static")]))
    app.mount("/swagger", _Files(packages=[("fastapi_offline", "static")]))
    app.include_router(log_in.router, include_in_schema=False)
    for part in PARTS:
        app.include_router(
            part.router, include_in_schema=False, dependencies=[Depends(log_in.ask_for_log_in)]
        )
    for kind in EXPECTED:
        app.add_exception_handler(kind, _answer)
    return app


def _answer(request: Request, error: Exception) -> Response:
    """An error as a page for a browser, or as a problem document for a program."""
    reply = problem_for(error)
    from_browser = "text/html" in request.headers.get("accept", "")
    if not from_browser or reply.status_code < 400 or request.url.path.startswith(f"{PREFIX}/"):
        return reply
    problem = ProblemDocument.model_validate_json(bytes(reply.body))
    return render(request, "problem.html", status=reply.status_code, problem=problem)
