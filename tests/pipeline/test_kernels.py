"""How numba's kernels must be written for a service that runs them from a read-only install."""

import ast
import os
import subprocess
import sys
from pathlib import Path

import hoofwatch
from hoofwatch.arrays import kernel

KERNEL = "from hoofwatch.arrays import kernel\n@kernel\ndef double(x):\n    return 2 * x\n"


def run_kernel(folder, **environment):
    (folder / "doubling.py").write_text(KERNEL)
    (folder / "__pycache__").touch()  # a file in the folder's place stops root from writing too
    nowhere = dict.fromkeys(("HOME", "XDG_CACHE_HOME"), str(folder / "__pycache__"))
    inherited = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    command = [sys.executable, "-c", "import doubling; print(doubling.double(21))"]
    return subprocess.check_output(command, cwd=folder, env=inherited | nowhere | environment)


def test_kernels_run_where_nothing_can_be_cached(tmp_path):
    assert run_kernel(tmp_path) == b"42\n"


def test_the_cache_folder_can_be_set(tmp_path):
    run_kernel(tmp_path, NUMBA_CACHE_DIR=str(tmp_path / "cache"))
    assert list((tmp_path / "cache").rglob("*.nbi"))


def test_kernels_release_the_gil_and_start_no_threads():
    options = kernel(lambda: 0).targetoptions
    assert options["nogil"] and not options.get("parallel")


def test_warming_up_leaves_the_tracker_nothing_to_compile_for_the_first_cow(datasets):
    script = f"""
import gc, numba, pathlib
from hoofwatch.capture.video import read_frames
from hoofwatch.pipeline.tracker import Models, find_passes
def compiled():
    kernels = [each for each in gc.get_objects() if type(each) is numba.core.registry.CPUDispatcher]
    return {{(k.__name__, s) for k in kernels for s in k.signatures if "hoofwatch" in k.__module__}}
models = Models.load()
models.warm_up()
before = compiled()
list(find_passes(models, read_frames(pathlib.Path("{datasets}/clips/varied/sound-road.mp4"))))
print(sorted(name for name, _ in compiled() - before))
"""
    assert subprocess.check_output([sys.executable, "-c", script]) == b"[]\n"


def test_no_kernel_calls_one_in_another_file():
    """numba checks only the caller's file, so it would keep a stale copy of the callee."""
    kernels = [
        (path, node)
        for path in Path(hoofwatch.__file__).parent.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.FunctionDef) and "kernel" in map(ast.unparse, node.decorator_list)
    ]
    assert kernels
    for path, node in kernels:
        called = {
            ast.unparse(n.func).split(".")[-1] for n in ast.walk(node) if isinstance(n, ast.Call)
        }
        own = {other.name for home, other in kernels if home == path}
        assert not (called - own) & {other.name for _, other in kernels}, f"{path}: {node.name}"


def test_the_process_that_cameras_fork_from_has_no_thread_and_leaves_no_trace(tmp_path):
    """Left alone, ONNX Runtime starts a thread that reports to its maker, under an id in HOME."""
    script = "import os, hoofwatch.pipeline.preload; print(len(os.listdir('/proc/self/task')))"
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("ORT_")}
    home = dict.fromkeys(("HOME", "XDG_CACHE_HOME"), str(tmp_path))
    assert subprocess.check_output([sys.executable, "-c", script], env=inherited | home) == b"1\n"
    assert not list(tmp_path.rglob("Microsoft"))
