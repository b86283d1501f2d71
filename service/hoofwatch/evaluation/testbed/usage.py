"""What a service and its workers use, from Linux's /proc."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

_MB_A_KB = 1024 / 1e6
_TICK_S = 1 / os.sysconf("SC_CLK_TCK")


@dataclass(frozen=True)
class Usage:
    memory_mb: float  # proportional set size: a page that processes share counts once in all
    heap_mb: float  # of that, what no file backs; other programs on the machine cannot change it
    open_files: int
    threads: int
    cpu_s: float


def usage_of(session_id: int) -> Usage:
    """Of all the processes in one session, such as that of a `Served`."""
    memory_kb = heap_kb = open_files = threads = ticks = 0
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError, KeyError):
            stat = (process / "stat").read_text().rpartition(")")[2].split()
            if int(stat[3]) == session_id:
                lines = (process / "smaps_rollup").read_text().splitlines()
                kb = {line.split()[0]: int(line.split()[1]) for line in lines[1:]}
                memory_kb, heap_kb = memory_kb + kb["Pss:"], heap_kb + kb["Pss_Anon:"]
                open_files += len(list((process / "fd").iterdir()))
                threads += int(stat[17])
                ticks += sum(map(int, stat[11:15]))  # its own, and those of its ended children
    return Usage(memory_kb * _MB_A_KB, heap_kb * _MB_A_KB, open_files, threads, ticks * _TICK_S)


def cpu_s_of(pid: int) -> float:
    stat = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return sum(map(int, stat[11:13])) * _TICK_S
