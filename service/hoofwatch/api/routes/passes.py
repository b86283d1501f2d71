"""Each walk past a camera."""

from datetime import datetime
from typing import Annotated, Literal

from fastapi import APIRouter, Query

from hoofwatch.api.cow_filter import CowFilterDep
from hoofwatch.api.fields import Name, PeriodDep, Reply, ServiceDep
from hoofwatch.api.paging import Page, PagingDep
from hoofwatch.api.problems import found
from hoofwatch.store.passes import describe_pass, find_pass, page_of_passes

router = APIRouter(tags=["passes"])


class PassReply(Reply):
    id: str
    cow_id: str | None
    camera_id: str | None
    recording_id: str | None
    source: str
    observed_at: datetime
    start_s: float
    end_s: float
    direction: Literal["left", "right"]
    scored: bool
    reason: str | None
    """Why it was not scored."""
    score_probabilities: list[float] | None
    """The probabilities of mobility scores 0 to 3, after the camera's calibration."""
    mobility_score: int | None
    lameness_probability: float | None
    provisional: bool
    """True until a vet's scores have calibrated the camera."""
    traits: dict[str, float | None]
    drivers: list[str]
    """The traits that raised the score most, strongest first."""
    basis: Literal["strides", "steps", "posture"] | None
    """What the score rests on: whole strides, a few steps, or her back and head alone."""
    evidence_weight: float | None
    """From 0 to 1: the share of a whole, clear walk's evidence that this pass gave."""
    moves_state: bool
    """True if the pass has a known camera and time, and so can change the cow's health state."""
    held: bool
    """True while the camera is on hold. A held pass does not change the cow's health state."""
    model_version: str
    calibration_version: int | None
    geometry_version: int | None
    """Of the camera's learned geometry that straightened this pass."""
    picture_url: str | None
    clip_url: str | None


@router.get("/passes")
def list_passes(
    service: ServiceDep,
    paging: PagingDep,
    period: PeriodDep,
    cows: CowFilterDep,
    camera_id: Name | None = None,
    recording_id: Name | None = None,
    scored: bool | None = None,
    identified: Annotated[bool | None, Query(description="Whether it has a cow.")] = None,
) -> Page[PassReply]:
    """Newest first."""
    with service.database.read() as session:
        rows, next = page_of_passes(
            session, paging, period, cows, camera_id, recording_id, scored, identified
        )
        return Page(items=[PassReply(**describe_pass(row)) for row in rows], next=next)


@router.get("/passes/{pass_id}")
def get_pass(service: ServiceDep, pass_id: str) -> PassReply:
    with service.database.read() as session:
        return PassReply(**describe_pass(found(find_pass(session, pass_id), "pass")))
