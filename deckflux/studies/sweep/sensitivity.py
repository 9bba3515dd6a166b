"""How a sweep's outcome depends on its keys.

`sensitivity` splits the outcome's variance among them. `fisher_table` finds where along one key the whole meta changes
fastest.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from deckflux.analysis.fisher import SharePath
from deckflux.core.arrays import Floats
from deckflux.studies.sweep.designs import FEWEST_BLOCKS, Design, unit_problem

# Outcomes that differ by less than this are equal but for the solvers' rounding.
NO_SPREAD = 1e-7
# A peak of information needs a step on each side of it.
FEWEST_VALUES = 4

_LEVEL = 0.8  # of the margins
_HARMONICS = 6  # of RBD-FAST
_FEWEST_LHS_POINTS = 48
# These keys change the simulation's noise, not the meta, so nothing tips along them.
_NOISE_KEYS = ("seed", "players", "replicates")


def sensitivity(design: Design, outcomes: Floats) -> pd.DataFrame:
    """For each key its `first_order` and `total` index, each with the `_margin` of an 80% interval.

    The first-order index is Var(E[Y | key]) / Var(Y); the total one, E[Var(Y | all other keys)] / Var(Y), adds what
    the key does together with others. NaN in `outcomes` is a failed point. What a design cannot tell is NaN.
    """
    known = outcomes[np.isfinite(outcomes)]
    method = {"grid": _over_grid, "lhs": _over_latin_hypercube, "sobol": _over_sobol}[design.kind]
    indices = method(design, outcomes) if len(known) and np.ptp(known) > NO_SPREAD else {}
    table = pd.DataFrame({"key": design.keys})
    for name in ("first_order", "first_order_margin", "total", "total_margin"):
        table[name] = np.clip(indices.get(name, np.nan), 0, 1)
    return table


def _over_grid(design: Design, outcomes: Floats) -> dict[str, Floats]:
    """Exact for a whole grid. Failed points are left out of each mean."""
    cube = np.ma.masked_invalid(outcomes.reshape([len(factor.levels) for factor in design.factors]))
    axes = range(cube.ndim)
    first = [cube.mean(axis=tuple(set(axes) - {axis}), keepdims=True).var() for axis in axes]
    total = [cube.var(axis=axis, keepdims=True).mean() for axis in axes]
    return {"first_order": np.array(first) / cube.var(), "total": np.array(total) / cube.var()}


def _over_latin_hypercube(design: Design, outcomes: Floats) -> dict[str, Floats]:
    from SALib.analyze import rbd_fast

    ran = np.isfinite(outcomes)
    if ran.sum() < _FEWEST_LHS_POINTS:
        return {}
    problem = unit_problem(len(design.keys))
    with np.errstate(invalid="ignore"):  # a resample may not vary at all
        found = rbd_fast.analyze(problem, design.fractions[ran], outcomes[ran], _HARMONICS, conf_level=_LEVEL, seed=1)
    return {"first_order": np.array(found["S1"]), "first_order_margin": np.array(found["S1_conf"])}


def _over_sobol(design: Design, outcomes: Floats) -> dict[str, Floats]:
    from SALib.analyze import sobol

    blocks = outcomes.reshape(-1, len(design.keys) + 2)
    whole = blocks[np.isfinite(blocks).all(axis=1)]
    if len(whole) < FEWEST_BLOCKS or np.ptp(whole) <= NO_SPREAD:
        return {}
    problem = unit_problem(len(design.keys))
    with np.errstate(invalid="ignore", divide="ignore"):
        found = sobol.analyze(problem, whole.ravel(), calc_second_order=False, conf_level=_LEVEL, seed=1)
    names = {"first_order": "S1", "first_order_margin": "S1_conf", "total": "ST", "total_margin": "ST_conf"}
    return {name: found[theirs] for name, theirs in names.items()}


def fisher_table(design: Design, settings: pd.DataFrame, rows: pd.DataFrame, exact: bool) -> pd.DataFrame:
    """A row for each candidate, control key, setting of the other keys (`given`) and step from `low` to `high`.

    `settings` has a row for each point, and `rows` one for each point, candidate and deck. A point that failed is
    stepped over. Unless the shares are `exact`, a peak must stand out from their `share_error`, so it must be known.
    """
    lines = list(_lines(design, settings))
    steps: list[tuple[Any, ...]] = []
    for candidate, its_rows in rows.groupby("candidate", sort=False) if lines else ():
        wide = its_rows.set_index(["point", "archetype"])[["share", "share_error"]].unstack(fill_value=0.0)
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
    """A key that takes enough numbers while the others stand still, their setting, and its rising values by point."""
    numeric = settings[design.keys if design.kind == "grid" or len(design.keys) == 1 else []].select_dtypes("number")
    for key in (str(key) for key in numeric if key not in _NOISE_KEYS and numeric[key].nunique() >= FEWEST_VALUES):
        others = [other for other in design.keys if other != key]
        for levels, line in settings.groupby(others, sort=False) if others else [((), settings)]:
            given = ", ".join(f"{other}={level}" for other, level in zip(others, levels, strict=True))
            yield key, given, line[key].drop_duplicates().sort_values()
