"""Stores a person's scores. A scorer's second score of the same walk replaces the first."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, time

from sqlalchemy import select
from sqlalchemy.orm import Session

from hoofwatch.calibration.score_sheet import SheetScore, refuse
from hoofwatch.errors import InputError
from hoofwatch.herd.calendar import farm_day
from hoofwatch.runtime.service import Service
from hoofwatch.store.cows import carrier_on, cows_with_numbers
from hoofwatch.store.listing import CowFilter, Paging, Period
from hoofwatch.store.tables.calibrations import VetScore
from hoofwatch.store.tables.cows import Cow
from hoofwatch.store.tables.passes import Pass

EARLIEST_DAY = date(2000, 1, 1)


@dataclass(frozen=True)
class SheetResult:
    added: int
    changed: int
    unchanged: int


def score_pass(session: Session, pass_: Pass, mobility: int, scorer: str | None = None) -> VetScore:
    return _keep(session, mobility, pass_id=pass_.id, scored_at=pass_.observed_at, scorer=scorer)


def score_cow(
    service: Service, session: Session, cow: Cow, day: date, mobility: int, scorer: str | None
) -> VetScore:
    if fault := _fault_in(service, day):
        raise InputError(f"scored_on: {fault}")
    return _keep(session, mobility, cow_id=cow.id, scored_at=_noon(service, day), scorer=scorer)


def _keep(session: Session, mobility: int, **walk: object) -> VetScore:
    score = session.scalar(select(VetScore).filter_by(**walk)) or VetScore(**walk)
    score.mobility_score = mobility
    session.add(score)
    session.flush()
    return score


def store_sheet(
    service: Service, session: Session, name: str, sheet: Sequence[SheetScore]
) -> SheetResult:
    """All of it or, if any row is at fault, none."""
    wanted = _by_walk(service, session, name, sheet)
    times = [at for _, at, _ in wanted]
    known = select(VetScore).where(VetScore.scored_at.between(min(times), max(times)))
    stored = {(old.cow_id, old.scored_at, old.scorer): old for old in session.scalars(known)}
    added = changed = 0
    for (cow_id, at, scorer), row in wanted.items():
        score = stored.get((cow_id, at, scorer))
        if score is None:
            session.add(score := VetScore(cow_id=cow_id, scored_at=at, scorer=scorer))
            added += 1
        elif score.mobility_score != row.mobility_score:
            changed += 1
        score.mobility_score = row.mobility_score
    return SheetResult(added, changed, len(wanted) - added - changed)


def _by_walk(
    service: Service, session: Session, name: str, sheet: Sequence[SheetScore]
) -> dict[tuple[str, datetime, str | None], SheetScore]:
    numbered = defaultdict(list)
    for cow in cows_with_numbers(session, {row.number for row in sheet}):
        numbered[cow.number].append(cow)
    walks: dict[tuple[str, datetime, str | None], SheetScore] = {}
    faults = []
    for row in sheet:
        fault = _fault_in(service, row.day)
        if not (carrier := carrier_on(numbered[row.number], row.day)):
            fault = f"no cow in the herd has the number {row.number!r}"
        elif not fault:
            first = walks.setdefault((carrier.id, _noon(service, row.day), row.scorer), row)
            if first.mobility_score != row.mobility_score:
                fault = f"line {first.line} gives cow {row.number} another score on that day"
        if fault:
            faults.append(f"line {row.line}: {fault}")
    refuse(name, faults)
    return walks


def _fault_in(service: Service, day: date) -> str | None:
    if day > farm_day(service.clock(), service.settings.timezone):
        return f"{day} is in the future"
    return f"{day} is too long ago" if day < EARLIEST_DAY else None


def _noon(service: Service, day: date) -> datetime:
    return datetime.combine(day, time(12), service.settings.timezone)


def remove_score(session: Session, score: VetScore) -> None:
    session.delete(score)


def page_of_scores(
    session: Session, paging: Paging, period: Period, cows: CowFilter
) -> tuple[list[VetScore], str | None]:
    """Newest first. A cow's scores include those of her passes."""
    query = select(VetScore).where(*period.covers(VetScore.scored_at))
    if cows.given:
        (of_cow,), (of_pass,) = (cows.covers(session, c) for c in (VetScore.cow_id, Pass.cow_id))
        query = query.outerjoin(Pass, Pass.id == VetScore.pass_id).where(of_cow | of_pass)
    return paging.fetch(session, query, VetScore.scored_at, VetScore.id, descending=True)
