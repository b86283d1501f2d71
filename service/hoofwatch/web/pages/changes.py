"""The latest corrections, each of which can be undone."""

from fastapi import APIRouter, Request, Response

from hoofwatch.api.fields import ServiceDep
from hoofwatch.cows.questions import latest_corrections
from hoofwatch.web.rendering import render

SHOWN = 30

router = APIRouter()


@router.get("/review/changes")
def corrections_page(request: Request, service: ServiceDep) -> Response:
    with service.database.read() as session:
        return render(request, "corrections.html", rows=latest_corrections(session, SHOWN))
