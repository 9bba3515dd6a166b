"""`python scripts/measure_recovery.py` prints the table of docs/fitting.md: planted behaviour, fitted back.

The agent model plays the synthetic demo meta for 24 weeks, with each setting under several seeds.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from deckflux import scenarios
from deckflux.core.series import MetaSeries
from deckflux.io.load import load
from deckflux.sim.model import MetaModel
from deckflux.sim.scenario import Scenario
from deckflux.studies.fit import Fit, fit

SEEDS = range(1, 9)
PERIODS = 24
NERFS = [{"period": period, "kind": "nerf", "top": 1, "win_rate_change": -0.03} for period in range(3, PERIODS, 4)]
STRENGTH = ("win_rate_strength",)
UNUSUAL = {"win_rate_strength": 0.8, "char": 3.0, "reconsider": 0.2, "loss_factor": 2.0}

# Label: games a period, events, planted behaviour, and whether the fit sees players' sequences.
SETTINGS: dict[str, tuple[int, list[dict[str, Any]], dict[str, float], bool]] = {
    "shares, 200k games, six nerfs": (200_000, NERFS, {"win_rate_strength": 0.5}, False),
    "the same, stronger": (200_000, NERFS, {"win_rate_strength": 1.0}, False),
    "the same, `anchor` 0.5": (200_000, NERFS, {"win_rate_strength": 0.5, "anchor": 0.5}, False),
    "shares, 20k games, six nerfs": (20_000, NERFS, {"win_rate_strength": 0.5}, False),
    "shares, 2k games, six nerfs": (2_000, NERFS, {"win_rate_strength": 0.5}, False),
    "shares, 200k games, no events": (200_000, [], {"win_rate_strength": 0.5}, False),
    "2,000 players' sequences, no events": (10_000, [], UNUSUAL, True),
}


def played(games: int, events: list[dict[str, Any]], behaviour: dict[str, float], seed: int) -> MetaSeries:
    keys = {"periods": PERIODS, "players": games // 5, "seed": seed, "events": events, "behaviour": behaviour}
    model = MetaModel(Scenario.from_dict({"meta": {"data": load(scenarios.FOLDER / "demo-meta" / "series")}, **keys}))
    model.run_model()
    return model.series()


def row(label: str, key: str, planted: float, fits: list[Fit]) -> str:
    found = [each for each in fits if key in each.intervals]
    values = [getattr(each.behaviour, key) for each in found]
    held = sum(each.intervals[key][0] <= planted <= each.intervals[key][1] for each in found)
    spread = f"{np.mean(values):.2f} ({min(values):.2f}–{max(values):.2f}) | {held}" if found else "– | –"
    return f"| {label} | `{key}` | {planted:g} | {len(found)} | {spread} |"


def main() -> None:
    print(f"| data | key | planted | identified, of {len(SEEDS)} | mean (range) | in its 80% interval |")
    print("|---|---|--:|--:|--:|--:|")
    for label, (games, events, behaviour, sequences) in SETTINGS.items():
        runs = (played(games, events, behaviour, seed) for seed in SEEDS)
        fits = [fit(series if sequences else replace(series, players=None)) for series in runs]
        for key in behaviour if sequences else STRENGTH:
            print(row(label, key, behaviour[key], fits), flush=True)


if __name__ == "__main__":
    main()
