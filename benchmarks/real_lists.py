"""Whole commands on real tournament lists, in the last release and in this checkout.

Both get the same command lines and the same series, which the release imports. This checkout would cut the raw files
into half as many periods, and so have less to do.
"""

import itertools
import os
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measure import ROOT, Row
from benchmarks.release import RELEASE, against_release, released_source, run_from

_ROUNDS = 2  # the first also compiles
_META = 'meta = { data = "series", start = 2025-03-30 }\n'
_BANS = 'events = [{ kind = "ban", cards = ["Deadly Dispute", "Kuldotha Rebirth", "Basking Broodscale"] }]\n'
# The most time that each may take, as a multiple of the release's.
_TARGETS = {
    "import DATA --out DIR": 1.0,
    "balance meta.toml --max-share 0.10": 0.25,
    "fit series": 0.5,
    "run bans.toml --out DIR": 0.5,
    "backtest-patches series": 0.5,
    "analyze series --out DIR": 0.5,
    "forecast series": 1.0,
    "backtest series": 1.0,
    "review series": 1.0,
}


def pauper() -> Iterator[Row]:
    work = f"Pauper's real lists, against {RELEASE}"
    real = os.environ.get("DECKFLUX_REAL_DATA")
    if not (real and (data := Path(real, "magic-lists", "pauper").resolve()).is_dir()):
        yield Row(work, "skipped: it needs `DECKFLUX_REAL_DATA`")
        return
    try:
        sources = released_source(), ROOT
    except (OSError, subprocess.CalledProcessError):
        yield Row(work, "skipped: it needs Git, and a clone with its history")
        return
    seconds: dict[str, tuple[list[float], list[float]]] = {command: ([], []) for command in _TARGETS}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        run_from(sources[0], folder, "-m", "deckflux", "import", str(data), "--out", "series")
        (folder / "meta.toml").write_text(_META)
        (folder / "bans.toml").write_text(f"periods = 4\n{_META}{_BANS}")
        for _, (command, sides) in itertools.product(range(_ROUNDS), seconds.items()):
            for source, times in zip(sources, sides, strict=True):
                paths = {"DATA": str(data), "DIR": tempfile.mkdtemp(dir=folder)}
                words = [paths.get(word, word) for word in command.split()]
                times.append(run_from(source, folder, "-m", "deckflux", *words).seconds)
    for command, (before, after) in seconds.items():
        yield against_release(f"`{command}`", min(before), min(after), _TARGETS[command])
