"""Clocks and scales, and the row of the table that each benchmark fills."""

import os
import re
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil  # type: ignore[import-untyped]

ROOT = Path(__file__).parents[1]


@dataclass(frozen=True)
class Row:
    work: str
    measured: str
    target: str = ""
    met: bool | None = None


def best_times(
    *works: Callable[[], object], rounds: int, clock: Callable[[], float] = time.process_time
) -> list[float]:
    """The least seconds that each took. They take turns, so that a busy moment does not fall on one of them."""
    best = [float("inf")] * len(works)
    for _ in range(rounds):
        for number, work in enumerate(works):
            started = clock()
            work()
            best[number] = min(best[number], clock() - started)
    return best


@dataclass(frozen=True)
class Finished:
    out: str
    seconds: float
    megabytes: float  # the peaks of the process and of its children, added up


def run_python(*arguments: str, folder: Path = ROOT, env: Mapping[str, str] | None = None) -> Finished:
    """Run a fresh interpreter, and watch its memory."""
    peaks: dict[int, float] = {}
    with tempfile.TemporaryFile("w+") as out:
        started = time.perf_counter()
        env = {**(env or os.environ), "PYTHONDONTWRITEBYTECODE": ""}  # as once it is installed
        child = subprocess.Popen([sys.executable, *arguments], cwd=folder, env=env, stdout=out, stderr=out)
        (waiter := threading.Thread(target=child.wait)).start()
        while waiter.is_alive():
            with suppress(psutil.Error, OSError):
                for process in [parent := psutil.Process(child.pid), *parent.children(recursive=True)]:
                    peaks[process.pid] = max(peaks.get(process.pid, 0), _peak_megabytes(process))
            waiter.join(0.05)  # unlike a sleep, this ends when the process does
        seconds = time.perf_counter() - started
        out.seek(0)
        if child.returncode:
            raise RuntimeError(f"{arguments} failed:\n{out.read()}")
        return Finished(out.read(), seconds, sum(peaks.values()))


def run_function(function: Callable[..., object], *arguments: int | str) -> Finished:
    """Call a function in a fresh interpreter, which prints what it returns."""
    source = f"from {function.__module__} import {function.__name__} as call; print(call(*{arguments}))"
    return run_python("-W", "ignore", "-c", source)


def _peak_megabytes(process: psutil.Process) -> float:
    """Linux keeps the true peak. Elsewhere the largest sample stands in for it."""
    status = Path(f"/proc/{process.pid}/status")
    peak = re.search(r"VmHWM:\s*(\d+)", status.read_text()) if status.exists() else None
    return float(int(peak[1]) * 1024 if peak else process.memory_info().rss) / 1e6
