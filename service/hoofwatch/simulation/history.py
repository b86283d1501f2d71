"""Gives a service a simulated herd with a past, for the demo and the benchmarks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from itertools import islice
from typing import Any

import numpy as np
from sqlalchemy import insert, update
from sqlalchemy.orm import Session

from hoofwatch.calibration.score_sheet import SheetScore
from hoofwatch.calibration.vet_scores import store_sheet
from hoofwatch.gait.mobility import LAME_FROM, SCORES, at_least, mobility_scores
from hoofwatch.gait.scorer import Scorer
from hoofwatch.gait.walk import GaitScore
from hoofwatch.health.announcing import announce
from hoofwatch.health.edits import RowEdit
from hoofwatch.health.refresh import refresh_cow
from hoofwatch.health.updates import catch_up
from hoofwatch.herd.calendar import farm_day
from hoofwatch.runtime.service import Service
from hoofwatch.simulation.gaits import draw_walk
from hoofwatch.simulation.herd import (
    MILKING_LASTS_S,
    MILKINGS_A_DAY,
    Herd,
    Passes,
    draw_herd,
    draw_passes,
    milking_time,
)
from hoofwatch.simulation.husbandry import give_a_past
from hoofwatch.simulation.score_errors import made_up_errors
from hoofwatch.store.cows import new_cow
from hoofwatch.store.tables.base import new_id
from hoofwatch.store.tables.gallery import Sighting
from hoofwatch.store.tables.health import Episode
from hoofwatch.store.tables.passes import Pass

GROUPS = ("High yielders", "Low yielders", "Heifers")
MODEL_VERSION = "simulated"
CASE_DAYS = 35
UNSCORED = 0.06
UNSCORED_REASONS = ("occluded", "occluded", "too_short", "running")
WALKS_FOR_TRAITS = 5  # at each mobility score
ROWS_AT_ONCE = 10_000


@dataclass(frozen=True)
class SimulatedCow:
    id: str
    number: str
    mobility: list[int]  # her true score on each day, today's last
    cases: list[tuple[datetime, datetime]]  # when she was truly lame; the end may be yet to come


def fill_history(
    service: Service,
    camera_id: str,
    cows: int = 120,
    days: int = 42,
    seed: int = 0,
    missing: float = 0.1,
    unsure: float = 0.0,
    model_version: str = MODEL_VERSION,
) -> list[SimulatedCow]:
    """Two milkings a day up to the latest, judged by the real rules. Passes have no media.

    `missing` is the share of walks that leave no pass, and `unsure` of passes that have no cow.
    """
    rng = np.random.default_rng(seed)
    herd = draw_herd(cows, days, rng, CASE_DAYS)
    passes = draw_passes(herd, made_up_errors(), rng, missing, misidentified=0)
    start = _first_milking(service, days)
    with service.database.write() as session:
        simulated = _add_cows(session, herd, start, rng)
        cow_ids = [cow.id for cow in simulated]
        husbandry = np.random.default_rng([seed, 1])
        for cow in simulated:
            give_a_past(service, session, cow.id, cow.cases, start, husbandry)
    rows = _pass_rows(service, passes, start, camera_id, cow_ids, unsure, rng)
    while batch := list(islice(rows, ROWS_AT_ONCE)):
        sightings = [
            {
                "pass_id": row["id"],
                "method": "coat" if row["cow_id"] else "unsure",
                "candidates": {},
            }
            for row in batch
        ]
        with service.database.write() as session:
            session.connection().execute(insert(Pass).values(model_version=model_version), batch)
            session.connection().execute(insert(Sighting), sightings)
    with service.database.write() as session:
        for cow_id in cow_ids:
            announce(service, session, refresh_cow(service, session, cow_id))
        theirs = update(Episode).where(Episode.cow_id.in_(cow_ids))
        session.execute(theirs.values(raised_at=Episode.detected_at))
    return simulated


def vet_visits(service: Service, cows: Sequence[SimulatedCow], days_ago: int) -> None:
    """The simulated vet takes 1 for 2, or 2 for 1, in every fifth cow."""
    day = farm_day(service.clock(), service.settings.timezone) - timedelta(days=days_ago)
    sheet = []
    for line, cow in enumerate(cows):
        truth = cow.mobility[-1 - days_ago]
        score = 3 - truth if truth in (1, 2) and line % 5 == 0 else truth
        sheet.append(SheetScore(line, cow.number, day, score, "Simulated vet"))
    with service.database.write() as session:
        store_sheet(RowEdit(service, session, "Simulation"), "a score sheet", sheet)
    catch_up(service)


def _first_milking(service: Service, days: int) -> datetime:
    ended_by = service.clock().astimezone(service.settings.timezone)
    ended_by -= timedelta(seconds=MILKING_LASTS_S)
    morning = datetime.combine(ended_by.date(), time(5), ended_by.tzinfo)
    latest = (ended_by - morning) // timedelta(days=1 / MILKINGS_A_DAY)
    return milking_time(morning, latest + 1 - days * MILKINGS_A_DAY)


def _add_cows(
    session: Session, herd: Herd, at: datetime, rng: np.random.Generator
) -> list[SimulatedCow]:
    count = len(herd.mobility)
    numbers = 100 + np.sort(rng.choice(4 * count, count, replace=False))
    by_day = herd.mobility[:, MILKINGS_A_DAY - 1 :: MILKINGS_A_DAY]
    cows = []
    for place, (number, mobility) in enumerate(zip(numbers.tolist(), by_day.tolist(), strict=True)):
        tag, group = f"999{number:012}", str(rng.choice(GROUPS))  # 999 is the code of test tags
        cow = new_cow(session, at, number=str(number), tag=tag, group=group)
        cases = [
            (milking_time(at, case.lame_from), milking_time(at, case.lame_until))
            for case in herd.cases
            if case.cow == place
        ]
        cows.append(SimulatedCow(cow.id, str(number), mobility, cases))
    return cows


def _pass_rows(
    service: Service,
    passes: Passes,
    start: datetime,
    camera_id: str,
    cow_ids: list[str],
    unsure: float,
    rng: np.random.Generator,
) -> Iterator[dict[str, Any]]:
    walks = _scored_walks(service, rng)
    scores = mobility_scores(passes.probabilities).tolist()
    lameness = at_least(passes.probabilities)[:, LAME_FROM - 1].tolist()
    for i, at in enumerate(passes.times(start)):
        unscored = rng.random() < UNSCORED
        like = walks[scores[i]][rng.integers(WALKS_FOR_TRAITS)]
        probabilities = None if unscored else passes.probabilities[i].tolist()
        yield {
            "id": new_id(),
            "camera_id": camera_id,
            "cow_id": None if rng.random() < unsure else cow_ids[passes.taken_for[i]],
            "source": "simulated",
            "observed_at": at,
            "moves_state": True,
            "start_s": 0.0,
            "end_s": 5.0,
            "direction": "right",
            "reason": UNSCORED_REASONS[i % len(UNSCORED_REASONS)] if unscored else None,
            "raw_probabilities": probabilities,
            "score_probabilities": probabilities,
            "mobility_score": None if unscored else scores[i],
            "lameness_probability": None if unscored else lameness[i],
            "traits": {} if unscored else like.traits,
            "drivers": [] if unscored else list(like.drivers),
        }


def _scored_walks(service: Service, rng: np.random.Generator) -> list[list[GaitScore]]:
    """A few at each mobility score, from which passes borrow their traits."""
    folder = service.settings.models_dir
    scorer = Scorer.load(folder)
    return [
        [scorer.score(draw_walk(folder, mobility, 5.0, rng)) for _ in range(WALKS_FOR_TRAITS)]
        for mobility in range(SCORES)
    ]
