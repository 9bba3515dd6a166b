"""Synthetic series played by the agent model, with behaviour that the tests know."""

import itertools

import numpy as np
from scipy.special import expit

from deckflux.sim.model import MetaModel
from deckflux.sim.scenario import Scenario
from support.metas import make_series


def starting_meta(decks, seed):
    rng = np.random.default_rng(seed)
    names = [f"Deck {number}" for number in range(decks)]
    strength = dict(zip(names, rng.normal(0, 0.1, decks), strict=True))
    rates = {(a, b): expit(strength[a] - strength[b] + rng.normal(0, 0.3)) for a, b in itertools.combinations(names, 2)}
    shares = dict(zip(names, rng.gamma(2, size=decks) + 0.2, strict=True))
    return make_series({0: shares}, rates, classes={name: f"Class {n % 4}" for n, name in enumerate(names)})


def patches(periods, decks, every=4):
    """A nerf or a buff of three points to one deck after another."""
    return [
        {"period": period, "kind": kind, "archetypes": [f"Deck {number % decks}"], "win_rate_change": change}
        for (number, period), (kind, change) in zip(
            enumerate(range(3, periods, every)), itertools.cycle([("nerf", -0.03), ("buff", 0.03)])
        )
    ]


def played_series(
    *, decks=12, periods=20, players=40_000, events=None, seed=1, period_days=7, publish="expected", **behaviour
):
    """40,000 players play 200,000 games a period."""
    keys = {
        "meta": {"data": starting_meta(decks, seed)},
        "periods": periods,
        "period_days": period_days,
        "players": players,
        "seed": seed,
        "publish": publish,
        "behaviour": behaviour,
        "events": patches(periods, decks) if events is None else events,
    }
    model = MetaModel(Scenario.from_dict(keys))
    for _ in range(periods):
        model.step()
    return model.series()
