"""The herd as a list, and importing one."""

from typing import Annotated

from fastapi import APIRouter, Depends, Request, Response

from hoofwatch.api.auth import TREAT
from hoofwatch.api.fields import ServiceDep
from hoofwatch.cows.search import Search, count_unseen, group_names
from hoofwatch.web.rendering import render

PAGE_SIZE = 50

router = APIRouter(prefix="/herd")


@router.get("")
def herd_page(
    request: Request, service: ServiceDep, search: Annotated[Search, Depends()]
) -> Response:
    now = service.clock()
    with service.database.read() as session:
        return render(
            request,
            "herd.html",
            search=search,
            page=search.fetch(session, now, PAGE_SIZE),
            gone=search.count_gone(session, now),
            unseen=count_unseen(session, now),
            groups=group_names(session),
        )


@router.get("/import", dependencies=[TREAT])
def import_page(request: Request) -> Response:
    return render(request, "import.html")
