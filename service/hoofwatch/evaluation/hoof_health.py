"""The hoof-health summary of a simulated year, beside the truth that the simulation knows."""

import tempfile
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta
from pathlib import Path
from statistics import median

import numpy as np
from sqlalchemy import select

from hoofwatch.evaluation.table import Table
from hoofwatch.gait.mobility import LAME_FROM
from hoofwatch.programme.figures import YEAR_DAYS, Share, share_of
from hoofwatch.programme.outcomes import CURED_WITHIN_S, PROMPTLY_S, RECURS_WITHIN_S
from hoofwatch.programme.summary import Programme
from hoofwatch.runtime.service import Service
from hoofwatch.settings import load_settings
from hoofwatch.simulation.history import SimulatedCow, fill_history
from hoofwatch.store.tables.health import Treatment
from hoofwatch.store.tables.sources import Camera
from hoofwatch.upkeep.startup import opened, prepare

DAYS = 365
PROMPTLY, CURED_WITHIN, RECURS_WITHIN = (
    timedelta(seconds=each) for each in (PROMPTLY_S, CURED_WITHIN_S, RECURS_WITHIN_S)
)


def hoof_health_table(cows: int, seed: int) -> Table:
    with tempfile.TemporaryDirectory() as folder:
        settings = load_settings(data_dir=Path(folder), database_url=None, timezone="UTC")
        with opened(settings) as service:
            prepare(service)
            with service.database.write() as session:
                session.add(camera := Camera(name="Exit lane", source=""))
            rows = _compare(service, fill_history(service, camera.id, cows, DAYS, seed))
    return Table(f"A simulated year of {cows} cows", ["Figure", "Summary", "Truth"], rows)


def _compare(service: Service, herd: Sequence[SimulatedCow]) -> list[list[str]]:
    now, trims = service.clock(), defaultdict(list)
    first_day = (now - timedelta(days=DAYS + 1)).date()
    with service.database.read() as session:
        ours = Programme(
            session, first_day, now.date(), now, service.settings.timezone
        ).whole_herd()
        treatments = select(Treatment).where(Treatment.purpose != "recheck")
        for trim in session.scalars(treatments.order_by(Treatment.treated_at)):
            trims[trim.cow_id].append(trim.treated_at)
    waits, prompt, cured, recurred = [], [], [], []
    cases = [(cow, *case) for cow in herd for case in cow.cases if case[0] < now]
    for cow, onset, end in cases:
        treated: datetime | None = next((at for at in trims[cow.id] if onset <= at <= end), None)
        if onset + PROMPTLY <= now:
            prompt.append(treated is not None and treated <= onset + PROMPTLY)
        if treated:
            waits.append((treated - onset) / timedelta(days=1))
            cured.append(end <= treated + CURED_WITHIN if treated + CURED_WITHIN <= now else None)
        if end + RECURS_WITHIN <= now:
            recurred.append(any(end < later <= end + RECURS_WITHIN for later, _ in cow.cases))
    start = min(onset for _, onset, _ in cases)
    new = sum(onset > start for _, onset, _ in cases)
    lame = np.mean([np.array(cow.mobility) >= LAME_FROM for cow in herd])
    return [
        ["Prevalence", f"{ours.prevalence:.1%}", f"{lame:.1%}"],
        ["Cases", str(ours.cases), str(len(cases))],
        ["Lame when first seen", str(ours.cases - ours.new_cases), str(len(cases) - new)],
        [
            "New cases for 100 cows a year",
            f"{ours.new_cases_per_100_cows:.0f}",
            f"{100 * new / len(herd) * YEAR_DAYS / DAYS:.0f}",
        ],
        ["Days to treatment", f"{ours.days_to_treatment:.1f}", f"{median(waits):.1f}"],
        ["Treated within 48 hours", _cell(ours.treated_in_48_hours), _cell(share_of(prompt))],
        ["Cure rate", _cell(ours.cure_rate), _cell(share_of(cured))],
        ["Recurrence", _cell(ours.recurrence), _cell(share_of(recurred))],
    ]


def _cell(share: Share) -> str:
    return f"{share.share:.0%} of {share.of}" if share.share is not None else "too few"
