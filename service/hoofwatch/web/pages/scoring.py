"""A vet scores clips. The page holds neither the cow's number nor our score of her."""

import random
from collections import Counter
from datetime import timedelta
from typing import Annotated, get_args

from fastapi import APIRouter, Query, Request, Response
from sqlalchemy import select
from sqlalchemy.orm import Session

from hoofwatch.api.fields import ServiceDep
from hoofwatch.calibration.score_sheet import Scale
from hoofwatch.gait.calibration import MIN_SCORES
from hoofwatch.runtime.service import Service
from hoofwatch.store.cameras import all_cameras
from hoofwatch.store.passes import IS_SCORED
from hoofwatch.store.tables.calibrations import VetScore
from hoofwatch.store.tables.passes import Pass
from hoofwatch.web.rendering import render

RECENT = timedelta(days=7)
POOL = 500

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
        pass_id, done = _next_to_score(service, session, camera, skipped)
        return render(
            request,
            "scoring.html",
            pass_id=pass_id,
            clip=pass_id and session.get_one(Pass, pass_id).clip,
            done=done,
            needed=MIN_SCORES,
            cameras=cameras,
            camera_id=camera,
            skipped=skipped,
            scales=get_args(Scale),
        )


def _next_to_score(
    service: Service, session: Session, camera_id: str, skipped: int
) -> tuple[str | None, int]:
    """A pass of a cow that has not been scored this week, and how many cows have.

    Each of our scores is equally likely, so that a sound herd still shows the vet its lame cows.
    The order is shuffled, so that it gives nothing away.
    """
    since = service.clock() - RECENT
    judged = session.execute(
        select(Pass.cow_id, Pass.id, Pass.camera_id)
        .join_from(VetScore, Pass)
        .where(VetScore.scored_at >= since)
    )
    done = {cow_id or pass_id for cow_id, pass_id, seen_by in judged if seen_by == camera_id}
    recent = session.execute(
        select(Pass.cow_id, Pass.id, Pass.mobility_score, Pass.clip)
        .where(Pass.camera_id == camera_id, Pass.observed_at >= since)
        .where(IS_SCORED, Pass.clip.is_not(None))
        .order_by(Pass.observed_at.desc(), Pass.id.desc())
        .limit(POOL)
    )
    pool = [row for row in recent if (row.cow_id or row.id) not in done]
    alike = Counter(row.mobility_score for row in pool)
    rng = random.Random(len(done))
    pool.sort(key=lambda row: rng.expovariate(1 / alike[row.mobility_score]))
    start = skipped % len(pool) if pool else 0
    playable = (row.id for row in pool[start:] + pool[:start] if service.media.find(row.clip))
    return next(playable, None), len(done)
