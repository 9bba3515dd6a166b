"""Which points a sweep runs: the scenario keys that it varies (its factors), and the design that combines them."""

import itertools
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from deckflux.core.arrays import Floats
from deckflux.core.errors import InputError
from deckflux.core.names import unknown
from deckflux.io.text import parse_toml
from deckflux.sim.scenario import Scenario, parse_settings
from deckflux.sim.scenario.draws import behaviour_ranges
from deckflux.sim.scenario.setup import Setup
from deckflux.sim.world.assumptions import value_at

MAX_FACTORS = 30
MAX_POINTS = 100_000
DESIGNS = ("grid", "lhs", "sobol")
FEWEST_BLOCKS = 8  # of a Sobol design; a block is a pair of points and their crosses

# The default size of each design.
_GRID_STEPS = 5
_LHS_POINTS = 256
_SOBOL_BLOCKS = 64

_NUMBER = r"\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*"
_RANGE = re.compile(rf"{_NUMBER}:{_NUMBER}(?::\s*(\d{{1,12}})\s*)?")
_SPELLING = "write a list such as 1,2,3, a range such as 0:0.8, or 0:0.8:5 for five even steps"


@dataclass(frozen=True)
class Factor:
    """A key with either `levels`, or a range from `low` to `high`."""

    key: str
    levels: tuple[Any, ...] = ()
    low: float = 0.0
    high: float = 0.0
    whole: bool = False  # the key takes only whole numbers

    def stepped(self, steps: int) -> "Factor":
        """With a range turned into evenly spaced levels."""
        if self.levels:
            return self
        values = np.linspace(self.low, self.high, steps).tolist()
        return replace(self, levels=tuple(dict.fromkeys(map(round if self.whole else _rounded, values))))

    def values_at(self, fractions: Floats) -> list[Any]:
        """The values that fractions in [0, 1) stand for. All are equally likely."""
        if self.levels:
            return [self.levels[int(fraction * len(self.levels))] for fraction in fractions]
        if self.whole:
            return [int(self.low) + int(fraction * (self.high - self.low + 1)) for fraction in fractions]
        return [_rounded(self.low + fraction * (self.high - self.low)) for fraction in fractions]

    def describe(self) -> str:
        if not self.levels:
            return f"{self.low:.4g} to {self.high:.4g}"
        shown = self.levels if len(self.levels) <= 8 else (*self.levels[:3], "…", self.levels[-1])
        return ", ".join(f"{level:.4g}" if isinstance(level, float) else str(level) for level in shown)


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


# Factors


def parse_vary(options: Iterable[str]) -> dict[str, str]:
    """Split each `KEY=VALUES` of the command line."""
    vary: dict[str, str] = {}
    for option in options:
        key, _, values = (part.strip() for part in option.partition("="))
        if not (key and values):
            raise InputError(
                f"write KEY=VALUES, as in behaviour.char=1:3, not {option!r}", place="--vary", option="vary"
            )
        if key in vary:
            raise InputError(f"{key} is given twice; list all its values in one --vary", place="--vary", option="vary")
        vary[key] = values
    return vary


def written_range(text: str) -> tuple[float, ...] | None:
    """The numbers of `LOW:HIGH` or `LOW:HIGH:STEPS`; None for any other text."""
    written = _RANGE.fullmatch(text)
    return (float(written[1]), float(written[2]), *([int(written[3])] if written[3] else [])) if written else None


def read_factors(vary: Mapping[str, Any], scenario: Scenario) -> list[Factor]:
    """Factors whose keys exist, and whose levels and ends the scenario accepts."""
    if len(vary) > MAX_FACTORS:
        raise InputError(f"{len(vary)} keys are more than the limit of {MAX_FACTORS}", place="--vary", option="vary")
    factors = [_read_factor(re.sub(r"\[(\d+)]", r".\1", key), given, scenario) for key, given in vary.items()]
    if len({factor.key for factor in factors}) < len(factors):
        raise InputError("one key is given twice, in two spellings", place="--vary", option="vary")
    return factors


