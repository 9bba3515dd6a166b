"""The synthetic scenarios that the benchmarks run, and work that several of them time."""

import itertools
import time
from typing import Any

import numpy as np
import pandas as pd

from deckflux import scenarios
from deckflux.core.series import MetaSeries
from deckflux.io.text import read_toml
from deckflux.sim.scenario import Scenario
from deckflux.sim.scenario.loading import load_setup
from deckflux.sim.scenario.setup import Setup
from deckflux.studies.importing import import_data


def demo_nerf(**settings: Any) -> Setup:
    """The demo's meta and deck lists with its first candidate alone, and no draws of other assumptions."""
    demo = Scenario.load(scenarios.FOLDER / "demo.toml")
    return load_setup(
        demo.with_settings({"candidates": demo.to_dict()["candidates"][:1], "uncertainty.draws": 0} | settings)
    )


def starter(preset: str, **settings: Any) -> Setup:
    """The meta and deck lists that `init --preset` writes, without its candidates."""
    keys = read_toml(file := scenarios.FOLDER / "starter" / preset / "scenario.toml")
    return load_setup(Scenario.from_dict(keys | {"candidates": []} | settings, file))


def wide_meta(decks: int, **settings: Any) -> Setup:
    """Any number of decks with template lists, and a nerf to the most played."""
    rng, names = np.random.default_rng(1), [f"Deck {number}" for number in range(decks)]
    shares = pd.DataFrame({"period": 0, "archetype": names, "share": rng.dirichlet([4] * decks), "count": np.nan})
    matchups = pd.DataFrame(itertools.combinations(names, 2), columns=["archetype", "opponent"])
    matchups = matchups.assign(period=0, win_rate=rng.uniform(0.35, 0.65, len(matchups)), games=np.nan)
    nerf = {"kind": "nerf", "top": 1, "win_rate_change": -0.03}
    meta = {"data": MetaSeries(shares, matchups, synthetic=True), "min_share": 0}
    return load_setup({"meta": meta, "events": [nerf], "uncertainty": {"draws": 0}} | settings)


def seconds_to_import(data: str, out: str) -> float:
    """Of CPU time, which other work on the machine does not stretch."""
    started = time.process_time()
    import_data(data, out=out)
    return time.process_time() - started
