import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def datasets():
    default = Path(__file__).parents[2] / "shared" / "data"
    folder = Path(os.environ.get("HOOFWATCH_DATASETS", default))
    if not folder.is_dir():
        stop = pytest.fail if os.environ.get("HOOFWATCH_TESTS_NEED_ALL") else pytest.skip
        stop(f"no real data at {folder}; set HOOFWATCH_DATASETS")
    return folder
