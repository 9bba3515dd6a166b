"""Time and peak memory of `import` on a synthetic match log, and on one ten times as long.

The logs are shaped like a large tournament site's: 700 archetypes with a long tail, 270 matches a tournament, and
players and tournaments that grow with the log.
"""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measure import Row, run_function
from benchmarks.workloads import seconds_to_import

ROWS = 370_000
ARCHETYPES, DAYS, MATCHES_PER_TOURNAMENT, PLAYERS_PER_TOURNAMENT = 700, 231, 270, 137


def logs() -> Iterator[Row]:
    for rows in (ROWS, 10 * ROWS):
        with tempfile.TemporaryDirectory() as folder:
            run_function(_write_log, rows, folder)
            finished = run_function(seconds_to_import, folder, f"{folder}/series")
        yield Row(f"Import a log of {rows:,} matches", f"{float(finished.out):.1f} s, {finished.megabytes:.0f} MB")


def _write_log(rows: int, folder: str) -> None:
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
        table.to_csv(Path(folder, f"{name}.csv.gz"), index=False, compression={"method": "gzip", "compresslevel": 1})
