"""What a calibration, or the release of a hold, would do to the list. Nothing is stored."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from sqlalchemy.orm import Session

from hoofwatch.gait.calibration import Calibration
from hoofwatch.herd.course import replay
from hoofwatch.herd.rules import rules_for
from hoofwatch.herd.timeline import ScoredPass
from hoofwatch.store.calibrations import is_held
from hoofwatch.store.tables.calibrations import Hold
from hoofwatch.store.tables.passes import Pass
from hoofwatch.store.timelines import SCORED_PASS
from hoofwatch.workers.rescoring import recent_passes
from hoofwatch.workers.service import Service


@dataclass(frozen=True)
class Effect:
    """Cows with an open case, by the rules run on this camera's last two weeks alone."""

    cows: int
    cases_before: int
    cases_after: int
    added: int
    cleared: int


def effect_of_calibration(
    service: Service, session: Session, camera_id: str, curve: Calibration, lifted: list[Hold]
) -> Effect:
    def calibrated(scored: ScoredPass, raw: list[float]) -> ScoredPass:
        return replace(scored, probabilities=curve.apply(raw), calibration_version=None)

    return _effect(service, session, camera_id, lifted, calibrated)


def effect_of_release(service: Service, session: Session, hold: Hold) -> Effect:
    return _effect(service, session, hold.camera_id, [hold], lambda scored, _: scored)


def _effect(
    service: Service,
    session: Session,
    camera_id: str,
    lifted: list[Hold],
    change: Callable[[ScoredPass, list[float]], ScoredPass],
) -> Effect:
    passes = recent_passes(service, session, camera_id).where(
        Pass.cow_id.is_not(None), Pass.moves_state
    )
    columns: list[Any] = [Pass.cow_id, Pass.held, Pass.raw_probabilities, *SCORED_PASS]
    before: dict[str, list[ScoredPass]] = defaultdict(list)
    after: dict[str, list[ScoredPass]] = defaultdict(list)
    for cow_id, held, raw, *fields in session.execute(passes.with_only_columns(*columns)):
        scored = ScoredPass(*fields)
        if not held:
            before[cow_id].append(scored)
        if not held or is_held(lifted, scored.at):
            after[cow_id].append(change(scored, raw))
    rules = rules_for(service.settings.alert_sensitivity)
    was, would_be = (
        {cow_id for cow_id, timeline in timelines.items() if replay(timeline, rules)[0].spell}
        for timelines in (before, after)
    )
    return Effect(len(after), len(was), len(would_be), len(would_be - was), len(was - would_be))
