import builtins
import io
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from deckflux.execution.cores import share_cores, usable_cores


@given(st.integers(1, 256), st.none() | st.integers(1, 1000), st.integers(0, 1000))
def test_processes_times_threads_never_exceed_the_cores(available, jobs, tasks):
    processes, threads = share_cores(available, jobs, tasks)
    assert 1 <= processes * threads <= available < processes * (threads + 1)
    assert processes <= (jobs or available)


@pytest.mark.parametrize(
    ("allowed", "quota", "expected"), [(8, "150000 100000", 2), (8, "max 100000", 8), (3, "max 100000", 3)]
)
def test_taskset_and_a_containers_quota_limit_the_cores(monkeypatch, allowed, quota, expected):
    file, real_open, exists = "/sys/fs/cgroup/cpu.max", open, os.path.exists
    monkeypatch.delenv("LOKY_MAX_CPU_COUNT", raising=False)
    monkeypatch.setattr(os, "cpu_count", lambda: 8)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(allowed)), raising=False)
    monkeypatch.setattr(os.path, "exists", lambda path: path == file or exists(path))
    monkeypatch.setattr(
        builtins,
        "open",
        lambda path, *more, **named: io.StringIO(quota) if path == file else real_open(path, *more, **named),
    )
    assert usable_cores() == expected
