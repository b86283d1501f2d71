"""The cows to look at, and whether the herd is being watched."""

from datetime import timedelta
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from sqlalchemy import select

from hoofwatch.api.fields import ServiceDep
from hoofwatch.api.routes.cameras import CameraReply
from hoofwatch.health.queries import cases, evidence_of, prevalence
from hoofwatch.store.cameras import all_cameras
from hoofwatch.store.listing import count_of
from hoofwatch.store.passes import coverage
from hoofwatch.store.problems import open_problems
from hoofwatch.store.tables.cows import Cow
from hoofwatch.web.pages.review import IS_UNNAMED
from hoofwatch.web.pages.set_up import first_steps
from hoofwatch.web.rendering import render

SHORT_LIST = 20

router = APIRouter()


@router.get("/")
def today_page(
    request: Request, service: ServiceDep, whole: Annotated[bool, Query(alias="all")] = False
) -> Response:
    now = service.clock()
    with service.database.read() as session:
        steps, cameras = first_steps(session), all_cameras(session)
        if not (steps.camera or steps.walk):
            return render(request, "welcome.html", steps=steps)
        listed = cases(session, now)
        shown = listed if whole else listed[:SHORT_LIST]
        return render(
            request,
            "today.html",
            cases=shown,
            evidence=evidence_of(session, shown),
            case_count=len(listed),
            herd=prevalence(session, now),
            seen=coverage(session, now - timedelta(days=1), now),
            cameras=[CameraReply.of(camera) for camera in cameras],
            problems=open_problems(session),
            unnamed=count_of(session, select(Cow.id).where(IS_UNNAMED)),
            steps=steps,
        )
