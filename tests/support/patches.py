"""Synthetic series with patches whose effects are planted."""

import itertools

import numpy as np

from deckflux.core.series import SeriesEvent
from support.metas import make_series

START = {"Ash": 0.3, "Birch": 0.25, "Cedar": 0.2, "Dogwood": 0.15, "Elm": 0.1}
CLASSES = {"Ash": "Red", "Elm": "Red", "Birch": "Blue", "Cedar": "Blue", "Dogwood": "Green"}
RATES = dict(zip(itertools.combinations(START, 2), np.random.default_rng(3).uniform(0.42, 0.58, 10), strict=True))


def patched_series(after, kind="nerf", decks=("Ash",), label="Patch", before=1, **fields):
    """`before` periods at START, then a patch, then four periods at the shares `after`."""
    shares = {period: START if period < before else after for period in range(before + 4)}
    events = fields.pop("events", (SeriesEvent(before, kind, label, archetypes=decks),))
    return make_series(shares, RATES, classes=CLASSES, events=events, **fields)
