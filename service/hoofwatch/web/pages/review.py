"""Questions of who is who, for a person to settle."""

from dataclasses import dataclass
from datetime import timedelta

from fastapi import APIRouter, Request, Response
from sqlalchemy import select
from sqlalchemy.orm import Session, aliased

from hoofwatch.api.fields import ServiceDep
from hoofwatch.api.paging import PageNumber
from hoofwatch.store.cows import IS_PRESENT, cow_with_tag, surviving
from hoofwatch.store.listing import page_of
from hoofwatch.store.tables.audit import Correction
from hoofwatch.store.tables.cows import Cow
from hoofwatch.store.tables.gallery import Flank, Sighting
from hoofwatch.store.tables.passes import Pass
from hoofwatch.web.rendering import render
from hoofwatch.web.walks import latest_pass

IS_UNNAMED = IS_PRESENT & Cow.number.is_(None)
QUESTIONS_SHOWN = 6
CORRECTIONS_SHOWN = 30
UNSURE_FOR = timedelta(days=3)

router = APIRouter(prefix="/review")


@dataclass(frozen=True)
class Match:
    cow: Cow
    picture: str | None  # a name in the media folder
    flank_id: str | None  # to show when she has no picture


@dataclass(frozen=True)
class Question:
    walk: Pass | None
    matches: list[Match]
    cow: Cow | None = None
    sighting: Sighting | None = None


@router.get("")
def unnamed_page(request: Request, service: ServiceDep, page: PageNumber = 1) -> Response:
    query = select(Cow).where(IS_UNNAMED).order_by(Cow.created_at.desc(), Cow.id)
    with service.database.read() as session:
        shown = page_of(session, query, page, QUESTIONS_SHOWN)
        questions = [_about_cow(session, cow) for (cow,) in shown.rows]
        return render(request, "unnamed.html", questions=questions, page=shown)


@router.get("/unsure")
def unsure_page(request: Request, service: ServiceDep, page: PageNumber = 1) -> Response:
    query = (
        select(Pass, Sighting)
        .join_from(Pass, Sighting)
        .where(Pass.observed_at >= service.clock() - UNSURE_FOR, ~Pass.vouched)
        .where(Pass.cow_id.is_(None), Pass.picture.is_not(None))
        .order_by(Pass.observed_at.desc(), Pass.id.desc())
    )
    with service.database.read() as session:
        shown = page_of(session, query, page, QUESTIONS_SHOWN)
        questions = [
            Question(pass_, likely_matches(session, pass_), sighting=sighting)
            for pass_, sighting in shown.rows
        ]
        return render(request, "unsure.html", questions=questions, days=UNSURE_FOR.days, page=shown)


@router.get("/changes")
def corrections_page(request: Request, service: ServiceDep) -> Response:
    was, became = aliased(Cow), aliased(Cow)
    query = (
        select(Correction, was, became)
        .outerjoin(was, was.id == Correction.from_cow_id)
        .outerjoin(became, became.id == Correction.to_cow_id)
        .order_by(Correction.id.desc())
    )
    with service.database.read() as session:
        rows = session.execute(query.limit(CORRECTIONS_SHOWN)).all()
        return render(request, "corrections.html", rows=rows)


def likely_matches(session: Session, pass_: Pass) -> list[Match]:
    """The cows in the herd whose coats were most like this one, after any whose tag was read."""
    sighting = session.get(Sighting, pass_.id)
    if sighting is None:
        return []
    tagged = cow_with_tag(session, sighting.tag) if sighting.tag else None
    ranked = sorted(sighting.candidates, key=sighting.candidates.__getitem__, reverse=True)
    cows = dict.fromkeys([tagged, *(surviving(session, cow_id) for cow_id in ranked)])
    return [_match(session, cow, pass_.direction) for cow in cows if cow and cow.present]


def _match(session: Session, cow: Cow, direction: str) -> Match:
    """Her two sides differ, so the same side is shown if it is known."""
    seen = latest_pass(session, cow.id, Pass.picture.is_not(None), Pass.direction == direction)
    flanks = select(Flank.id).filter_by(cow_id=cow.id)
    flank_id = session.scalar(flanks.order_by(Flank.side != direction, Flank.taken_at.desc()))
    return Match(cow, seen.picture if seen else None, flank_id)


def _about_cow(session: Session, cow: Cow) -> Question:
    """Her first pass is the one that was compared with all the others and matched none."""
    hers = select(Pass).filter_by(cow_id=cow.id).order_by(Pass.observed_at, Pass.id)
    first = session.scalar(hers.limit(1))
    matches = likely_matches(session, first) if first else []
    others = [match for match in matches if match.cow is not cow]
    return Question(latest_pass(session, cow.id, Pass.picture.is_not(None)), others, cow)
