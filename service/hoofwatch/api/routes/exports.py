"""Whole tables as CSV."""

from fastapi import APIRouter

from hoofwatch.api.csv_reply import CsvReply, csv_reply
from hoofwatch.api.fields import PeriodDep, ServiceDep
from hoofwatch.health import exports

router = APIRouter(prefix="/exports", tags=["reports"], default_response_class=CsvReply)


@router.get("/herd.csv", status_code=200)
def export_herd(service: ServiceDep) -> CsvReply:
    """Every cow, past and present, with her state."""
    return csv_reply("herd", *exports.herd(service), service.settings.timezone)


@router.get("/passes.csv", status_code=200)
def export_passes(service: ServiceDep, period: PeriodDep) -> CsvReply:
    """Oldest first."""
    return csv_reply("passes", *exports.passes(service, period), service.settings.timezone)


@router.get("/treatments.csv", status_code=200)
def export_treatments(service: ServiceDep, period: PeriodDep) -> CsvReply:
    """Oldest first."""
    return csv_reply("treatments", *exports.treatments(service, period), service.settings.timezone)
