"""Time and peak memory of `import` on a synthetic match log, and on one ten times as long.

    python benchmarks/import_scale.py [ROWS]

The logs are shaped like a large tournament site's: 700 archetypes with a long tail, 270 matches a tournament, and
players and tournaments that grow with the log. Each import runs in a process of its own. Unix only.
"""

import multiprocessing
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd

from deckflux.studies.importing.study import import_data

ROWS = 370_000
ARCHETYPES, DAYS, MATCHES_PER_TOURNAMENT, PLAYERS_PER_TOURNAMENT = 700, 231, 270, 137


def write_log(rows: int, folder: Path) -> None:
    rng = np.random.default_rng(0)
    tournaments = rows // MATCHES_PER_TOURNAMENT
    size = tournaments * PLAYERS_PER_TOURNAMENT
    weights = 1 / np.arange(1, ARCHETYPES + 1) ** 1.2
    names = np.array([f"Synthétique {number} ex / Partner" for number in range(ARCHETYPES)], object)
    dates = pd.date_range("2024-01-01", periods=DAYS).strftime("%Y-%m-%d").to_numpy(object)
    tournament = np.arange(size) // PLAYERS_PER_TOURNAMENT
    entries = pd.DataFrame({"date": dates[tournament * DAYS // tournaments], "tournament": tournament})
    entries["player"] = rng.integers(size // 4, size=size)
    entries["archetype"] = names[rng.choice(ARCHETYPES, size, p=weights / weights.sum())]
    first = np.sort(rng.integers(tournaments, size=rows)) * PLAYERS_PER_TOURNAMENT
    a, b = (entries.iloc[first + rng.integers(PLAYERS_PER_TOURNAMENT, size=rows)].reset_index() for _ in "ab")
    matches = a[["date", "tournament"]].assign(player_a=a["player"], player_b=b["player"])
    matches = matches.assign(archetype_a=a["archetype"], archetype_b=b["archetype"])
    matches = matches.assign(games_a=rng.integers(3, size=rows), games_b=rng.integers(3, size=rows))
    matches["winner"] = np.array(["b", "draw", "a"], object)[np.sign(matches["games_a"] - matches["games_b"]) + 1]
    for name, table in (("entries", entries), ("matches", matches)):
        table.to_csv(folder / f"{name}.csv.gz", index=False, compression={"method": "gzip", "compresslevel": 1})


def measure(folder: Path) -> tuple[float, float]:
    """Processor seconds, which other work on the machine does not stretch, and peak gigabytes."""
    started = time.process_time()
    import_data(folder, out=folder / "series")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return time.process_time() - started, peak / 1e9


def main(rows: int) -> None:
    times = []
    for size in (rows, 10 * rows):
        fresh = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1)
        with tempfile.TemporaryDirectory() as name, fresh:
            fresh.submit(write_log, size, Path(name)).result()
            seconds, gigabytes = fresh.submit(measure, Path(name)).result()
        times.append(seconds)
        print(f"{size:>10,} matches  {seconds:5.1f} s  {gigabytes:.2f} GB")
    print(f"ten times the rows take {times[1] / times[0]:.1f} times as long")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else ROWS)
