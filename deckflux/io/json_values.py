"""Values in JSON as programs store them: a number may be 4, 4.0 or "4", and a text may be null."""

import re
from contextlib import suppress
from typing import Any

import pandas as pd

from deckflux.core.errors import InputError
from deckflux.io.dates import parse_dates
from deckflux.io.values import CellError, clean


def text_of(value: object) -> str:
    return "" if value is None else clean(str(value))


def whole_of(value: object) -> int | None:
    """None for anything but a whole number that is not negative."""
    text = str(value).strip().removesuffix(".0")
    return int(text) if text.isdecimal() and len(text) < 16 else None


def moment_of(value: object) -> pd.Timestamp | None:
    """To the second; None for anything but a date."""
    with suppress(CellError):
        if pd.notna(moment := parse_dates([text_of(value)])[0]):
            return moment.floor("s")
    return None


def number_in(record: Any, key: str, file: str, place: str, *, is_percent: bool = False) -> float:
    """A count of games, or a percent. Anything else under `key` is an error."""
    value = record.get(key) if isinstance(record, dict) else None
    if isinstance(value, str) and re.fullmatch(r"\s*\d+(\.\d+)?\s*", value):
        value = float(value)
    most, wanted = (100, "a percent from 0 to 100") if is_percent else (1e15, "a count of games")
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value <= most:
        raise InputError(f"{key} is {'missing' if value is None else repr(value)}; it should be {wanted}", file, place)
    return float(value)
