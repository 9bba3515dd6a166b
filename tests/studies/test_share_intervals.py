"""A share's interval, against synthetic metas that drift by a known amount."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import gamma

from deckflux.io.load import load
from deckflux.studies.share_intervals import _drifted
from deckflux.studies.whatif import run

DECKS = [f"Deck {letter}" for letter in "ABCDEFGHIJKLMNOPQRST"]
NERF = {"kind": "nerf", "archetypes": ["Deck A"], "win_rate_change": -0.01}


def wandering(step: float, seed: int, weeks: int = 34) -> np.ndarray:
    """`[week, deck]`: shares whose logarithms take a random walk."""
    walk = np.exp(np.random.default_rng(seed).normal(0, step, (weeks, len(DECKS))).cumsum(axis=0))
    return walk / walk.sum(axis=1, keepdims=True)


def effects_of(shares: np.ndarray, size: int | None, **keys) -> pd.DataFrame:
    index = pd.MultiIndex.from_product([range(1, len(shares) + 1), DECKS], names=["period", "archetype"])
    column = (
        {"count": np.random.default_rng(0).multinomial(size, shares).ravel()} if size else {"share": shares.ravel()}
    )
    scenario = {"meta": {"data": load(pd.DataFrame(column, index).reset_index())}, "periods": 4, "events": [NERF]}
    found = run(scenario | {"uncertainty": {"draws": 20}} | keys, agents=False, jobs=1)
    return found.effects.set_index("archetype").reindex(DECKS[1:])


@pytest.mark.parametrize(("step", "size"), [(0.06, 50_000), (0.15, 2_000), (0.15, None)])
def test_the_interval_holds_most_later_shares_in_calm_and_lively_metas(step, size):
    held = []
    for seed in range(5):
        shares = wandering(step, seed)
        effects, later = effects_of(shares[:-4], size), shares[-1, 1:]
        held += ((effects["share_low"] <= later) & (later <= effects["share_high"])).tolist()
    assert 0.7 <= np.mean(held) <= 0.95


def test_thin_data_widens_the_interval_of_a_still_meta_to_about_that_of_a_months_sample():
    effects, error = effects_of(wandering(0.0, 0), 100), np.sqrt(0.05 * 0.95 / 400)
    assert 2.56 * error < (effects["share_high"] - effects["share_low"]).mean() < 2 * 2.56 * error


def test_one_period_takes_the_usual_drift_which_the_paired_change_leaves_out():
    effects = effects_of(wandering(0.0, 0, weeks=1), None)
    assert (effects["share_high"] / effects["share_low"]).between(1.5, 4).all()
    assert (effects["high"] - effects["low"]).max() < 0.005


def test_a_behaviour_with_turnover_does_not_drift_twice():
    effects = effects_of(wandering(0.0, 0, weeks=1), None, behaviour={"fashion": 0.02})
    assert (effects["share_high"] / effects["share_low"]).max() < 1.2


def test_a_step_of_drift_is_gamma_distributed():
    values = _drifted(np.full((7, 1), 0.1), np.full((7, 1), 0.25))
    assert np.quantile(values, [0.1, 0.9]) == pytest.approx(gamma.ppf([0.1, 0.9], 4, scale=0.025), rel=0.02)
