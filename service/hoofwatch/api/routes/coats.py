"""Photos, galleries, and how a pass got its cow."""

from collections.abc import Mapping
from datetime import datetime
from typing import Literal

from fastapi import APIRouter, Response, UploadFile
from sqlalchemy.orm import Session

from hoofwatch.api.auth import TREAT
from hoofwatch.api.conflicts import conflicts_as_409
from hoofwatch.api.fields import Reply, ServiceDep
from hoofwatch.api.paging import Page
from hoofwatch.api.problems import found
from hoofwatch.cows.flanks import delete_flank, flank_with_id, gallery_of, sighting_of
from hoofwatch.cows.matching import Doubt, Method
from hoofwatch.store.cows import surviving

CANDIDATES_SHOWN = 5

router = APIRouter(tags=["identity"])


class FlankReply(Reply):
    id: str
    """`GET /v1/flanks/{id}` is its picture."""
    cow_id: str
    pass_id: str | None
    """Null for a photo."""
    side: Literal["left", "right"]
    taken_at: datetime


class Enrolled(FlankReply):
    resembles: str | None
    """Another cow that is known by this coat. Merge the two if they are one."""


class Candidate(Reply):
    cow_id: str
    number: str | None
    likeness: float
    """From 0 to 1: about 0.25 for unrelated coats, and 1 for the same picture."""


class Identity(Reply):
    cow_id: str | None
    doubt: Doubt | None
    """Why the coat did not say which cow she is. If `cow_id` is null too, the coat is new."""
    candidates: list[Candidate]


class PassIdentity(Identity):
    method: Method
    tag: str | None
    """The tag that was read with it."""


@router.post("/cows/{cow_id}/photos", status_code=201, dependencies=[TREAT])
def enrol_cow_photo(service: ServiceDep, cow_id: str, file: UploadFile) -> Enrolled:
    """Learns her coat from a side-on photo. An unnamed cow with that coat is merged into her."""
    from hoofwatch.cows.photos import enrol_photo

    with service.database.read() as session:
        cow_id = found(surviving(session, cow_id), "cow").id
    with conflicts_as_409():
        enrolment = enrol_photo(service, cow_id, file.file.read(), file.filename or "the photo")
    flank = FlankReply.model_validate(enrolment.flank)
    return Enrolled(**flank.model_dump(), resembles=enrolment.resembles)


@router.post("/identify")
def identify_photo(service: ServiceDep, file: UploadFile) -> Identity:
    """Looks up the largest cow in a side-on photo. Stores nothing."""
    from hoofwatch.cows.photos import look_up_photo

    result = look_up_photo(service, file.file.read(), file.filename or "the photo")
    with service.database.read() as session:
        candidates = _candidates(session, result.likeness)
    return Identity(cow_id=result.verdict.cow_id, doubt=result.verdict.doubt, candidates=candidates)


@router.get("/cows/{cow_id}/gallery")
def list_gallery(service: ServiceDep, cow_id: str) -> Page[FlankReply]:
    """The pictures that she is known by, oldest first."""
    with service.database.read() as session:
        flanks = gallery_of(session, found(surviving(session, cow_id), "cow").id)
        return Page(items=[FlankReply.model_validate(flank) for flank in flanks], next=None)


@router.get(
    "/flanks/{flank_id}", response_class=Response, responses={200: {"content": {"image/jpeg": {}}}}
)
def get_flank(service: ServiceDep, flank_id: str) -> Response:
    with service.database.read() as session:
        picture = found(flank_with_id(session, flank_id), "flank").picture
    return Response(picture, media_type="image/jpeg")


@router.delete("/flanks/{flank_id}", status_code=204, dependencies=[TREAT])
def forget_flank(service: ServiceDep, flank_id: str) -> None:
    """Takes a picture out of its gallery, such as a photo enrolled for the wrong cow."""
    with service.database.write() as session:
        delete_flank(session, found(flank_with_id(session, flank_id), "flank"))


@router.get("/passes/{pass_id}/identity")
def get_pass_identity(service: ServiceDep, pass_id: str) -> PassIdentity:
    with service.database.read() as session:
        sighting, cow_id = found(sighting_of(session, pass_id), "pass")
        candidates = _candidates(session, sighting.candidates)
        stored = {"doubt": sighting.doubt, "method": sighting.method, "tag": sighting.tag}
        return PassIdentity.model_validate({"cow_id": cow_id, "candidates": candidates, **stored})


def _candidates(session: Session, likeness: Mapping[str, float]) -> list[Candidate]:
    candidates: dict[str, Candidate] = {}
    for cow_id in sorted(likeness, key=lambda cow_id: -likeness[cow_id])[:CANDIDATES_SHOWN]:
        if (cow := surviving(session, cow_id)) and cow.id not in candidates:
            score = round(likeness[cow_id], 3)
            candidates[cow.id] = Candidate(cow_id=cow.id, number=cow.number, likeness=score)
    return list(candidates.values())
