"""A vet's scores, and flags from anyone who sees a cow lame."""

from datetime import date, datetime
from typing import Annotated

from fastapi import APIRouter, Form, UploadFile
from pydantic import ConfigDict, Field

from hoofwatch.api.auth import Treater
from hoofwatch.api.conflicts import changing_herd
from hoofwatch.api.cow_filter import CowFilterDep
from hoofwatch.api.fields import Body, Name, Note, PeriodDep, Reply, ServiceDep
from hoofwatch.api.paging import Page, PagingDep
from hoofwatch.api.problems import found
from hoofwatch.calibration.score_sheet import Scale, read_score_sheet
from hoofwatch.calibration.vet_scores import (
    SheetResult,
    correct_score,
    page_of_scores,
    remove_score,
    score_cow,
    score_pass,
    store_sheet,
)
from hoofwatch.dates import DateOrder
from hoofwatch.errors import InputError
from hoofwatch.health.answers import flag_cow, remove_flag
from hoofwatch.health.edits import RowEdit
from hoofwatch.health.updates import catch_up
from hoofwatch.herd.calendar import farm_day
from hoofwatch.store.cows import carrier_on, cows_with_numbers, surviving
from hoofwatch.store.rows import find
from hoofwatch.store.tables.calibrations import VetScore
from hoofwatch.store.tables.health import Flag
from hoofwatch.store.tables.passes import Pass

router = APIRouter(tags=["calibration"])


class NewVetScore(Body):
    """Of one pass, or of a cow on a day. Give one of `pass_id`, `cow_id` and `number`."""

    model_config = ConfigDict(
        json_schema_extra={"examples": [{"number": "0412", "mobility_score": 2}]}
    )

    mobility_score: int = Field(ge=0, le=3, strict=True)
    pass_id: Name | None = None
    cow_id: Name | None = None
    number: Name | None = None
    scored_on: date | None = None
    """For a cow; today, if left out."""
    scorer: Name | None = None


class ScoreChange(Body):
    mobility_score: int = Field(ge=0, le=3, strict=True)


class VetScoreReply(Reply):
    id: str
    pass_id: str | None
    cow_id: str | None
    scored_at: datetime
    """The time of the pass, or noon on the day that the cow was scored."""
    mobility_score: int
    scorer: str | None


class NewFlag(Body):
    mobility_score: int = Field(default=2, ge=2, le=3, strict=True)
    """3 if she cannot keep up with the herd."""
    note: Note | None = None


class FlagReply(Reply):
    id: str
    cow_id: str
    flagged_at: datetime
    mobility_score: int
    note: str | None
    made_by: str


@router.post("/cows/{cow_id}/flag", status_code=201, tags=["alerts"])
def add_flag(
    service: ServiceDep, key: Treater, cow_id: str, body: NewFlag | None = None
) -> FlagReply:
    """A person saw her lame. It opens a case, or brings a treated one back to the list."""
    seen = body or NewFlag()
    with changing_herd(service) as session:
        cow = found(surviving(session, cow_id), "cow")
        flag = flag_cow(service, session, cow, seen.mobility_score, seen.note, key.name)
        return FlagReply.model_validate(flag)


@router.delete("/flags/{flag_id}", status_code=204, tags=["alerts"])
def delete_flag(service: ServiceDep, key: Treater, flag_id: str) -> None:
    """For one made by mistake. Her state becomes what it would have been without it."""
    with service.database.write() as session:
        remove_flag(service, session, found(find(session, Flag, flag_id), "flag"), key.name)


@router.post("/vet-scores", status_code=201)
def add_vet_score(service: ServiceDep, key: Treater, body: NewVetScore) -> VetScoreReply:
    """A 2 or 3 opens a case. A scorer's second score of one pass, or day, replaces the first."""
    if sum(map(bool, (body.pass_id, body.cow_id, body.number))) != 1:
        raise InputError("give one of pass_id, cow_id and number")
    with service.database.write() as session:
        edit = RowEdit(service, session, key.name)
        if body.pass_id:
            pass_ = found(find(session, Pass, body.pass_id), "pass")
            score = score_pass(edit, pass_, body.mobility_score, body.scorer)
        else:
            day = body.scored_on or farm_day(service.clock(), service.settings.timezone)
            if body.number:
                cow = found(carrier_on(cows_with_numbers(session, [body.number]), day), "cow")
            else:
                cow = found(surviving(session, str(body.cow_id)), "cow")
            score = score_cow(edit, cow, day, body.mobility_score, body.scorer)
        return VetScoreReply.model_validate(score)


@router.post("/vet-scores/import")
def import_vet_scores(
    service: ServiceDep,
    key: Treater,
    file: UploadFile,
    scored_on: Annotated[date | None, Form(description="For rows that have no date.")] = None,
    scale: Annotated[Scale | None, Form(description="If the sheet does not show it.")] = None,
    date_order: Annotated[DateOrder | None, Form(description="For dates like 01/02/25.")] = None,
) -> SheetResult:
    """A CSV or xlsx sheet of cow numbers and scores. All of it is stored, or none."""
    name = file.filename or "the sheet"
    sheet = read_score_sheet(file.file.read(), name, scored_on, scale, date_order)
    with service.database.write() as session:
        result = store_sheet(RowEdit(service, session, key.name), name, sheet)
    catch_up(service)
    return result


@router.get("/vet-scores")
def list_vet_scores(
    service: ServiceDep, paging: PagingDep, period: PeriodDep, cows: CowFilterDep
) -> Page[VetScoreReply]:
    """Newest first."""
    with service.database.read() as session:
        rows, next = page_of_scores(session, paging, period, cows)
        return Page(items=[VetScoreReply.model_validate(row) for row in rows], next=next)


@router.patch("/vet-scores/{score_id}")
def change_vet_score(
    service: ServiceDep, key: Treater, score_id: str, body: ScoreChange
) -> VetScoreReply:
    """For a slip. Calibrations that were fitted to it stay as they are."""
    with service.database.write() as session:
        score = found(find(session, VetScore, score_id), "score")
        edit = RowEdit(service, session, key.name)
        return VetScoreReply.model_validate(correct_score(edit, score, body.mobility_score))


@router.delete("/vet-scores/{score_id}", status_code=204)
def delete_vet_score(service: ServiceDep, key: Treater, score_id: str) -> None:
    """Calibrations that were fitted to it stay as they are."""
    with service.database.write() as session:
        score = found(find(session, VetScore, score_id), "score")
        remove_score(RowEdit(service, session, key.name), score)
