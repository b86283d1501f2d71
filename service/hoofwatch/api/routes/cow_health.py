"""One cow's health, and the herd's."""

from datetime import date, datetime, timedelta
from typing import Annotated, Any, cast

from fastapi import APIRouter, Query, Request
from fastapi.responses import RedirectResponse

from hoofwatch.api.fields import Reply, ServiceDep
from hoofwatch.api.problems import found
from hoofwatch.api.routes.alerts import EpisodeReply, episode_replies
from hoofwatch.api.routes.treatments import TreatmentReply, treatment_reply
from hoofwatch.health import queries as stored
from hoofwatch.health.course import Progress
from hoofwatch.health.opinions import PersonsScore, scores_of
from hoofwatch.health.prevalence import Tally, prevalence, weekly_prevalence
from hoofwatch.herd.calendar import farm_day, monday_of
from hoofwatch.herd.rules import State
from hoofwatch.store.cows import surviving
from hoofwatch.store.payloads import CowLabel
from hoofwatch.store.rows import find
from hoofwatch.store.tables.health import CowHealth

router = APIRouter(tags=["health"])


class Day(Reply):
    """Her scores at the end of one farm day. Days on which she had none are left out."""

    day: date
    passes: int
    mobility_score: int
    lameness_probability: float
    mobility: float
    """Her expected score, 0 to 3, smoothed over her recent passes."""
    spread: float
    """Its standard deviation."""


class Health(Reply):
    cow: CowLabel
    state: State
    mobility_score: int | None
    """As of `last_scored_at`, from her recent passes together."""
    lameness_probability: float | None
    provisional: bool
    """No vet has calibrated the camera."""
    last_scored_at: datetime | None
    since: datetime | None
    """When she entered this state."""
    progress: Progress | None
    """Against how she walked before her last trim. Null until a camera scores her a week later."""
    daily: list[Day]
    scores: list[PersonsScore]
    """Vets' scores of her, and flags, newest first."""
    episodes: list[EpisodeReply]
    treatments: list[TreatmentReply]


class Counted(Reply):
    scored: int
    lame: int
    """The cows at mobility 2 or 3. That leans towards looking at a cow, so some are sound."""
    share: float | None
    """The share of `scored` that is lame, estimated with the scorer's errors allowed for."""
    interval: tuple[float, float] | None
    """It holds the true share nine times in ten."""


class Week(Counted):
    week: date
    """Its Monday."""
    group: str | None


class HerdHealth(Counted):
    herd: int
    """Milking cows. `scored` counts those with a recent score."""
    by_score: list[int]
    weeks: list[Week]


@router.get(
    "/cows/{cow_id}/health",
    response_model=Health,
    responses={307: {"description": "She was merged into the cow at `Location`."}},
)
def get_cow_health(
    service: ServiceDep,
    request: Request,
    cow_id: str,
    days: Annotated[int, Query(ge=1, le=3660, description="How many days `daily` covers.")] = 90,
) -> Health | RedirectResponse:
    now = service.clock()
    with service.database.read() as session:
        cow = found(surviving(session, cow_id), "cow")
        if cow.id != cow_id:  # not permanent, since a merge can be undone
            path = request.url_for("get_cow_health", cow_id=cow.id).path
            return RedirectResponse(f"{path}?days={days}")
        health = find(session, CowHealth, cow_id)
        last_day = farm_day(health.last_scored_at if health else now, service.settings.timezone)
        daily = stored.days_of(session, cow_id, last_day - timedelta(days=days - 1))
        episode_ids = [episode.id for episode in stored.episodes_of(session, cow_id)]
        return Health(
            cow=CowLabel.model_validate(cow),
            state=stored.cow_state(health, now),
            mobility_score=health.mobility_score if health else None,
            lameness_probability=health.lameness_probability if health else None,
            provisional=health.provisional if health else True,
            last_scored_at=health.last_scored_at if health else None,
            since=stored.state_since(health, now) if health else None,
            progress=cast(Progress | None, health.progress) if health else None,
            scores=scores_of(session, cow_id),
            daily=[Day.model_validate(day) for day in daily],
            episodes=list(episode_replies(service, session, episode_ids).values()),
            treatments=[
                treatment_reply(trim, service.settings.timezone)
                for trim in stored.treatments_of(session, cow_id)
            ],
        )


@router.get("/prevalence")
def get_prevalence(
    service: ServiceDep, weeks: Annotated[int, Query(ge=1, le=520)] = 12
) -> HerdHealth:
    """How much of the herd is lame now, and by week and group."""
    now = service.clock()
    first_week = monday_of(farm_day(now, service.settings.timezone)) - timedelta(weeks=weeks - 1)
    with service.database.read() as session:
        herd, past = prevalence(session, now), weekly_prevalence(session, first_week)
    return HerdHealth(
        **_counts(herd),
        herd=herd.herd,
        by_score=herd.by_score,
        weeks=[Week(week=week, group=group, **_counts(its)) for (week, group), its in past.items()],
    )


def _counts(tally: Tally) -> dict[str, Any]:
    return {name: getattr(tally, name) for name in Counted.model_fields}
