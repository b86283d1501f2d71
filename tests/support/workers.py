import pytest

from hoofwatch.jobs.running import running_jobs
from hoofwatch.pipeline.children import Child
from hoofwatch.settings import Role
from tests.support.boxes import BoxTracker, do_nothing, write_boxes


@pytest.fixture(scope="session")
def kernels_compiled():
    """The first child of a fresh checkout waits for numba, for longer than a test would."""
    with Child(do_nothing, None):
        pass


@pytest.fixture
def working(service, client, kernels_compiled):
    """A client of a service whose camera and recording workers run, on the box tracker."""
    service.vision.make_tracker = BoxTracker
    service.settings.roles = frozenset({Role.CAMERAS, Role.RECORDINGS})
    with running_jobs(service):
        yield client


@pytest.fixture(scope="session")
def boxes(tmp_path_factory):
    """Two seconds, with one box."""
    return write_boxes(tmp_path_factory.mktemp("boxes") / "boxes.mp4")
