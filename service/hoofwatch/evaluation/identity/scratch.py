"""A service on an empty database that is thrown away afterwards."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from hoofwatch.settings import Settings
from hoofwatch.store.tables.base import Base
from hoofwatch.workers.service import Clock, Service, system_clock


@contextmanager
def scratch_service(clock: Clock = system_clock) -> Iterator[Service]:
    with TemporaryDirectory() as folder:
        service = Service(Settings(data_dir=Path(folder), database_url=None), clock)
        try:
            with service.database.write() as session:
                Base.metadata.create_all(session.connection())
            yield service
        finally:
            service.database.close()
