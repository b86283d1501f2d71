"""A vet scores clips, a person checks identities, and a page shows how the camera compares."""

from typing import Annotated, get_args

from fastapi import APIRouter, Query, Request, Response

from hoofwatch.api.fields import ServiceDep
from hoofwatch.calibration.blind_scoring import next_to_score
from hoofwatch.calibration.score_sheet import Scale
from hoofwatch.gait.calibration import MIN_SCORES
from hoofwatch.health.walks import latest_passes
from hoofwatch.programme.spot_checks import next_to_check
from hoofwatch.programme.trust import trust_in
from hoofwatch.store.cameras import all_cameras
from hoofwatch.store.tables.passes import Pass
from hoofwatch.web.rendering import render

router = APIRouter(prefix="/review")


@router.get("/scoring")
def scoring_page(
    request: Request,
    service: ServiceDep,
    camera: Annotated[str, Query(max_length=64)] = "",
    skipped: Annotated[int, Query(ge=0)] = 0,
) -> Response:
    """It holds neither the cow's number nor our score of her."""
    with service.database.read() as session:
        cameras = all_cameras(session)
        camera = camera or next((one.id for one in cameras), "")
        pass_, done = next_to_score(service, session, camera, skipped)
        return render(
            request,
            "scoring.html",
            pass_id=pass_ and pass_.id,
            clip=pass_ and pass_.clip,
            done=done,
            needed=MIN_SCORES,
            cameras=cameras,
            camera_id=camera,
            skipped=skipped,
            scales=get_args(Scale),
        )


@router.get("/scoring/agreement")
def agreement_page(
    request: Request, service: ServiceDep, camera: Annotated[str, Query(max_length=64)] = ""
) -> Response:
    with service.database.read() as session:
        cameras = all_cameras(session)
        camera = camera or next((one.id for one in cameras), "")
        trust = trust_in(session, camera)
        ids = [each.pass_id for each in trust.disagreements]
        walks = {row[0].id: row for row in latest_passes(session, len(ids), Pass.id.in_(ids))}
        return render(
            request, "agreement.html", trust=trust, walks=walks, cameras=cameras, camera_id=camera
        )


@router.get("/scoring/agreement/identity")
def spot_check_page(
    request: Request, service: ServiceDep, skipped: Annotated[int, Query(ge=0)] = 0
) -> Response:
    with service.database.read() as session:
        question = next_to_check(service, session, skipped)
        return render(request, "spot_check.html", question=question, skipped=skipped)
