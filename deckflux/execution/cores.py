"""How many cores there are, and how processes and threads share them."""

import math
import os
from contextlib import suppress
from pathlib import Path

_CGROUP = Path("/sys/fs/cgroup")
_QUOTA_FILES = (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"])  # cgroup v2 and v1


def usable_cores() -> int:
    """The cores that this process may use: `taskset`, a batch system or a container may allow fewer than exist."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    for names in _QUOTA_FILES:
        with suppress(OSError, ValueError):  # no such file, or no limit
            quota, period = map(int, " ".join((_CGROUP / name).read_text() for name in names).split())
            if quota > 0:
                cores = min(cores, math.ceil(quota / period))
    return cores


def share_cores(cores: int, jobs: int | None, tasks: int) -> tuple[int, int]:
    """Processes, and threads for each, whose product is at most `cores`.

    >>> share_cores(8, None, 100), share_cores(8, None, 3), share_cores(2, 16, 100)
    ((8, 1), (3, 2), (2, 1))
    """
    processes = max(1, min(cores, jobs or cores, tasks))
    return processes, cores // processes
