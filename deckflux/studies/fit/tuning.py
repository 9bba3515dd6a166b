"""Tune a few keys so that a replay matches a series."""

from collections.abc import Callable, Collection

import numpy as np
from scipy.optimize import minimize, minimize_scalar

from deckflux.analysis.dynamics import Dynamics
from deckflux.core.arrays import Floats
from deckflux.sim.choice.behaviour import Behaviour, bounds
from deckflux.sim.choice.terms import TERMS
from deckflux.studies.fit.estimate import SCALES
from deckflux.studies.fit.reach import SHOWN_BY_SHARES
from deckflux.studies.fit.replay import Replay

# The search's first step in each key: a factor for those in _FACTORS, and otherwise a sum.
_FACTORS = {"newcomer_appeal": 2.0, "reconsider": 1.6}
_FACTORS |= {term.key: 1.5 for term in TERMS if term.is_factor and term.key in SHOWN_BY_SHARES}
_STEPS = {key: SCALES[key] / 3 for key in SHOWN_BY_SHARES} | {"fade": 0.04} | _FACTORS
_REPLAYS_A_KEY = 20
# In log distance: what a move costs for each squared step, and what it must gain to be kept at all.
_STEP_COST, _LEAST_GAIN = 0.002, 0.005
_MOST_DRIFT = 0.8


def tune(replay: Replay, start: Behaviour, settled: Collection[str], done: Callable[[], None]) -> dict[str, float]:
    """The keys, other than those `settled`, whose change brings the replay closer; and `drift`.

    A random walk can only add to the expected distance, so drift is set last, by how lively the replay should be.
    `done` is called after each of the two searches.
    """
    steady = start.model_copy(update={"drift": 0.0})
    closer = _closest(replay, steady, [key for key in _STEPS if key not in settled])
    done()
    drift = _liveliest(replay, steady.model_copy(update=closer))
    done()
    return closer | {"drift": drift}


def _closest(replay: Replay, start: Behaviour, keys: list[str]) -> dict[str, float]:
    """By Nelder and Mead's method, in steps from `start`."""

    def value(key: str, steps: float) -> float:
        first = getattr(start, key)
        moved = first * _STEPS[key] ** steps if key in _FACTORS else first + _STEPS[key] * steps
        return float(f"{np.clip(moved, *bounds(key)):.3g}")

    def cost(steps: Floats) -> float:
        behaviour = start.model_copy(update=dict(zip(keys, map(value, keys, steps), strict=True)))
        return float(np.log(replay.distance(replay.runs(behaviour)) + 1e-4) + _STEP_COST * steps @ steps)

    # A key at its greatest value can only go down.
    first_steps = np.diag([-1.0 if value(key, 1) >= bounds(key)[1] else 1.0 for key in keys])
    simplex = np.vstack([np.zeros(len(keys)), first_steps])
    limits = {"maxfev": _REPLAYS_A_KEY * len(keys), "xatol": 0.05, "fatol": _LEAST_GAIN / 2}
    best = minimize(cost, simplex[0], method="Nelder-Mead", options={"initial_simplex": simplex, **limits})  # type: ignore[call-overload]
    steps, least = best.x, best.fun
    for unit in np.eye(len(keys)):
        if (without := cost(steps * (1 - unit))) < least + _LEAST_GAIN:
            steps, least = steps * (1 - unit), without
    return {key: value(key, own) for key, own in zip(keys, steps, strict=True) if own}


def _liveliest(replay: Replay, steady: Behaviour) -> float:
    """The drift under which the replay's dynamics are most like the observed ones."""

    def cost(drift: float) -> float:
        return _unlikeness(replay.dynamics(replay.runs(steady.model_copy(update={"drift": drift}))), replay.observed)

    best = minimize_scalar(cost, bounds=(0, _MOST_DRIFT), method="bounded", options={"xatol": 0.03})
    return round(float(best.x), 2) if best.fun < cost(0.0) else 0.0


def _unlikeness(replayed: Dynamics, observed: Dynamics) -> float:
    """Squared gaps, each over about what chance alone makes of it: 10% of turnover, half the leaders, half a bit."""
    turnover = np.log((replayed.turnover + 1e-3) / (observed.turnover + 1e-3)) / 0.1
    leaders = np.log(replayed.leaders / observed.leaders) / 0.5
    entropy = (replayed.entropy_mean - observed.entropy_mean) / 0.5
    return float(np.nansum(np.square([turnover, leaders, entropy])))
