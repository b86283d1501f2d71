"""Metrics. Those about the farm are read from the database, so they cover every host."""

import shutil
from collections.abc import Iterator, Sequence

from prometheus_client import REGISTRY, Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from prometheus_client.registry import Collector
from sqlalchemy import Select, func, select
from sqlalchemy.orm import Session

from hoofwatch.runtime.service import Service
from hoofwatch.store.cameras import all_cameras
from hoofwatch.store.tables.events import Delivery, Problem
from hoofwatch.store.tables.sources import Camera, Recording

CAMERA_COUNTS = {
    "frames": "Frames that were decoded.",
    "dropped_frames": "Frames that were shed under overload.",
    "dropped_clips": "Clips that were shed under overload.",
    "passes": "Cows that walked past.",
    "restarts": "Restarts of the camera's process after a crash or a hang.",
}


def exposition(service: Service) -> bytes:
    return generate_latest(REGISTRY) + generate_latest(_Farm(service))


class _Farm(Collector):
    def __init__(self, service: Service) -> None:
        self._service = service

    def collect(self) -> Iterator[Metric]:
        free = shutil.disk_usage(self._service.settings.data_dir).free
        yield GaugeMetricFamily("hoofwatch_disk_free_bytes", "On the data folder's disk.", free)
        with self._service.database.read() as session:
            problems = select(Problem.kind).filter_by(resolved_at=None)
            yield _count(session, "open_problems", "System alerts that are open.", problems)
            yield _count(session, "deliveries", "Webhook deliveries.", select(Delivery.state))
            yield _count(session, "recordings", "Uploaded recordings.", select(Recording.state))
            yield from _camera_metrics(all_cameras(session))


def _camera_metrics(cameras: Sequence[Camera]) -> Iterator[Metric]:
    online = GaugeMetricFamily(
        "hoofwatch_camera_online", "1 while frames arrive.", labels=["camera"]
    )
    for camera in cameras:
        online.add_metric([camera.name], camera.state == "online")
    yield online
    for name, help in CAMERA_COUNTS.items():
        counter = CounterMetricFamily(f"hoofwatch_camera_{name}", help, labels=["camera"])
        for camera in cameras:
            counter.add_metric([camera.name], camera.status.get(name, 0))
        yield counter


def _count(session: Session, name: str, help: str, query: Select[str]) -> Metric:
    """A gauge of how many rows have each value of the query's one column."""
    (column,) = query.selected_columns
    gauge = GaugeMetricFamily(f"hoofwatch_{name}", help, labels=[column.name])
    for value, count in session.execute(query.add_columns(func.count()).group_by(column)):
        gauge.add_metric([value], count)
    return gauge
