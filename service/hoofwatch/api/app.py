"""Puts the routes together."""

import importlib
import pkgutil
from importlib.metadata import version

from fastapi import FastAPI

from hoofwatch.api import auth, event_shapes, probes, routes
from hoofwatch.api.gate import PREFIX, Gate
from hoofwatch.api.problems import PROBLEM_REPLIES, answer_with_problems
from hoofwatch.api.throttle import Throttle
from hoofwatch.workers.service import Service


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
    app.include_router(probes.router)
    for module in pkgutil.iter_modules(routes.__path__):
        router = importlib.import_module(f"{routes.__name__}.{module.name}").router
        app.include_router(router, prefix=PREFIX, dependencies=[auth.READ])
    return app
