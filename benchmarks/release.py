"""The same work in the last release and in this checkout, each in processes of its own, by the released API."""

import io
import json
import os
import subprocess
import tarfile
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pooch

from benchmarks.measure import ROOT, Finished, Row, run_python
from benchmarks.workloads import write_ladder_log

RELEASE = "a14eec1"
CACHE = Path(pooch.os_cache("deckflux-releases"))
_ROUNDS = 3
_NOISE = 1.1  # the same code, timed twice on an idle machine, stays within this ratio

# What each side is timed on, in one process. The program below defines the names that these use.
_WORK = {
    "The demo's intervals": "deckflux.run(demo, agents=False, jobs=1)",
    "The demo's agents": "deckflux.run(demo, settings=no_draws, jobs=1)",
    "A `balance` search": "deckflux.balance(demo, max_share=0.11, settings=no_draws | few_agents, jobs=1)",
    "A `sweep` of 200 points": "deckflux.sweep(demo, design='lhs', points=200, jobs=1)",
    "`load` of a year's log": "deckflux.load('log')",
    "`analyze`": "deckflux.analyze(series)",
    "`fit`": "deckflux.fit(series)",
    "`forecast`": "deckflux.forecast(ladder)",
    "`backtest`": "deckflux.backtest(series, jobs=1)",
    "`backtest_patches`": "deckflux.backtest_patches(series, draws=20, jobs=1)",
    "`review`": "deckflux.review(ladder)",
}
# It prints each work's least CPU seconds, over two runs or as many as fill half a second. The first run loads the code.
_PROGRAM = """
import gc, json, sys, time, deckflux
from deckflux.scenarios import FOLDER
demo, series, ladder = FOLDER / "demo.toml", deckflux.load(FOLDER / "demo-meta/series"), deckflux.load("log")
no_draws, few_agents = {"uncertainty.draws": 0}, {"players": 100, "replicates": 1}
def seconds(work):
    times = []
    while len(times) < 2 or sum(times[1:]) < 0.5:
        gc.collect()  # or a search through the libraries' objects falls on one timing and not the other
        started = time.process_time()
        getattr(eval(work), "to_json", dict)()  # a result works out some tables only when asked
        times.append(time.process_time() - started)
    return min(times)
print(json.dumps({label: seconds(work) for label, work in json.loads(sys.argv[1]).items()}))
"""


def release() -> Iterator[Row]:
    try:
        sources = released_source(), ROOT
    except (OSError, subprocess.CalledProcessError):
        yield Row(f"Against the release, {RELEASE}", "skipped: it needs Git, and a clone with its history")
        return
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_ladder_log(folder / "log")
        for source in sources:  # compiles the kernels, and Python's own files
            _demo(source, folder)
        # The two take turns, so that a busy moment does not fall on one of them.
        rounds = [[_timings(source, folder) for source in sources] for _ in range(_ROUNDS)]
    for label in rounds[0][0]:
        then, now = (min(timings[label] for timings in side) for side in zip(*rounds, strict=True))
        yield against_release(label, then, now)


def against_release(work: str, then: float, now: float, most: float = 1.0) -> Row:
    """The row for work that may take `most` times the release's seconds. Only "no slower" allows for noise."""
    limit, target = (_NOISE, "no slower") if most == 1 else (most, f"{most} × or less")
    return Row(work, f"{now / then:.2f} × ({now:.2f} s against {then:.2f} s)", target, now <= limit * then)


def run_from(source: Path, folder: Path, *arguments: str) -> Finished:
    return run_python("-W", "ignore", *arguments, folder=folder, env=os.environ | {"PYTHONPATH": str(source)})


def _demo(source: Path, folder: Path) -> Finished:
    return run_from(source, folder, "-m", "deckflux", "demo", "--out", tempfile.mkdtemp(dir=folder))


def _timings(source: Path, folder: Path) -> dict[str, float]:
    """The demo in elapsed seconds, and the other work in CPU seconds."""
    demos = [_demo(source, folder) for _ in range(2)]
    work = json.loads(run_from(source, folder, "-c", _PROGRAM, json.dumps(_WORK)).out.splitlines()[-1])
    return {"`deckflux demo`": min(demo.seconds for demo in demos), **work}


def released_source() -> Path:
    """The folder of the release's files, which are unpacked from Git once."""
    folder = CACHE / RELEASE
    if not folder.exists():
        archive = subprocess.run(["git", "archive", RELEASE], cwd=ROOT, capture_output=True, check=True).stdout
        CACHE.mkdir(parents=True, exist_ok=True)
        unfinished = Path(tempfile.mkdtemp(dir=CACHE))
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(unfinished, filter="data")
        unfinished.rename(folder)
    return folder
