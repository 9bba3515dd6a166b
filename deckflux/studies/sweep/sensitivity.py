"""How much of an outcome's variance over a design each key accounts for."""

import numpy as np
import pandas as pd

from deckflux.core.arrays import Floats
from deckflux.studies.sweep.designs import FEWEST_BLOCKS, Design, unit_problem

NO_SPREAD = 1e-7  # solvers' rounding moves an outcome by less

_CONFIDENCE = 0.8
_HARMONICS = 6
_FEWEST_LHS_POINTS = 48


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
    with np.errstate(invalid="ignore"):  # a resample may not vary at all
        found = rbd_fast.analyze(
            unit_problem(len(design.keys)),
            design.fractions[ran],
            outcomes[ran],
            _HARMONICS,
            conf_level=_CONFIDENCE,
            seed=1,
        )
    return {"first_order": np.array(found["S1"]), "first_order_margin": np.array(found["S1_conf"])}


def _over_sobol(design: Design, outcomes: Floats) -> dict[str, Floats]:
    from SALib.analyze import sobol

    blocks = outcomes.reshape(-1, len(design.keys) + 2)
    whole = blocks[np.isfinite(blocks).all(axis=1)]
    if len(whole) < FEWEST_BLOCKS or np.ptp(whole) <= NO_SPREAD:
        return {}
    problem = unit_problem(len(design.keys))
    with np.errstate(invalid="ignore", divide="ignore"):
        found = sobol.analyze(problem, whole.ravel(), calc_second_order=False, conf_level=_CONFIDENCE, seed=1)
    names = {"first_order": "S1", "first_order_margin": "S1_conf", "total": "ST", "total_margin": "ST_conf"}
    return {name: found[theirs] for name, theirs in names.items()}
