"""Between values and the text in a form's fields."""

import math
from collections.abc import Mapping
from contextlib import suppress

from deckflux.core.errors import InputError


def typed_number(text: str, label: str, low: float, high: float) -> float:
    """What was typed into the field `label`, or an error that says what it takes."""
    if not low <= (number := _read(text)) <= high:
        raise _refusal(text, label, f"a number from {low:,} to {high:,}")
    return number


def typed_count(text: str, label: str, low: int, high: int) -> int:
    if not (low <= (number := _read(text)) <= high and number.is_integer()):
        raise _refusal(text, label, f"a whole number from {low:,} to {high:,}")
    return int(number)


def typed_fractions(by_deck: Mapping[str, str], low: float, high: float) -> dict[str, float]:
    """From a percentage, or points, for each deck."""
    return {deck: round(typed_number(text, deck, low, high) / 100, 12) for deck, text in by_deck.items()}


def as_percentages(by_deck: Mapping[str, float]) -> dict[str, str]:
    """The reverse of `typed_fractions`."""
    return {deck: f"{100 * fraction:.10g}" for deck, fraction in by_deck.items()}


def as_text(value: object) -> str:
    """A rule or a reading option, as its field shows it."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, Mapping):
        return ", ".join(f"{key}={item}" for key, item in value.items())
    return "; ".join(value) if isinstance(value, list) else str(value)


def _read(text: str) -> float:
    with suppress(ValueError):
        return float(text.strip().removesuffix("%").replace("−", "-"))
    return math.nan


def _refusal(text: str, label: str, wanted: str) -> InputError:
    return InputError(f"“{label}” takes {wanted}" + (f", not {text!r}" if text.strip() else ""))
