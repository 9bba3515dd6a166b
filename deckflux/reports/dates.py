"""How days and lengths of time read in reports and in the terminal."""

from datetime import date

from deckflux.core.words import counted


def day_in_words(day: date, short: bool = False) -> str:
    """With the month's name, or if `short` its first three letters.

    >>> day_in_words(date(2025, 3, 9)), day_in_words(date(2025, 3, 9), short=True)
    ('9 March 2025', '9 Mar 2025')
    """
    return f"{day.day} {day:%b %Y}" if short else f"{day.day} {day:%B %Y}"


def span_in_words(days: float) -> str:
    """In weeks if they are whole, and never less than a day.

    >>> span_in_words(14), span_in_words(10.2), span_in_words(0.1)
    ('2 weeks', '10 days', '1 day')
    """
    whole = max(round(days), 1)
    return counted(whole, "day") if whole % 7 else counted(whole // 7, "week")
