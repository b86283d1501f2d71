"""One cow."""

from datetime import timedelta
from typing import get_args

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse

from hoofwatch.api.fields import ServiceDep
from hoofwatch.api.problems import found
from hoofwatch.health.opinions import scores_of
from hoofwatch.health.queries import cow_state, days_of, episodes_of, treatments_of
from hoofwatch.health.walks import against_baseline, clips_to_compare, latest_pass, latest_passes
from hoofwatch.herd.animals import Status
from hoofwatch.herd.calendar import farm_day
from hoofwatch.programme.checks import next_recheck
from hoofwatch.store.cows import surviving
from hoofwatch.store.listing import CowFilter, Paging, Period
from hoofwatch.store.passes import IS_SCORED, page_of_passes
from hoofwatch.store.rows import find
from hoofwatch.store.tables.health import CowHealth
from hoofwatch.store.tables.passes import Pass
from hoofwatch.web.charts import mobility_chart
from hoofwatch.web.rendering import render

CHARTED = timedelta(weeks=16)
PROGRESS_SHOWN_FOR = timedelta(days=60)
PASSES_SHOWN = SCORES_SHOWN = 8
WALKS_ON_A_PAGE = 48

router = APIRouter()


@router.get("/cows/{cow_id}")
def cow_page(request: Request, service: ServiceDep, cow_id: str) -> Response:
    now, zone = service.clock(), service.settings.timezone
    today = farm_day(now, zone)
    with service.database.read() as session:
        cow = found(surviving(session, cow_id), "cow")
        if cow.id != cow_id:
            return RedirectResponse(f"/cows/{cow.id}")
        health = find(session, CowHealth, cow_id)
        episodes, treatments = episodes_of(session, cow_id), treatments_of(session, cow_id)
        days = days_of(session, cow_id, today - CHARTED)
        trims = [farm_day(treatment.treated_at, zone) for treatment in treatments]
        scores = scores_of(session, cow_id)
        scored_on = [(farm_day(each.scored_at, zone), each.mobility_score) for each in scores]
        scored = latest_pass(session, cow_id, IS_SCORED)
        sound, filmed = clips_to_compare(session, cow_id, now)
        return render(
            request,
            "cow.html",
            cow=cow,
            health=health,
            state=cow_state(health, now),
            chart=mobility_chart(days, trims, today, scored_on) if days else None,
            days=days,
            statuses=get_args(Status),
            episodes=episodes,
            treatments=treatments,
            lately_trimmed=bool(trims) and today - trims[0] <= PROGRESS_SHOWN_FOR,
            recheck_on=next_recheck(treatments[::-1], today, zone),
            scores=scores[:SCORES_SHOWN],
            passes=latest_passes(session, PASSES_SHOWN, Pass.cow_id == cow_id),
            scored=scored,
            traits=against_baseline(session, scored) if scored else [],
            filmed=filmed,
            sound=sound,
        )


@router.get("/cows/{cow_id}/walks")
def walks_page(request: Request, service: ServiceDep, cow_id: str, cursor: str = "") -> Response:
    with service.database.read() as session:
        cow = found(surviving(session, cow_id), "cow")
        paging, hers = Paging(cursor, WALKS_ON_A_PAGE), CowFilter(cow.id)
        passes, older = page_of_passes(session, paging, Period(), hers, None, None, None, None)
        return render(request, "walks.html", cow=cow, passes=passes, older=older)
