"""The values to try for scenario keys and for the settings of an engine, as `--vary` gives them."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from deckflux.core.arrays import Floats
from deckflux.core.errors import InputError
from deckflux.core.names import fold, unknown
from deckflux.engines import UserEngine
from deckflux.io.text import parse_toml
from deckflux.sim.scenario import Scenario, parse_settings

MAX_FACTORS = 30
MAX_POINTS = 100_000
# By default a setting moves so many steps each way at most, and a range of it has so many.
_USUAL_STEPS, _RANGE_STEPS = 10, 20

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


def read_factors(vary: Mapping[str, Any], scenario: Scenario, engine: UserEngine | None = None) -> list[Factor]:
    """Factors whose keys exist, and whose levels and ends the scenario or the engine accepts."""
    if len(vary) > MAX_FACTORS:
        raise InputError(f"{len(vary)} keys are more than the limit of {MAX_FACTORS}", place="--vary", option="vary")
    factors = []
    for written, given in vary.items():
        key = re.sub(r"\[(\d+)]", r".\1", written)
        if engine and (written in engine.settings or key.partition(".")[0] not in Scenario.model_fields):
            factors.append(_read_factor(_setting_name(written, engine), given, engine))
        else:
            factors.append(_read_factor(key, given, scenario))
    if len({factor.key for factor in factors}) < len(factors):
        raise InputError("one key is given twice, in two spellings", place="--vary", option="vary")
    return factors


def setting_levels(vary: Mapping[str, Any], engine: UserEngine) -> dict[str, list[Any]]:
    """By setting, the values that `vary` gives it. Without any, the `usual_levels` of each."""
    factors = [_read_factor(_setting_name(key, engine), given, engine) for key, given in vary.items()]
    levels = {factor.key: list(factor.stepped(_RANGE_STEPS + 1).levels) for factor in factors}
    return levels or {name: usual_levels(value) for name, value in engine.settings.items()}


def usual_levels(value: Any) -> list[Any]:
    """A number in steps of about a tenth of it, or a switch both ways. Anything else has none.

    A number keeps its sign, and at most doubles, or grows by 3 if it is whole. A fraction stays one.

    >>> usual_levels(2), usual_levels(30)[9:12], usual_levels(0.9)[-3:]
    ([1, 2, 3, 4, 5], [30, 33, 36], [0.81, 0.9, 0.99])
    """
    if not is_number(value):
        return [False, True] if isinstance(value, bool) else []
    step: float
    if isinstance(value, int):
        step, most = max(round(abs(value) / 10), 1), max(2 * abs(value), abs(value) + 3)
    else:
        step, most = float(f"{abs(value) / 10 or 0.1:.1g}"), 1 if abs(value) < 1 else 2 * abs(value)
    counts = range(-_USUAL_STEPS, _USUAL_STEPS + 1)
    levels = (type(value)(_rounded(round(value + step * count, 12))) for count in counts)
    return [level for level in levels if abs(level) <= most and (level * value > 0 or not value)]


def is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _setting_name(key: str, engine: UserEngine) -> str:
    by_fold = {fold(name): name for name in engine.settings}
    if not (name := by_fold.get(fold(key)) or by_fold.get(fold(key).removeprefix("settings."))):
        raise InputError(unknown("engine setting", key, engine.settings), code="unknown_setting", option="vary")
    return name


def _read_factor(key: str, given: Any, owner: Scenario | UserEngine) -> Factor:
    if key.startswith("uncertainty."):
        raise InputError("a sweep has no intervals, so this changes nothing; vary behaviour or patches", place=key)
    if isinstance(given, str):
        given = written_range(given) or given
    if isinstance(given, tuple):
        return _read_range(key, given, owner)
    if isinstance(given, str) and re.match(rf"{_NUMBER}(:|\.\.|[-–]\s*\d[\d.]*\s*$)", given):
        raise InputError(f"{given!r} is not a range; {_SPELLING}", place=key)
    levels = _values_in(given) if isinstance(given, str) else given
    if not hasattr(levels, "__len__") or len(levels) < 2:
        raise InputError(f"this needs two values or more: {_SPELLING}. To fix a key, use --set", place=key)
    _check_count(key, len(levels))
    levels = [level.item() if isinstance(level, np.generic) else level for level in levels]
    if len(set(map(repr, levels))) < len(levels):
        raise InputError(f"a value is listed twice in {given!r:.80}; write decimals with a point", place=key)
    if isinstance(owner, UserEngine):
        return Factor(key, tuple(_value_of(owner, key, level) for level in levels))
    for level in levels:
        owner.with_settings({key: level})
    return Factor(key, tuple(levels))


def _values_in(text: str) -> list[Any]:
    try:
        return list(parse_toml(f"values = [{text}]")["values"])
    except InputError:
        return [parse_settings([f"value={part}"])["value"] for part in text.split(",") if part.strip()]


def _read_range(key: str, given: tuple[Any, ...], owner: Scenario | UserEngine) -> Factor:
    if len(given) not in (2, 3) or not all(isinstance(end, int | float | np.number) for end in given):
        raise InputError(f"a range is (low, high) or (low, high, steps), not {given}; put values in a list", place=key)
    low, high = float(given[0]), float(given[1])
    if not (math.isfinite(high - low) and low < high):
        raise InputError(f"a range runs from low to high, so not from {low:g} to {high:g}", place=key)
    taken = [_value_of(owner, key, end) for end in (low, high)]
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


def _value_of(owner: Scenario | UserEngine, key: str, given: Any) -> Any:
    """The value as the key takes it."""
    if isinstance(owner, UserEngine):
        return owner.checked({key: given})[key]
    value: Any = owner.with_settings({key: given}).to_dict()
    for step in key.split("."):
        value = value[int(step)] if isinstance(value, list) else value.get(step)
    return value


def _rounded(value: float) -> float:
    """Short enough to copy from the table into `--set`, and get the same run."""
    return float(f"{value:.10g}")
