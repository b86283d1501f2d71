"""Stocks an empty service as the demo's farm."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import partial

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from hoofwatch.cows.photos import enrol_flank
from hoofwatch.gait.mobility import LAME_FROM
from hoofwatch.health.queries import cases, evidence_of
from hoofwatch.health.updates import cow_changed
from hoofwatch.herd.calendar import farm_day
from hoofwatch.herd.milkings import MILKING
from hoofwatch.herd.rules import SEVERE
from hoofwatch.pipeline.models import Manifest
from hoofwatch.programme.goals import change_goals
from hoofwatch.programme.reports import draw_up_report
from hoofwatch.resources import SHIPPED_MODELS
from hoofwatch.runtime.service import Service
from hoofwatch.simulation.demo.album import Album, clip_of, picture_of
from hoofwatch.simulation.demo.lane import Turn, live_lane
from hoofwatch.simulation.history import SimulatedCow, fill_history, vet_visits
from hoofwatch.store.passes import IS_SCORED
from hoofwatch.store.tables.calibrations import CameraView
from hoofwatch.store.tables.health import Episode
from hoofwatch.store.tables.passes import Pass
from hoofwatch.store.tables.sources import Camera

COWS, DAYS, SEED = 48, 210, 0
GOALS = {"case_cost": 250, "currency": "EUR", "target_percent": 15}
VET_SCORED = 30
SOURCE = "simulated lane"
WALKS_ON_TURNING_LAME = 2
SCORE_COLUMNS = (
    "raw_probabilities",
    "score_probabilities",
    "mobility_score",
    "lameness_probability",
)
# Neither is on the herd list. One becomes an unnamed cow, and the black one is too plain to tell.
STRANGERS = (Turn(1, 0), Turn(2, 0, white_share=0.001))


@dataclass(frozen=True)
class DemoFarm:
    turns_lame: str  # her number
    film_the_rest: Callable[[], None]  # slow, and can run while the service does


def stock_farm(service: Service) -> DemoFarm:
    models = service.settings.models_dir or SHIPPED_MODELS
    with service.database.write() as session:
        session.add(camera := Camera(name="Simulated lane", source=SOURCE))
    version = Manifest.load(models).version  # so that the past and the live lane can be compared
    herd = fill_history(service, camera.id, COWS, DAYS, SEED, model_version=version)
    with service.database.write() as session:
        session.add(CameraView(camera_id=camera.id, usual={}, model_version=version))
        change_goals(session, GOALS)
    vet_visits(service, herd[:VET_SCORED], days_ago=20)
    with service.database.write() as session:
        ever_lame = set(session.scalars(select(Episode.cow_id)))
        unlucky = min(herd, key=lambda cow: (cow.id in ever_lame, sum(cow.mobility)))
        _start_limping(service, session, unlucky.id)
        looks = {cow.id: _give_media(session, cow, filmed=cow.id in ever_lame) for cow in herd}
        today = cases(session, service.clock())
        evidence = evidence_of(session, today)
        listed = [
            looks[case.cow.id][evidence[case.episode.shown_by].mobility_score or 0]
            for case in today
            if case.cow and case.episode.shown_by
        ]
        _issue_reports(service, session)

    album = Album(models, service.media)
    for cow_id, turns in looks.items():
        flanks = [album.photograph(turn) for turn in turns.values()]
        enrol_flank(service, cow_id, flanks[0], "right")
    for turn in listed:
        album.film(turn)

    def film_the_rest() -> None:
        for cow_id in sorted(looks.keys() & ever_lame, key=lambda id: id not in listed_ids):
            for turn in looks[cow_id].values():
                if turn not in listed and not service.stopping.is_set():
                    album.film(turn)

    listed_ids = {case.episode.cow_id for case in today}
    service.vision.feeds[SOURCE] = partial(live_lane, models, *_running_order(herd, unlucky))
    return DemoFarm(unlucky.number, film_the_rest)


def _start_limping(service: Service, session: Session, cow_id: str) -> None:
    """It takes two milkings to raise an alert: this one, and then the live lane's."""
    hers = select(Pass).filter_by(cow_id=cow_id).order_by(Pass.observed_at.desc())
    this_milking = Pass.observed_at > service.clock() - MILKING
    for pass_ in session.scalars(hers.where(this_milking)).all():
        pass_.observed_at -= MILKING
    last = session.scalars(hers.where(IS_SCORED).limit(1)).one()
    lame = select(Pass).filter_by(mobility_score=LAME_FROM).order_by(Pass.lameness_probability)
    like = session.scalars(lame.limit(1)).one()
    for column in (*SCORE_COLUMNS, "traits", "drivers"):
        setattr(last, column, getattr(like, column))
    cow_changed(service, session, cow_id)


def _give_media(session: Session, cow: SimulatedCow, *, filmed: bool) -> dict[int, Turn]:
    """Names a picture, and perhaps a clip, for each score that she has had."""
    hers = Pass.cow_id == cow.id
    scores = set(session.scalars(select(Pass.mobility_score).where(hers)))
    turns = {score: Turn(int(cow.number), score) for score in scores if score is not None}
    for score, turn in turns.items():
        media = {"picture": picture_of(turn), "clip": clip_of(turn) if filmed else None}
        session.execute(update(Pass).where(hers, Pass.mobility_score == score).values(media))
    return turns


def _issue_reports(service: Service, session: Session) -> None:
    for weeks_ago in (5, 1):
        at = service.clock() - timedelta(weeks=weeks_ago)
        last_day = farm_day(at, service.settings.timezone) - timedelta(days=1)
        first_day = last_day - timedelta(days=27)
        session.add(draw_up_report(session, service.settings, first_day, last_day, "Demo", at))


def _running_order(
    herd: Sequence[SimulatedCow], unlucky: SimulatedCow
) -> tuple[list[Turn], list[Turn]]:
    """She comes round twice at first, in case one walk is not recognised or not scored."""
    lame = Turn(int(unlucky.number), SEVERE)
    others = [Turn(int(cow.number), cow.mobility[-1]) for cow in herd if cow is not unlucky]
    random.Random(SEED).shuffle(others)
    between = [*STRANGERS, *others][:WALKS_ON_TURNING_LAME]
    return [turn for other in between for turn in (lame, other)], [*reversed(others), lame]
