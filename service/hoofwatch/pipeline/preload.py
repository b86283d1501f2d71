"""Imported once by the process that cameras and recordings are forked from.

What it loads and compiles, they all share, and none has to wait for.
"""

import contextlib
import gc
import importlib
import os
import signal

# Each child has one core's worth of work; thread pools would only make them fight for the cores.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", OPENCV_FOR_THREADS_NUM="1")
signal.signal(signal.SIGTERM, signal.SIG_IGN)  # it ends when the service and its children have

for _module in ("camera", "examine", "replay", "overlay"):
    importlib.import_module(f"hoofwatch.pipeline.{_module}")
with contextlib.suppress(Exception):  # each child will meet the fault again, and say what it is
    importlib.import_module("hoofwatch.pipeline.vision").make_pipeline(None, None)
gc.freeze()  # or each child's collector would write to, and so copy, the shared pages
