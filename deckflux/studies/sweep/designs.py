"""A sweep's design: which points it runs, and what they tell of each key.

`sensitivity` splits the outcome's variance among the keys. `fisher_table` finds where along one key the whole meta
changes fastest.
"""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

import numpy as np
import pandas as pd

from deckflux.analysis.fisher import SharePath
from deckflux.core.arrays import Floats
from deckflux.core.errors import InputError
from deckflux.core.names import unknown
from deckflux.sim.scenario import Scenario
from deckflux.sim.scenario.draws import behaviour_ranges
from deckflux.sim.scenario.setup import Setup
from deckflux.sim.world.assumptions import value_at
from deckflux.studies.factors import MAX_POINTS, Factor

DESIGNS = ("grid", "lhs", "sobol")
_FEWEST_BLOCKS = 8  # of a Sobol design; a block is a pair of points and their crosses

# The default size of each design.
_GRID_STEPS = 5
_LHS_POINTS = 256
_SOBOL_BLOCKS = 64

# Outcomes that differ by less than this are equal but for the solvers' rounding.
NO_SPREAD = 1e-7
# A peak of information needs a step on each side of it.
FEWEST_VALUES = 4

_LEVEL = 0.8  # of the margins
_HARMONICS = 6  # of RBD-FAST
_FEWEST_LHS_POINTS = 48
# These keys change the simulation's noise, not the meta, so nothing tips along them.
_NOISE_KEYS = ("seed", "players", "replicates")

# The keys that a sweep varies by default, for a reader who has not named them.
ASSUMPTIONS = {
    "behaviour.field_strength": "how hard players chase win rates",
    "behaviour.char": "how loyal players are to their class",
    "behaviour.overlap": "how much players keep to their cards",
    "behaviour.frequency_strength": "how much players prefer popular decks",
    "behaviour.win_rate_strength": "how often players pick counters",
    "behaviour.imitation": "how much players copy the crowd",
    "behaviour.reconsider": "how often players reconsider their deck",
    "behaviour.loss_factor": "how soon losers switch decks",
    "patches.card_size": "how much a card's change is worth",
    "patches.ownership": "how strongly players react to a nerf",
    "patches.buff_pull": "how strongly players react to a buff",
    "bans.ownership": "how strongly players react to a ban",
    "patches.appeal_shock": "how much a patch changes a deck's appeal",
}
# By the kind of a card's event, the key of the players' reaction to it.
_PULLS = {
    "nerf": "patches.ownership",
    "buff": "patches.buff_pull",
    "ban": "bans.ownership",
    "rotation": "bans.ownership",
}


@dataclass(frozen=True, eq=False)
class Design:
    """The points of a sweep. Each has a fraction for each factor, which stands for one of its values."""

    kind: str  # one of `DESIGNS`
    factors: tuple[Factor, ...]
    fractions: Floats  # [point, factor], each in [0, 1)

    @property
    def keys(self) -> list[str]:
        return [factor.key for factor in self.factors]

    def points(self) -> list[dict[str, Any]]:
        """Each point's value of each key."""
        columns = [factor.values_at(column) for factor, column in zip(self.factors, self.fractions.T, strict=True)]
        return [dict(zip(self.keys, values, strict=True)) for values in zip(*columns, strict=True)]


def assumed_ranges(setup: Setup) -> dict[str, tuple[float, float]]:
    """The assumptions that the intervals of `run` cover, each over its 80% range."""
    ranges = {f"behaviour.{key}": ends for key, ends in behaviour_ranges(setup).items()}
    events = [event for _, event in setup.scenario.placed_events()]
    patches, uncertainty = setup.scenario.patches, setup.scenario.uncertainty
    # A run already applies the median of each [uncertainty] range, so a key moves only by the spread about that.
    of_cards = {event.kind for event in events if any(getattr(event, key, None) for key in ("card", "cards", "sets"))}
    if of_cards and (median := value_at(0.5, *uncertainty.card_size)):
        low, high = (patches.card_size * end / median for end in uncertainty.card_size)
        ranges["patches.card_size"] = low, high
    for key in (_PULLS[kind] for kind in sorted(of_cards & set(_PULLS))):
        value = attrgetter(key)(setup.scenario)
        ranges[key] = max(value * (1 - uncertainty.reaction), 0), min(value * (1 + uncertainty.reaction), 10)
    if any(event.kind in ("nerf", "buff") for event in events):
        reach = uncertainty.appeal_shock[1] - value_at(0.5, *uncertainty.appeal_shock)
        ranges["patches.appeal_shock"] = max(patches.appeal_shock - reach, 0), min(patches.appeal_shock + reach, 10)
    return {key: (low, high) for key, (low, high) in ranges.items() if low < high}


