"""Stores a person's scores. A scorer's second score of the same walk replaces the first."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

from sqlalchemy import select
from sqlalchemy.orm import Session

from hoofwatch.calibration.score_sheet import SheetScore, refuse
from hoofwatch.errors import InputError
from hoofwatch.health.answers import fact_changed
from hoofwatch.health.edits import RowEdit
from hoofwatch.health.updates import cow_changed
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


def score_pass(edit: RowEdit, pass_: Pass, mobility: int, scorer: str | None) -> VetScore:
    walk = {"pass_id": pass_.id, "scored_at": pass_.observed_at, "scorer": scorer}
    return _keep(edit, pass_.cow_id, mobility, pass_.observed_at, walk)


def score_cow(edit: RowEdit, cow: Cow, day: date, mobility: int, scorer: str | None) -> VetScore:
    service, now = edit.service, edit.service.clock()
    if fault := _fault_in(service, day):
        raise InputError(f"scored_on: {fault}")
    noon, is_today = _noon(service, day), day == farm_day(now, service.settings.timezone)
    walk = {"cow_id": cow.id, "scored_at": noon, "scorer": scorer}
    return _keep(edit, cow.id, mobility, now if is_today else noon, walk)


def _keep(
    edit: RowEdit,
    cow_id: str | None,
    mobility: int,
    counts_at: datetime,
    walk: Mapping[str, object],
) -> VetScore:
    score = edit.session.scalar(select(VetScore).filter_by(**walk))
    if score is None:
        edit.add(score := VetScore(mobility_score=mobility, counts_at=counts_at, **walk))
    elif score.mobility_score != mobility or not score.counts_at:
        edit.change(score, mobility_score=mobility, counts_at=score.counts_at or counts_at)
    else:
        return score
    edit.record("score", cow_id, cow_id, f"mobility {mobility}")
    fact_changed(edit.service, edit.session, score)
    return score


def store_sheet(edit: RowEdit, name: str, sheet: Sequence[SheetScore]) -> SheetResult:
    """All of it or, if any row is at fault, none."""
    service, session = edit.service, edit.session
    wanted = _by_walk(service, session, name, sheet)
    times = [at for _, at, _ in wanted]
    known = select(VetScore).where(VetScore.scored_at.between(min(times), max(times)))
    stored = {(old.cow_id, old.scored_at, old.scorer): old for old in session.scalars(known)}
    added, changed = [], []
    for (cow_id, at, scorer), row in wanted.items():
        said = {"mobility_score": row.mobility_score, "counts_at": min(at, service.clock())}
        score = stored.get((cow_id, at, scorer))
        if score is None:
            added.append(VetScore(cow_id=cow_id, scored_at=at, scorer=scorer, **said))
        elif score.mobility_score != row.mobility_score:
            edit.change(score, **said)
            changed.append(score)
    edit.add(*added)
    if touched := [*added, *changed]:
        edit.record("score", None, None, f"{len(touched)} from {name}")
    for score in sorted(touched, key=lambda score: -score.mobility_score):  # the lame ones first
        cow_changed(service, session, str(score.cow_id), score.scored_at - timedelta(days=1))
    return SheetResult(len(added), len(changed), len(wanted) - len(touched))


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


def correct_score(edit: RowEdit, score: VetScore, mobility: int) -> VetScore:
    cow_id = _cow_of(edit.session, score)
    walk = {"id": score.id}
    return _keep(edit, cow_id, mobility, min(score.scored_at, edit.service.clock()), walk)


def _cow_of(session: Session, score: VetScore) -> str | None:
    return score.cow_id or session.get_one(Pass, score.pass_id).cow_id


def remove_score(edit: RowEdit, score: VetScore) -> None:
    cow_id = _cow_of(edit.session, score)
    edit.remove(score)
    edit.record("remove_score", cow_id, cow_id, f"mobility {score.mobility_score}")
    fact_changed(edit.service, edit.session, score)


def page_of_scores(
    session: Session, paging: Paging, period: Period, cows: CowFilter
) -> tuple[list[VetScore], str | None]:
    """Newest first. A cow's scores include those of her passes."""
    query = select(VetScore).where(*period.covers(VetScore.scored_at))
    if cows.given:
        (of_cow,), (of_pass,) = (cows.covers(session, c) for c in (VetScore.cow_id, Pass.cow_id))
        query = query.outerjoin(Pass, Pass.id == VetScore.pass_id).where(of_cow | of_pass)
    return paging.fetch(session, query, VetScore.scored_at, VetScore.id, descending=True)
