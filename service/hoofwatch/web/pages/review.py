"""Questions of who is who, for a person to settle."""

from fastapi import APIRouter, Request, Response

from hoofwatch.api.fields import ServiceDep
from hoofwatch.api.paging import PageNumber
from hoofwatch.cows import questions
from hoofwatch.web.rendering import render

router = APIRouter(prefix="/review")


@router.get("")
def unnamed_page(request: Request, service: ServiceDep, page: PageNumber = 1) -> Response:
    with service.database.read() as session:
        shown = questions.unnamed_cows(session, page)
        asked = [
            (cow, questions.latest_pictured(session, cow), questions.look_alikes(session, cow))
            for (cow,) in shown.rows
        ]
        return render(request, "unnamed.html", questions=asked, page=shown)


@router.get("/unsure")
def unsure_page(request: Request, service: ServiceDep, page: PageNumber = 1) -> Response:
    with service.database.read() as session:
        shown = questions.unsure_passes(session, service.clock(), page)
        asked = [
            (walk, sighting, questions.likely_matches(session, walk))
            for walk, sighting in shown.rows
        ]
        days = questions.UNSURE_FOR.days
        return render(request, "unsure.html", questions=asked, days=days, page=shown)