def meaning_of(key: str, scenario: Scenario) -> str:
    """What the scenario's schema says of a key; empty if nothing."""
    *steps, last = key.split(".")
    table: Any = scenario
    for step in steps:
        table = table[int(step)] if isinstance(table, list | tuple) else getattr(table, step, None)
    field = getattr(type(table), "model_fields", {}).get(last)
    return (field.description or "") if field else ""


def make_design(factors: Sequence[Factor], kind: str | None, points: int | None, seed: int) -> Design:
    """By default a grid where every key lists its values, and a Sobol design where one is a range."""
    kind = kind or ("grid" if all(factor.levels for factor in factors) or len(factors) == 1 else "sobol")
    if kind not in DESIGNS:
        raise InputError(unknown("design", kind, DESIGNS), place="--design", option="design")
    if points is not None and not 2 <= points <= MAX_POINTS:
        raise InputError(f"a sweep has 2 to {MAX_POINTS:,} points, not {points:,}", place="--points", option="points")
    if kind == "grid":
        return _grid(factors, points)
    if kind == "lhs":
        from SALib.sample import latin

        fractions = latin.sample(_unit_problem(len(factors)), points or _LHS_POINTS, seed=np.random.default_rng(seed))
    else:
        fractions = _sobol(len(factors), points, seed)
    return Design(kind, tuple(factors), np.minimum(fractions, np.nextafter(1, 0)))


def _unit_problem(factors: int) -> dict[str, Any]:
    """SALib's description of the unit cube."""
    return {"num_vars": factors, "names": [f"x{number}" for number in range(factors)], "bounds": [[0, 1]] * factors}


def _grid(factors: Sequence[Factor], points: int | None) -> Design:
    ranges = sum(not factor.levels for factor in factors)
    steps = _GRID_STEPS
    if points and ranges:
        combinations = math.prod(len(factor.levels) for factor in factors if factor.levels)
        steps = max(2, int((points / combinations) ** (1 / ranges) + 1e-9))
    stepped = tuple(factor.stepped(steps) for factor in factors)
    sizes = [len(factor.levels) for factor in stepped]
    if math.prod(sizes) > (points or MAX_POINTS):
        limit = f"the {points:,} of --points" if points else f"the limit of {MAX_POINTS:,}"
        cause = f"this grid has {' × '.join(map(str, sizes))} = {math.prod(sizes):,} points, more than {limit}"
        raise InputError(f"{cause}; use fewer values, or sample it with --design sobol", place="--vary", option="vary")
    return Design("grid", stepped, (np.array(list(itertools.product(*map(range, sizes)))) + 0.5) / sizes)


def _sobol(factors: int, points: int | None, seed: int) -> Floats:
    """Saltelli's design, with the largest power of two of blocks that fits into `points`."""
    from SALib.sample import sobol

    blocks = _SOBOL_BLOCKS if points is None else points // (factors + 2)
    if blocks < _FEWEST_BLOCKS:
        cause = f"a Sobol design of {factors} keys needs {_FEWEST_BLOCKS * (factors + 2)} points or more"
        raise InputError(f"{cause}; for fewer, use --design lhs", place="--points", option="points")
    size, rng = 1 << blocks.bit_length() - 1, np.random.default_rng(seed)
    return np.asarray(sobol.sample(_unit_problem(factors), size, calc_second_order=False, seed=rng))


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
    problem = _unit_problem(len(design.keys))
    with np.errstate(invalid="ignore"):  # a resample may not vary at all
        found = rbd_fast.analyze(problem, design.fractions[ran], outcomes[ran], _HARMONICS, conf_level=_LEVEL, seed=1)
    return {"first_order": np.array(found["S1"]), "first_order_margin": np.array(found["S1_conf"])}


def _over_sobol(design: Design, outcomes: Floats) -> dict[str, Floats]:
    from SALib.analyze import sobol

    blocks = outcomes.reshape(-1, len(design.keys) + 2)
    whole = blocks[np.isfinite(blocks).all(axis=1)]
    if len(whole) < _FEWEST_BLOCKS or np.ptp(whole) <= NO_SPREAD:
        return {}
    problem = _unit_problem(len(design.keys))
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
