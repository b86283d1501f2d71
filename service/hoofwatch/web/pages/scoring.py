"""A vet scores clips. The page holds neither the cow's number nor our score of her."""

from typing import Annotated, get_args

from fastapi import APIRouter, Query, Request, Response

from hoofwatch.api.fields import ServiceDep
from hoofwatch.calibration.blind_scoring import next_to_score
from hoofwatch.calibration.score_sheet import Scale
from hoofwatch.gait.calibration import MIN_SCORES
from hoofwatch.store.cameras import all_cameras
from hoofwatch.web.rendering import render

router = APIRouter(prefix="/review")


@router.get("/scoring")
def scoring_page(
    request: Request,
    service: ServiceDep,
    camera: Annotated[str, Query(max_length=64)] = "",
    skipped: Annotated[int, Query(ge=0)] = 0,
) -> Response:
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
