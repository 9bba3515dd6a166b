"""A forecast's time in words: dates and weeks, where the series has them."""

import pandas as pd

from deckflux.core.words import counted
from deckflux.studies.backtest.clock import Clock


def day_in_words(date: pd.Timestamp) -> str:
    return f"{date.day} {date:%b %Y}"


def period_in_words(clock: Clock, ahead: int) -> str:
    """The period that lies this many steps after the last one, in words that can follow "for"."""
    if not clock.is_dated:
        if ahead > 1:
            return f"{length_in_words(clock, ahead)} ahead"
        return f"the {'next' if ahead else 'last'} {'week' if clock.days == 7 else 'period'}"
    first, last = clock.start(ahead), clock.start(ahead + 1) - pd.Timedelta(days=1)
    if clock.is_monthly:
        return f"{first:%B %Y}"
    if clock.is_irregular and ahead:
        return f"about {day_in_words(first)}"
    if clock.is_irregular or last <= first:
        return day_in_words(first)
    if first.year != last.year:
        return f"{day_in_words(first)} – {day_in_words(last)}"
    if first.month != last.month:
        return f"{first.day} {first:%b} – {day_in_words(last)}"
    return f"{first.day}–{day_in_words(last)}"


def length_in_words(clock: Clock, steps: int) -> str:
    """How long this many steps are."""
    if clock.is_monthly:
        return counted(steps, "month")
    if not clock.days:
        return counted(steps, "period")
    days = max(round(steps * clock.days), 1)
    length = counted(days, "day") if days % 7 else counted(days // 7, "week")
    return f"about {length}" if clock.is_irregular else length
