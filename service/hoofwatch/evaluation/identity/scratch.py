"""A service on an empty database that is thrown away afterwards."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from hoofwatch.runtime.service import Clock, Service, system_clock
from hoofwatch.settings import load_settings
from hoofwatch.store.tables.base import Base


@contextmanager
def scratch_service(clock: Clock = system_clock) -> Iterator[Service]:
    with TemporaryDirectory() as folder:
        url = f"sqlite:///{folder}/scratch.db"  # never the database that the environment names
        service = Service(load_settings(data_dir=Path(folder), database_url=url), clock)
        try:
            with service.database.write() as session:
                Base.metadata.create_all(session.connection())
            yield service
        finally:
            service.database.close()
