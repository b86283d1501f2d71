"""One pass. An alert's `evidence_url` leads here."""

from fastapi import APIRouter, Request, Response

from hoofwatch.api.fields import ServiceDep
from hoofwatch.api.problems import found
from hoofwatch.cows.questions import likely_matches
from hoofwatch.health.walks import against_baseline
from hoofwatch.intake.cameras import camera_name
from hoofwatch.store.cows import surviving
from hoofwatch.store.passes import find_pass
from hoofwatch.web.rendering import render

router = APIRouter()


@router.get("/passes/{pass_id}")
def pass_page(request: Request, service: ServiceDep, pass_id: str) -> Response:
    with service.database.read() as session:
        pass_ = found(find_pass(session, pass_id), "pass")
        cow = surviving(session, pass_.cow_id) if pass_.cow_id else None
        return render(
            request,
            "pass.html",
            walk=pass_,
            cow=cow,
            camera_name=camera_name(session, pass_.camera_id),
            traits=against_baseline(session, pass_),
            matches=[] if cow else likely_matches(session, pass_),
        )
