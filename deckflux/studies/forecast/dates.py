"""A forecast's time in words: dates and weeks, where the series has them."""

import pandas as pd

from deckflux.core.words import counted
from deckflux.reports.dates import day_in_words, span_in_words
from deckflux.studies.backtest.clock import Clock


def period_in_words(clock: Clock, ahead: int) -> str:
    """The period that lies this many steps after the last one, in words that can follow "for"."""
    if not clock.is_dated:
        if ahead > 1:
            return f"{length_in_words(clock, ahead)} ahead"
        return f"the {'next' if ahead else 'last'} {'week' if clock.days == 7 else 'period'}"
    first, last = clock.start(ahead), clock.start(ahead + 1) - pd.Timedelta(days=1)
    if clock.is_monthly:
        return f"{first:%B %Y}"
    start, end = day_in_words(first, short=True), day_in_words(last, short=True)
    if clock.is_irregular and ahead:
        return f"about {start}"
    if clock.is_irregular or last <= first:
        return start
    if first.year != last.year:
        return f"{start} – {end}"
    if first.month != last.month:
        return f"{first.day} {first:%b} – {end}"
    return f"{first.day}–{end}"


def length_in_words(clock: Clock, steps: int) -> str:
    """How long this many steps are."""
    if clock.is_monthly:
        return counted(steps, "month")
    if not clock.days:
        return counted(steps, "period")
    length = span_in_words(steps * clock.days)
    return f"about {length}" if clock.is_irregular else length
