"""Times every route and page, through a real `hoofwatch serve`, on a large simulated herd."""

import itertools
import secrets
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path

from sqlalchemy import create_engine, make_url, select, text

from hoofwatch.evaluation.herd_changes import time_changes
from hoofwatch.evaluation.testbed.served import Served
from hoofwatch.evaluation.testbed.timing import Timing, seconds_of
from hoofwatch.evaluation.testbed.usage import usage_of
from hoofwatch.gait.walk import GaitScore
from hoofwatch.intake.ingest import Origin, ingest
from hoofwatch.pipeline.finished import FinishedPass, Viewpoint
from hoofwatch.runtime.service import Service
from hoofwatch.settings import load_settings
from hoofwatch.simulation.history import MODEL_VERSION, SimulatedCow, fill_history, vet_visits
from hoofwatch.store.tables.base import new_id
from hoofwatch.store.tables.calibrations import CameraView
from hoofwatch.store.tables.passes import Pass
from hoofwatch.store.tables.sources import Camera, Recording
from hoofwatch.upkeep.startup import opened, prepare

# Every GET in the API's own description is timed too, if this herd can fill in its path.
PATHS = (
    *("/", "/herd", "/herd?sort=number", "/herd?state=stale", "/herd?q=12", "/herd/trend"),
    *("/cows/{cow_id}", "/passes/{pass_id}", "/review", "/review/unsure", "/review/changes"),
    *(
        "/review/scoring",
        "/reports",
        "/reports/trim-list",
        "/set-up",
        "/set-up/cameras/{camera_id}",
    ),
    *("/v1/passes?number={number}", "/v1/passes?camera_id={camera_id}", "/v1/passes?scored=false"),
    *("/v1/passes?identified=false", "/v1/passes?until={middle}", "/v1/alerts?state=open"),
    *("/v1/alerts?number={number}", "/v1/cows?state=new_case", "/v1/prevalence?weeks=110"),
    *("/v1/cows/{cow_id}/health?days=750", "/v1/locations/a/b/animals"),
    "/v1/locations/a/b/attention-events",
    *("/herd/hoof-health", "/herd/hoof-health?days=730", "/reports/routine-checks"),
    *("/review/scoring/agreement", "/review/scoring/agreement/identity"),
)
VET_SCORED = 300
EXPORTS = "/v1/exports/"


def time_herd(cows: int, days: int, requests: int, server_url: str | None) -> Iterator[Timing]:
    """`server_url` names a PostgreSQL server on which a scratch database may be made."""
    with tempfile.TemporaryDirectory() as folder, _scratch_database(folder, server_url) as url:
        data_dir = Path(folder, "data")
        with opened(load_settings(data_dir=data_dir, database_url=url)) as service:
            camera_id, herd = _fill(service, cows, days)
            names = _names(service, camera_id, herd, days)
            yield Timing("ingest a pass", _time_ingest(service, camera_id, herd[:requests]))
            with Served(data_dir, database_url=url, roles="api", min_free_gb=0) as served:
                served.client.timeout = 3600
                yield from _time_reading(served, names, requests)
                yield from time_changes(service, served, camera_id, herd)


@contextmanager
def _scratch_database(folder: str, server_url: str | None) -> Iterator[str]:
    if server_url is None:
        yield f"sqlite:///{Path(folder, 'herd.db')}"
        return
    url, name = make_url(server_url), f"hoofwatch_bench_{secrets.token_hex(4)}"
    engine = create_engine(url.set(drivername="postgresql+psycopg"), isolation_level="AUTOCOMMIT")
    with engine.connect() as connection:
        connection.execute(text(f"CREATE DATABASE {name}"))
        try:
            yield url.set(database=name).render_as_string(hide_password=False)
        finally:
            connection.execute(text(f"DROP DATABASE {name} WITH (FORCE)"))
    engine.dispose()


def _fill(service: Service, cows: int, days: int) -> tuple[str, list[SimulatedCow]]:
    prepare(service)
    with service.database.write() as session:
        session.add(camera := Camera(name="Exit lane", source="rtsp://127.0.0.1/none"))
    herd = fill_history(service, camera.id, cows, days, missing=0, unsure=0.01)
    with service.database.write() as session:
        session.add(CameraView(camera_id=camera.id, usual={}, model_version=MODEL_VERSION))
    vet_visits(service, herd[:VET_SCORED], days_ago=min(20, days - 1))
    if service.database.url.get_backend_name() == "postgresql":
        with service.database.write() as session:
            session.execute(text("ANALYZE"))  # as autovacuum would long since have done
    return camera.id, herd


def _names(
    service: Service, camera_id: str, herd: list[SimulatedCow], days: int
) -> list[dict[str, str]]:
    """What to put in the paths. Each request asks after another cow, so no cache can flatter."""
    middle = f"{service.clock() - timedelta(days=days / 2):%Y-%m-%dT%H:%M:%SZ}"
    with service.database.read() as session:
        return [
            {
                "cow_id": cow.id,
                "number": cow.number,
                "pass_id": session.scalars(select(Pass.id).filter_by(cow_id=cow.id).limit(1)).one(),
                "camera_id": camera_id,
                "middle": middle,
            }
            for cow in reversed(herd)
        ]


def _time_ingest(service: Service, camera_id: str, cows: list[SimulatedCow]) -> list[float]:
    """Her number comes with a recording, so the coat search, timed elsewhere, is left out."""
    gait = GaitScore(probabilities=(0.6, 0.38, 0.015, 0.005))
    finished = FinishedPass(0, 0, "right", gait, (), b"", Viewpoint(0.2, 0.8, 0), MODEL_VERSION)
    seconds = []
    for cow in cows:
        with service.database.write() as session:
            session.add(clip := Recording(created_at=service.clock(), state="done"))
        origin = Origin(new_id(), "bench", service.clock(), True, camera_id, clip.id, cow.number)
        seconds.append(seconds_of(ingest, service, finished, origin))
    return seconds


def _time_reading(served: Served, names: list[dict[str, str]], requests: int) -> Iterator[Timing]:
    described = served.client.get("/openapi.json").json()["paths"]
    for path in (*(path for path in described if "get" in described[path]), *PATHS):
        try:
            urls = [
                path.format(**its) for its in itertools.islice(itertools.cycle(names), requests + 1)
            ]
        except KeyError:
            continue
        if path.startswith(EXPORTS):
            yield _time_export(served, path)
        elif (status := served.client.get(urls[0]).status_code) == 200:
            yield Timing(path, [seconds_of(_get, served, url) for url in urls[1:]])
        else:
            yield Timing(path, [], f"answered {status}")


def _time_export(served: Served, path: str) -> Timing:
    started_s, size = time.monotonic(), 0
    before_mb = most_mb = usage_of(served.pid).memory_mb
    with served.client.stream("GET", path) as reply:
        for chunk in reply.raise_for_status().iter_bytes(5_000_000):
            size += len(chunk)
            most_mb = max(most_mb, usage_of(served.pid).memory_mb)
    note = f"{size / 1e6:.1f} MB sent, memory up {most_mb - before_mb:.0f} MB"
    return Timing(path, [time.monotonic() - started_s], note)


def _get(served: Served, url: str) -> None:
    served.client.get(url).raise_for_status()
