"""What a power cut or an odd host leaves must not stop analysis, or not without a word."""

import os
import subprocess
import sys
from functools import partial

from tests.intake.test_recordings import problems, tracker_once_installed
from tests.support.boxes import box_feed, items
from tests.support.needs import wait_for
from tests.support.service import sqlite_only

KERNEL = """
from hoofwatch.arrays import kernel

@kernel
def twice(number):
    return 2 * number

print(twice(21), len(twice.stats.cache_hits))
"""
CHILD = """
import tempfile
from hoofwatch.pipeline import children

def work(job, send, stopping):
    send(job)

if __name__ == "__main__":
    children._CONTEXT.set_forkserver_preload([])
    with children.Child(work, "heard") as child:
        print(child.receive(60), tempfile.gettempdir())
"""


def run(script, **variables):
    env = os.environ | {name: str(value) for name, value in variables.items()}
    return subprocess.check_output([sys.executable, script], env=env, text=True).split()


def test_an_empty_or_cut_cache_file_is_compiled_again(tmp_path):
    (script := tmp_path / "twice.py").write_text(KERNEL)
    hits = partial(run, script, NUMBA_CACHE_DIR=tmp_path)
    assert hits() == ["42", "0"]
    for pattern, size in (("*.nbi", 0), ("*.nbc", 100)):
        (path,) = tmp_path.rglob(pattern)
        os.truncate(path, size)
        assert hits() == ["42", "0"]
    assert hits() == ["42", "1"]


def test_a_long_temporary_path_does_not_stop_a_child(tmp_path):
    (script := tmp_path / "child.py").write_text(CHILD)
    (long := tmp_path / ("t" * 110)).mkdir()
    assert run(script, TMPDIR=long) == ["heard", str(long)]


@sqlite_only
def test_a_camera_that_cannot_be_analysed_raises_a_problem_with_the_cause(
    service, working, tmp_path
):
    service.vision.make_tracker = partial(tracker_once_installed, tmp_path / "models")
    service.vision.feeds["simulated"] = box_feed
    working.post("/v1/cameras", json={"name": "Exit", "source": "simulated"})
    (problem,) = wait_for(lambda: problems(working))
    assert "analysis cannot start: models: no such folder" in problem["message"]
    (tmp_path / "models").touch()
    wait_for(lambda: items(working, "passes") and problems(working)[-1]["resolved_at"])
