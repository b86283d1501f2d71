"""The latest corrections, each of which can be undone."""

from fastapi import APIRouter, Request, Response

from hoofwatch.api.fields import ServiceDep
from hoofwatch.api.paging import PagingDep
from hoofwatch.cows.undoing import page_of_changes
from hoofwatch.store.listing import Paging
from hoofwatch.web.rendering import render

SHOWN = 30

router = APIRouter()


@router.get("/review/changes")
def corrections_page(request: Request, service: ServiceDep, paging: PagingDep) -> Response:
    with service.database.read() as session:
        changes, older = page_of_changes(session, Paging(paging.cursor, SHOWN))
        return render(request, "corrections.html", changes=changes, older=older)
