import os
import time
from pathlib import Path

import pytest
from hypothesis import settings

from tests.support.needs import missing

pytest_plugins = [
    "tests.support.coats",
    "tests.support.postgres",
    "tests.support.receiver",
    "tests.support.service",
    "tests.support.vision",
    "tests.support.workers",
]

os.environ["TZ"] = "UTC"  # a farm takes the host's zone by default
time.tzset()

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def datasets():
    default = Path(__file__).parents[2] / "shared" / "data"
    folder = Path(os.environ.get("HOOFWATCH_DATASETS", default))
    if not folder.is_dir():
        missing(f"no real data at {folder}; set HOOFWATCH_DATASETS")
    return folder
