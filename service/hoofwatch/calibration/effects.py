"""What a calibration, or the release of a hold, would do to the list. Nothing is stored."""

from collections import defaultdict
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sqlalchemy.orm import Session

from hoofwatch.calibration.queries import is_held
from hoofwatch.calibration.rescoring import recent_passes
from hoofwatch.gait.calibration import Calibration
from hoofwatch.health.course import replay
from hoofwatch.health.timelines import SCORED_PASS, scored_passes
from hoofwatch.herd.rules import rules_for
from hoofwatch.herd.timeline import ScoredPass, log_odds_of
from hoofwatch.runtime.service import Service
from hoofwatch.store.tables.calibrations import Hold
from hoofwatch.store.tables.passes import Pass


@dataclass(frozen=True)
class Effect:
    """Cows with an open case, by the rules run on this camera's last two weeks alone."""

    cows: int
    cases_before: int
    cases_after: int
    added: int
    cleared: int


def effect_of(
    service: Service,
    session: Session,
    camera_id: str,
    lifted: list[Hold],
    curve: Calibration | None = None,
) -> Effect:
    """Of releasing the `lifted` holds, and of putting any `curve` into force."""
    passes = recent_passes(service, session, camera_id)
    passes = passes.where(Pass.cow_id.is_not(None), Pass.moves_state)
    columns: list[Any] = [Pass.cow_id, Pass.held, Pass.raw_probabilities, *SCORED_PASS]
    rows = session.execute(passes.with_only_columns(*columns)).all()
    as_is = changed = scored_passes([row[3:] for row in rows])
    if curve and rows:
        log_odds = log_odds_of(curve.apply_all(np.array([row[2] for row in rows])))
        changed = [
            replace(scored, log_odds=its, calibration_version=None)
            for scored, its in zip(as_is, log_odds, strict=True)
        ]
    before: dict[str, list[ScoredPass]] = defaultdict(list)
    after: dict[str, list[ScoredPass]] = defaultdict(list)
    for (cow_id, held, *_), old, new in zip(rows, as_is, changed, strict=True):
        if not held:
            before[cow_id].append(old)
        if not held or is_held(lifted, new.at):
            after[cow_id].append(new)
    rules = rules_for(service.settings.alert_sensitivity)
    was, would_be = (
        {cow_id for cow_id, timeline in timelines.items() if replay(timeline, rules)[0].case}
        for timelines in (before, after)
    )
    return Effect(len(after), len(was), len(would_be), len(would_be - was), len(was - would_be))
