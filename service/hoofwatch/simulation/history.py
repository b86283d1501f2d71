"""Gives a service a simulated herd with a past, for the demo and the benchmarks."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from itertools import islice
from typing import Any, get_args

import numpy as np
from sqlalchemy import insert, update
from sqlalchemy.orm import Session

from hoofwatch.gait.mobility import LAME_FROM, SCORES, at_least, mobility_scores
from hoofwatch.gait.scorer import Scorer
from hoofwatch.gait.walk import GaitScore
from hoofwatch.health.announcing import announce
from hoofwatch.health.refresh import refresh_cow
from hoofwatch.herd.treatments import Finding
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
from hoofwatch.simulation.score_errors import made_up_errors
from hoofwatch.store.cows import new_cow
from hoofwatch.store.tables.base import new_id
from hoofwatch.store.tables.gallery import Sighting
from hoofwatch.store.tables.health import Episode, Treatment
from hoofwatch.store.tables.passes import Pass

GROUPS = ("High yielders", "Low yielders", "Heifers")
MODEL_VERSION = "simulated"
CASE_DAYS = 35
TRIM_CURES_IN = timedelta(days=6)
UNSCORED = 0.06
UNSCORED_REASONS = ("occluded", "occluded", "too_short", "running")
WALKS_FOR_TRAITS = 5  # at each mobility score
ROWS_AT_ONCE = 10_000


@dataclass(frozen=True)
class SimulatedCow:
    id: str
    number: str
    mobility: list[int]  # her true score on each day, today's last


def fill_history(
    service: Service,
    camera_id: str,
    cows: int = 120,
    days: int = 42,
    seed: int = 0,
    missing: float = 0.1,
    unsure: float = 0.0,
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
        session.add_all(_trims(herd, cow_ids, start, service.clock(), rng))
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
            session.connection().execute(insert(Pass), batch)
            session.connection().execute(insert(Sighting), sightings)
    with service.database.write() as session:
        for cow_id in cow_ids:
            announce(service, session, refresh_cow(service, session, cow_id))
        theirs = update(Episode).where(Episode.cow_id.in_(cow_ids))
        session.execute(theirs.values(raised_at=Episode.detected_at))
    return simulated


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
    for number, mobility in zip(numbers.tolist(), by_day.tolist(), strict=True):
        tag, group = f"999{number:012}", str(rng.choice(GROUPS))  # 999 is the code of test tags
        cow = new_cow(session, at, number=str(number), tag=tag, group=group)
        cows.append(SimulatedCow(cow.id, str(number), mobility))
    return cows


def _trims(
    herd: Herd, cow_ids: list[str], start: datetime, now: datetime, rng: np.random.Generator
) -> Iterator[Treatment]:
    for case in herd.cases:
        at = milking_time(start, case.lame_until) - TRIM_CURES_IN + timedelta(hours=3)
        if at < now:
            yield Treatment(
                cow_id=cow_ids[case.cow],
                treated_at=at,
                foot=str(rng.choice(["LH", "RH", "LH", "RH", "LF", "RF"])),
                finding=str(rng.choice(get_args(Finding)[:4])),
            )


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
            "model_version": MODEL_VERSION,
        }


def _scored_walks(service: Service, rng: np.random.Generator) -> list[list[GaitScore]]:
    """A few at each mobility score, from which passes borrow their traits."""
    folder = service.settings.models_dir
    scorer = Scorer.load(folder)
    return [
        [scorer.score(draw_walk(folder, mobility, 5.0, rng)) for _ in range(WALKS_FOR_TRAITS)]
        for mobility in range(SCORES)
    ]
