"""Which points a sweep runs."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from deckflux.core.arrays import Floats
from deckflux.core.errors import InputError
from deckflux.core.names import unknown
from deckflux.studies.sweep.factors import MAX_POINTS, Factor

DESIGNS = ("grid", "lhs", "sobol")
FEWEST_BLOCKS = 8  # of a Sobol design; a block is a pair of points and their crosses

_GRID_STEPS = 5
_LHS_POINTS = 256
_SOBOL_BLOCKS = 64


@dataclass(frozen=True, eq=False)
class Design:
    kind: str
    factors: tuple[Factor, ...]
    fractions: Floats  # [point, factor], each in [0, 1)

    @property
    def keys(self) -> list[str]:
        return [factor.key for factor in self.factors]

    def points(self) -> list[dict[str, Any]]:
        columns = [factor.values_at(column) for factor, column in zip(self.factors, self.fractions.T, strict=True)]
        return [dict(zip(self.keys, values, strict=True)) for values in zip(*columns, strict=True)]


def make_design(factors: Sequence[Factor], kind: str | None, points: int | None, seed: int) -> Design:
    """By default a grid where every key lists its values, and a Sobol design where one is a range."""
    kind = kind or ("grid" if all(factor.levels for factor in factors) or len(factors) == 1 else "sobol")
    if kind not in DESIGNS:
        raise InputError(unknown("design", kind, DESIGNS), place="--design")
    if points is not None and not 2 <= points <= MAX_POINTS:
        raise InputError(f"a sweep has 2 to {MAX_POINTS:,} points, not {points:,}", place="--points")
    if kind == "grid":
        return _grid(factors, points)
    if kind == "lhs":
        from SALib.sample import latin

        fractions = latin.sample(unit_problem(len(factors)), points or _LHS_POINTS, seed=np.random.default_rng(seed))
    else:
        fractions = _sobol(len(factors), points, seed)
    return Design(kind, tuple(factors), np.minimum(fractions, np.nextafter(1, 0)))


def unit_problem(factors: int) -> dict[str, Any]:
    """SALib's description of the unit cube."""
    return {"num_vars": factors, "names": [f"x{number}" for number in range(factors)], "bounds": [[0, 1]] * factors}


def _grid(factors: Sequence[Factor], points: int | None) -> Design:
    ranges = sum(not factor.levels for factor in factors)
    steps = _GRID_STEPS
    if points and ranges:
        listed = math.prod(len(factor.levels) for factor in factors if factor.levels)
        steps = max(2, int((points / listed) ** (1 / ranges) + 1e-9))
    stepped = tuple(factor.stepped(steps) for factor in factors)
    sizes = [len(factor.levels) for factor in stepped]
    if math.prod(sizes) > (points or MAX_POINTS):
        limit = f"the {points:,} of --points" if points else f"the limit of {MAX_POINTS:,}"
        cause = f"this grid has {' × '.join(map(str, sizes))} = {math.prod(sizes):,} points, more than {limit}"
        raise InputError(f"{cause}; use fewer values, or sample it with --design sobol", place="--vary")
    return Design("grid", stepped, (np.array(list(itertools.product(*map(range, sizes)))) + 0.5) / sizes)


def _sobol(factors: int, points: int | None, seed: int) -> Floats:
    """Saltelli's design, with the largest power of two of blocks that fits into `points`."""
    from SALib.sample import sobol

    blocks = _SOBOL_BLOCKS if points is None else points // (factors + 2)
    if blocks < FEWEST_BLOCKS:
        cause = f"a Sobol design of {factors} keys needs {FEWEST_BLOCKS * (factors + 2)} points or more"
        raise InputError(f"{cause}; for fewer, use --design lhs", place="--points")
    rng = np.random.default_rng(seed)
    return np.asarray(
        sobol.sample(unit_problem(factors), 1 << blocks.bit_length() - 1, calc_second_order=False, seed=rng)
    )
