"""Answers to system problems."""

from fastapi import APIRouter

from hoofwatch.api.auth import ADMIN
from hoofwatch.api.fields import ServiceDep
from hoofwatch.health.updates import catch_up
from hoofwatch.intake import clock_repair

router = APIRouter(tags=["system"])


@router.post("/clock/confirm", status_code=204, dependencies=[ADMIN])
def confirm_clock(service: ServiceDep) -> None:
    """Says that the clock is right, as after weeks switched off. Doubted passes then count."""
    with service.database.write() as session:
        clock_repair.confirm_clock(service, session)
    catch_up(service)
