"""Puts the routes together."""

from importlib.metadata import version

from fastapi import FastAPI

from hoofwatch.api import auth, event_shapes, idempotency, probes
from hoofwatch.api.gate import PREFIX, Gate
from hoofwatch.api.parameters import KNOWN_ONLY
from hoofwatch.api.problems import PROBLEM_REPLIES, answer_with_problems
from hoofwatch.api.routes import (
    alerts,
    calibrations,
    cameras,
    coats,
    corrections,
    cow_health,
    cows,
    events,
    exports,
    farm,
    icar,
    keys,
    media,
    passes,
    recordings,
    reports,
    sort_list,
    system,
    tags,
    treatments,
    vet_scores,
    webhooks,
)
from hoofwatch.api.throttle import Throttle
from hoofwatch.runtime.service import Service

ROUTES = (
    alerts,
    calibrations,
    cameras,
    coats,
    corrections,
    cow_health,
    cows,
    events,
    exports,
    farm,
    icar,
    keys,
    media,
    passes,
    recordings,
    reports,
    sort_list,
    system,
    tags,
    treatments,
    vet_scores,
    webhooks,
)


def create_app(service: Service) -> FastAPI:
    app = FastAPI(
        title="Hoofwatch",
        summary="Finds lame dairy cows with one camera and a small computer.",
        version=version("hoofwatch"),
        docs_url=None,
        redoc_url=None,
        responses=PROBLEM_REPLIES,
        webhooks=event_shapes.router,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.service = service
    app.state.throttle = Throttle()
    app.add_middleware(Gate)
    answer_with_problems(app)
    idempotency.publish_header(app)
    app.include_router(probes.router)
    for module in ROUTES:
        app.include_router(module.router, prefix=PREFIX, dependencies=[auth.READ, KNOWN_ONLY])
    return app
