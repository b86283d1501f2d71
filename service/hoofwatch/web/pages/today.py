"""The cows to look at, and whether the herd is being watched."""

from datetime import timedelta
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from hoofwatch.api.fields import ServiceDep
from hoofwatch.health.prevalence import prevalence, scored_lame_by_state
from hoofwatch.health.queries import cases, evidence_of
from hoofwatch.programme.checks import count_follow_ups
from hoofwatch.store.cameras import all_cameras
from hoofwatch.store.cows import count_unnamed
from hoofwatch.store.passes import coverage
from hoofwatch.store.problems import open_problems
from hoofwatch.upkeep.first_steps import first_steps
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
            to_follow_up=count_follow_ups(session, now, service.settings.timezone),
            herd=prevalence(session, now),
            scored_lame=scored_lame_by_state(session, now),
            seen=coverage(session, now - timedelta(days=1), now),
            cameras=cameras,
            problems=open_problems(session),
            unnamed=count_unnamed(session),
            steps=steps,
        )
