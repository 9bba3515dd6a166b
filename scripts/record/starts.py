"""A what-if's start against the weeks that followed, beside moving averages of the same lists."""

import numpy as np
import pandas as pd

import deckflux
from deckflux.core.exposure import HALF_LIFE
from deckflux.core.play_table import play_table
from deckflux.sim.scenario.start import known_play, start_shares
from scripts.record.inputs import Inputs, Record

SERIES = {"Shadowverse": "shadowverse", "Pauper, 2019–23": "magic-lists/pauper-2019"}
HALF_LIVES = (3, 14, 28)
_DAYS_SCORED, _FEWEST_DAYS, _FEWEST_LISTS = 28, 7, 30


def errors(series: deckflux.MetaSeries, stride: int) -> pd.DataFrame:
    """A row for every so many days, each scored on the next four weeks or until an event."""
    table, rows = play_table(series), []
    events = [day for event in series.events if (day := series.time.day_of(event)) is not None]
    for day in np.arange(series.time.ends[1], table.ends[-1], stride):
        end = min(day + _DAYS_SCORED, *(each for each in [*events, np.inf] if each >= day))
        observed = pd.Series(table.counts[table.within(day, end)].sum(axis=0), table.decks)
        known = series.until(day)
        if end - day < _FEWEST_DAYS or observed.sum() < _FEWEST_LISTS or (play := known_play(known, day)) is None:
            continue
        starts = {"start": start_shares(known, day).without(play.illegal_decks).shares}
        for half_life in HALF_LIVES:
            weights = pd.Series(play.weights * 0.5 ** (play.ages / half_life - play.ages / HALF_LIFE))
            starts[f"half_life_{half_life}"] = weights.groupby(play.lists.entries["archetype"].to_numpy()).sum()
        gaps = {key: (each / each.sum()).sub(observed / observed.sum(), fill_value=0) for key, each in starts.items()}
        rows.append({key: gap.abs().sum() / 2 for key, gap in gaps.items()})
    return pd.DataFrame(rows)


def measure(inputs: Inputs) -> Record:
    tables = {name: errors(inputs.series(path), 28 if inputs.quick else 7) for name, path in SERIES.items()}
    return {"each": {name: {"days": len(table), **table.mean()} for name, table in tables.items()}}
