"""One pass. An alert's `evidence_url` leads here."""

from fastapi import APIRouter, Request, Response

from hoofwatch.api.fields import ServiceDep
from hoofwatch.api.problems import found
from hoofwatch.health.queries import episodes_of
from hoofwatch.store.tables.cows import Cow
from hoofwatch.store.tables.passes import Pass
from hoofwatch.store.tables.sources import Camera
from hoofwatch.web.pages.review import likely_matches
from hoofwatch.web.rendering import render
from hoofwatch.web.walks import against_baseline

router = APIRouter()


@router.get("/passes/{pass_id}")
def pass_page(request: Request, service: ServiceDep, pass_id: str) -> Response:
    with service.database.read() as session:
        pass_ = found(session.get(Pass, pass_id), "pass")
        cow = session.get(Cow, pass_.cow_id) if pass_.cow_id else None
        return render(
            request,
            "pass.html",
            walk=pass_,
            cow=cow,
            camera=session.get(Camera, pass_.camera_id) if pass_.camera_id else None,
            traits=against_baseline(session, pass_, episodes_of(session, cow.id) if cow else []),
            matches=[] if cow else likely_matches(session, pass_),
        )
