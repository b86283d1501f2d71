"""What monitors ask for."""

from typing import Literal

from fastapi import APIRouter, HTTPException, Response
from prometheus_client import CONTENT_TYPE_LATEST

from hoofwatch.api.auth import READ
from hoofwatch.api.fields import Reply, ServiceDep
from hoofwatch.store.keys import all_keys
from hoofwatch.upkeep.metrics import exposition

router = APIRouter(tags=["system"])


class Healthy(Reply):
    status: Literal["ok"] = "ok"


@router.get("/livez")
async def check_alive() -> Healthy:
    """200 while the process answers, even with its database away. Needs no key."""
    return Healthy()


@router.get("/healthz")
def check_ready(service: ServiceDep) -> Healthy:
    """200 when the database answers and the service is not stopping. Needs no key."""
    if service.stopping.is_set():
        raise HTTPException(503, "The service is stopping.")
    with service.database.read() as session:
        all_keys(session)
    return Healthy()


@router.get(
    "/metrics",
    dependencies=[READ],
    response_class=Response,
    responses={200: {"content": {"text/plain": {}}}},
)
def read_metrics(service: ServiceDep) -> Response:
    """Metrics in the Prometheus text format."""
    return Response(exposition(service), media_type=CONTENT_TYPE_LATEST)
