"""Where along a key the whole meta changes fastest."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from deckflux.analysis.fisher import SharePath
from deckflux.studies.sweep.designs import Design

# A peak needs a step on each side of it.
FEWEST_VALUES = 4
# These change the simulation's noise, not the meta.
_NO_CONTROLS = ("seed", "players", "replicates")


def control_keys(design: Design, settings: pd.DataFrame) -> list[str]:
    """The keys that take enough numbers while all other keys stand still."""
    if design.kind != "grid" and len(design.keys) > 1:
        return []
    numeric = settings[design.keys].select_dtypes("number")
    return [key for key in map(str, numeric) if key not in _NO_CONTROLS and numeric[key].nunique() >= FEWEST_VALUES]


def fisher_table(design: Design, settings: pd.DataFrame, rows: pd.DataFrame, exact: bool) -> pd.DataFrame:
    """A row for each candidate, control key, setting of the other keys (`given`) and step from `low` to `high`.

    `settings` has a row for each point, and `rows` one for each point, candidate and deck. A point that failed is
    stepped over. Unless the shares are `exact`, a peak must stand out from their `share_error`, so it must be known.
    """
    lines = list(_lines(design, settings))
    steps: list[tuple[Any, ...]] = []
    for candidate, own in rows.groupby("candidate", sort=False) if lines else ():
        wide = own.set_index(["point", "archetype"])[["share", "share_error"]].unstack(fill_value=0.0)
        decks, shares = wide["share"].columns, wide["share"].to_numpy()
        errors = np.zeros_like(shares) if exact else wide["share_error"].to_numpy()
        for key, given, line in lines:
            places = wide.index.get_indexer(line.index)
            values, places = line.to_numpy(float)[places >= 0], places[places >= 0]
            if len(values) < 2:
                continue
            path = SharePath(values, shares[places], errors[places])
            peaks, moves = path.peaks(), np.diff(path.shares, axis=0)
            steps += [
                (
                    *(candidate, key, given, *values[step : step + 2], information, step in peaks),
                    *(np.abs(move).sum() / 2, decks[move.argmin()], decks[move.argmax()]),
                )
                for step, (information, move) in enumerate(zip(path.information, moves, strict=True))
            ]
    columns = ["candidate", "key", "given", "low", "high", "information", "tips", "moved", "loser", "gainer"]
    return pd.DataFrame(steps, columns=columns).astype({"tips": bool})


def _lines(design: Design, settings: pd.DataFrame) -> Iterator[tuple[str, str, "pd.Series[float]"]]:
    """A control key, the other keys' setting in words, and the key's rising values by point."""
    for key in control_keys(design, settings):
        others = [other for other in design.keys if other != key]
        for levels, line in settings.groupby(others, sort=False) if others else [((), settings)]:
            given = ", ".join(f"{other}={level}" for other, level in zip(others, levels, strict=True))
            yield key, given, line[key].drop_duplicates().sort_values()
