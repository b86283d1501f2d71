"""Answers to system problems."""

from fastapi import APIRouter

from hoofwatch.api.auth import ADMIN
from hoofwatch.api.fields import ServiceDep
from hoofwatch.store.clock import accept_clock

router = APIRouter(tags=["system"])


@router.post("/clock/confirm", status_code=204, dependencies=[ADMIN])
def confirm_clock(service: ServiceDep) -> None:
    """Says that the clock is right, as it is after the service was off for weeks."""
    with service.database.write() as session:
        accept_clock(session, service.clock())
