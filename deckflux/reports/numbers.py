"""How numbers read in reports and in the terminal."""

import math
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd


def percent(fraction: float) -> str:
    return f"{fraction:.1%}"


def whole_percent(fraction: float) -> str:
    return f"{fraction:.0%}"


def points(fraction: float) -> str:
    """A change in percentage points, with its sign.

    >>> points(-0.031), points(0.02), points(-0.0001)
    ('−3.1', '+2.0', '0.0')
    """
    rounded = round(100 * fraction, 1)
    return f"{rounded:+.1f}".replace("-", "−") if rounded else "0.0"


def decimals(places: int) -> Callable[[float], str]:
    """With a true minus sign, and none for a value that rounds to 0.

    >>> decimals(2)(-1.234), decimals(2)(-0.001)
    ('−1.23', '0.00')
    """
    return lambda value: f"{value:z.{places}f}".replace("-", "−")


bits = decimals(3)


def whole_number(value: float) -> str:
    return f"{value:,.0f}"


def fine_percent(fraction: float) -> str:
    return f"{fraction:.2%}"


def percent_range(low: float, high: float) -> str:
    """Empty if it is not known.

    >>> percent_range(0.084, 0.29)
    '8.4–29.0%'
    """
    return "" if math.isnan(low) else f"{100 * low:.1f}–{high:.1%}"


def plain(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"
    return f"{value:,}" if isinstance(value, int) and abs(value) >= 10_000 else str(value)


def format_table(
    table: "pd.DataFrame", formats: Mapping[str, Callable[[float], str]] | None = None
) -> tuple[list[str], list[list[str]], list[bool]]:
    """A table's header, its rows as text, and which columns are numeric."""
    columns = [
        [
            "–" if missing else (formats or {}).get(str(name), plain)(value)
            for value, missing in zip(column.tolist(), column.isna(), strict=True)
        ]
        for name, column in table.items()
    ]
    header = [str(name).replace("_", " ") for name in table.columns]
    return header, [list(row) for row in zip(*columns, strict=True)], [kind.kind in "iuf" for kind in table.dtypes]
