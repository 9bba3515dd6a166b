"""How numbers, intervals, dates and tables read in reports and in the terminal."""

import math
from collections.abc import Callable, Mapping, Sequence
from datetime import date
from typing import TYPE_CHECKING, Any

from deckflux.core.words import counted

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


def interval(low: float, high: float, format: Callable[[float], str] = percent) -> str:
    """From `low` to `high`; empty if either is not known. Beside a sign, a dash would read as a minus.

    >>> interval(0.084, 0.29), interval(0.81, 0.98, decimals(2)), interval(-0.031, 0.02, points)
    ('8.4–29.0%', '0.81–0.98', '−3.1 to +2.0')
    """
    if math.isnan(low) or math.isnan(high):
        return ""
    first, last = format(low), format(high)
    return f"{first.removesuffix('%')}–{last}" if first[0].isdigit() and last[0].isdigit() else f"{first} to {last}"


def with_interval(value: float, low: float, high: float, format: Callable[[float], str] = percent) -> str:
    """A value and, if that is known, its interval.

    >>> with_interval(0.12, 0.084, 0.29)
    '12.0% (8.4–29.0%)'
    """
    return f"{format(value)} ({ends})" if (ends := interval(low, high, format)) else format(value)


def rounded_share(share: float) -> str:
    """As a headline has it: in whole percents, unless it is small."""
    return whole_percent(share) if share >= 0.05 else percent(share)


def likely_share(share: float, low: float, high: float) -> str:
    format = whole_percent if share >= 0.05 else percent
    return f"{format(share)} of play (likely {interval(low, high, format)})"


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


def day_in_words(day: date, short: bool = False) -> str:
    """With the month's name, or if `short` its first three letters.

    >>> day_in_words(date(2025, 3, 9)), day_in_words(date(2025, 3, 9), short=True)
    ('9 March 2025', '9 Mar 2025')
    """
    return f"{day.day} {day:%b %Y}" if short else f"{day.day} {day:%B %Y}"


def periods_in_words(periods: Sequence[object], period_days: float | None) -> str:
    """When these consecutive periods are, by their dates if they have any.

    >>> periods_in_words(["2025-03-09", "2025-03-16"], 7), periods_in_words([3, 4, 5], 7)
    ('the 2 weeks from 9 March 2025', 'periods 3 to 5')
    """
    from deckflux.core.period_labels import is_date  # which loads pandas

    ends = list(dict.fromkeys(map(str, (periods[0], periods[-1]))))
    if not is_date(periods[0]):
        return f"period{'s' * (len(periods) > 1)} {' to '.join(ends)}"
    days = [date.fromisoformat(end[:10]) for end in ends]
    if not period_days:
        return f"the period{'s' * (len(periods) > 1)} of {' to '.join(map(day_in_words, days))}"
    span = span_in_words((days[-1] - days[0]).days + period_days)
    return f"the {span.removeprefix('1 ')} from {day_in_words(days[0])}"


def span_in_words(days: float) -> str:
    """In weeks if they are whole, and never less than a day.

    >>> span_in_words(14), span_in_words(10.2), span_in_words(0.1)
    ('2 weeks', '10 days', '1 day')
    """
    whole = max(round(days), 1)
    return counted(whole, "day") if whole % 7 else counted(whole // 7, "week")
