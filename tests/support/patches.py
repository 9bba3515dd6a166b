"""Synthetic series with patches whose effects are planted."""

import itertools

import numpy as np

from deckflux.core.series import SeriesEvent
from deckflux.sim.events import Nerf
from deckflux.sim.expectation import expect
from deckflux.sim.scenario.loading import load_setup
from support.metas import make_series

START = {"Ash": 0.3, "Birch": 0.25, "Cedar": 0.2, "Dogwood": 0.15, "Elm": 0.1}
CLASSES = {"Ash": "Red", "Elm": "Red", "Birch": "Blue", "Cedar": "Blue", "Dogwood": "Green"}
RATES = dict(zip(itertools.combinations(START, 2), np.random.default_rng(3).uniform(0.42, 0.58, 10), strict=True))


def patched_series(after, kind="nerf", decks=("Ash",), label="Patch", before=1, **fields):
    """`before` periods at START, then a patch, then four periods at the shares `after`."""
    shares = {period: START if period < before else after for period in range(before + 4)}
    events = fields.pop("events", (SeriesEvent(before, kind, label, archetypes=decks),))
    return make_series(shares, RATES, classes=CLASSES, events=events, **fields)


def simulated_series(deck, folder, **patches):
    """What the model itself makes of one more mana on a two-of in `deck`, written out as an ordinary deck list."""
    curve = np.repeat(np.arange(1, 8), (6, 6, 6, 4, 4, 2, 2)).tolist()
    curve.remove(3), curve.remove(3)
    rows = [f"{deck},Wand,3,2,midrange", *(f"{deck},A{number},{cost},1," for number, cost in enumerate(curve))]
    (folder / "decks.csv").write_text("\n".join(["archetype,card,cost,copies,style", *rows]))
    meta = {"data": make_series({0: START}, RATES, classes=CLASSES), "decks": folder / "decks.csv"}
    run = expect(load_setup({"meta": meta, "periods": 4, "patches": patches}), [Nerf(card="Wand", cost=4)])
    shares = {period: dict(zip(run.names, row, strict=True)) for period, row in enumerate(run.shares)}
    events = (SeriesEvent(1, "nerf", f"{deck} nerf", archetypes=(deck,)),)
    return make_series(shares, RATES, classes=CLASSES, events=events)