def assumed_ranges(setup: Setup) -> dict[str, tuple[float, float]]:
    """The assumptions that the intervals of `run` cover, each over its 80% range."""
    ranges = {f"behaviour.{key}": ends for key, ends in behaviour_ranges(setup).items()}
    events = [event for _, event in setup.scenario.placed_events()]
    patches, uncertainty = setup.scenario.patches, setup.scenario.uncertainty
    # A run already applies the median of each [uncertainty] range, so a key moves only by the spread about that.
    if any(getattr(event, "card", None) for event in events):
        if median := value_at(0.5, *uncertainty.card_size):
            low, high = (patches.card_size * end / median for end in uncertainty.card_size)
            ranges["patches.card_size"] = low, high
        for key, kinds in (("ownership", ("nerf", "ban")), ("buff_pull", ("buff",))):
            if any(event.kind in kinds and getattr(event, "card", None) for event in events):
                # `reaction` is a step of the square root of a pull, which is half as large as a step of its log.
                value, reach = getattr(patches, key), 2 * uncertainty.reaction
                ranges[f"patches.{key}"] = max(value - reach, 0), min(value + reach, 10)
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


def _read_factor(key: str, given: Any, scenario: Scenario) -> Factor:
    if key.startswith("uncertainty."):
        raise InputError("a sweep has no intervals, so this changes nothing; vary behaviour or patches", place=key)
    if isinstance(given, str):
        given = written_range(given) or given
    if isinstance(given, tuple):
        return _read_range(key, given, scenario)
    if isinstance(given, str) and re.match(rf"{_NUMBER}(:|\.\.|[-–]\s*\d[\d.]*\s*$)", given):
        raise InputError(f"{given!r} is not a range; {_SPELLING}", place=key)
    levels = _values_in(given) if isinstance(given, str) else given
    if not hasattr(levels, "__len__") or len(levels) < 2:
        raise InputError(f"this needs two values or more: {_SPELLING}. To fix a key, use --set", place=key)
    _check_count(key, len(levels))
    levels = [level.item() if isinstance(level, np.generic) else level for level in levels]
    if len(set(map(repr, levels))) < len(levels):
        raise InputError(f"a value is listed twice in {given!r:.80}; write decimals with a point", place=key)
    for level in levels:
        scenario.with_settings({key: level})
    return Factor(key, tuple(levels))


def _values_in(text: str) -> list[Any]:
    try:
        return list(parse_toml(f"values = [{text}]")["values"])
    except InputError:
        return [parse_settings([f"value={part}"])["value"] for part in text.split(",") if part.strip()]


def _read_range(key: str, given: tuple[Any, ...], scenario: Scenario) -> Factor:
    if len(given) not in (2, 3) or not all(isinstance(end, int | float | np.number) for end in given):
        raise InputError(f"a range is (low, high) or (low, high, steps), not {given}; put values in a list", place=key)
    low, high = float(given[0]), float(given[1])
    if not (math.isfinite(high - low) and low < high):
        raise InputError(f"a range runs from low to high, so not from {low:g} to {high:g}", place=key)
    taken = [_value_of(scenario.with_settings({key: end}), key) for end in (low, high)]
    factor = Factor(key, low=low, high=high, whole=all(isinstance(value, int) for value in taken))
    if len(given) == 2:
        return factor
    if given[2] < 2 or given[2] % 1:
        raise InputError(f"a range needs a whole number of steps, 2 or more, not {given[2]}", place=key)
    _check_count(key, int(given[2]))
    return factor.stepped(int(given[2]))


def _check_count(key: str, levels: int) -> None:
    if levels > MAX_POINTS:
        raise InputError(f"{levels:,} values are more than the limit of {MAX_POINTS:,} points", place=key)


def _value_of(scenario: Scenario, key: str) -> Any:
    value: Any = scenario.to_dict()
    for step in key.split("."):
        value = value[int(step)] if isinstance(value, list) else value.get(step)
    return value


def _rounded(value: float) -> float:
    """Short enough to copy from the table into `--set`, and get the same run."""
    return float(f"{value:.10g}")


# Designs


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
    if blocks < FEWEST_BLOCKS:
        cause = f"a Sobol design of {factors} keys needs {FEWEST_BLOCKS * (factors + 2)} points or more"
        raise InputError(f"{cause}; for fewer, use --design lhs", place="--points", option="points")
    rng = np.random.default_rng(seed)
    return np.asarray(
        sobol.sample(unit_problem(factors), 1 << blocks.bit_length() - 1, calc_second_order=False, seed=rng)
    )
