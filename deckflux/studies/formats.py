"""Number formats that several studies use, beside those of `reports.numbers`."""

from collections.abc import Callable

import pandas as pd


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
    return "" if pd.isna(low) else f"{100 * low:.1f}–{high:.1%}"
