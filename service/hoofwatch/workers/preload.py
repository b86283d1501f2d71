"""Imported once by the process that cameras and recordings are forked from."""

import gc
import importlib
import os
import signal

# Each child has one core's worth of work; thread pools would only make them fight for the cores.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", OPENCV_FOR_THREADS_NUM="1")
signal.signal(signal.SIGTERM, signal.SIG_IGN)  # it ends when the service and its children have

for _module in ("camera", "replay", "pipeline"):
    importlib.import_module(f"hoofwatch.workers.{_module}")
gc.freeze()  # or each child's collector would write to, and so copy, the shared pages
