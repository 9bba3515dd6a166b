"""Dates, timestamps, weeks and months as people and programs spell them."""

import datetime
import re
from collections.abc import Sequence
from typing import Literal

import pandas as pd

from deckflux.io.values import CellError, is_blank

DateOrder = Literal["day-first", "month-first"]

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_SPREADSHEET_DAYS = range(30_000, 70_000)  # serial numbers of the years 1982 to 2091
_DAY_AND_MONTH = re.compile(r"(\d{1,2})([./-]) ?(\d{1,2})\2 ?(\d{4}|\d{2})(?:(?:,? |[-_T])(.+))?")
_SINCE_1970 = re.compile(r"\d{10}(\.\d+|\d{3}|\d{6}|\d{9})?")  # in seconds, or a thousandth part and so on
_YEAR, _WEEK = r"(?P<year>(?:19|20)\d\d)", r"(?:week|wk|[ck]?w)[ .#_-]*(?P<week>\d\d?)"
_APART = r"(?:[ ,/._-]*| of )"
_YEAR_AND_WEEK = [re.compile(text, re.IGNORECASE) for text in (_YEAR + _APART + _WEEK, _WEEK + _APART + _YEAR)]
_PART_OF_YEAR = [
    re.compile(text, re.IGNORECASE)
    for text in (
        _YEAR + r"(?:[ _-]?m|[/_ -])(?P<month>\d\d?)",
        r"(?P<month>\d\d?)[/. -]" + _YEAR,
        _YEAR + _APART + r"q(?P<quarter>[1-4])",
        r"q(?P<quarter>[1-4])" + _APART + _YEAR,
    )
]
_WEEK_OF = re.compile(r"(?i)^(week (of|starting|beginning|commencing)|w/?c|from):? ")
_TO = r"(?: ?[-–] ?| to )"
_SPANS = [
    re.compile(text)
    for text in (
        rf"(?P<month>[A-Za-z]+)\.? (?P<day>\d\d?){_TO}(?:(?P<last>[A-Za-z]+)\.? )?\d\d?,? {_YEAR}",
        rf"(?P<day>\d\d?)(?: (?P<month>[A-Za-z]+))?{_TO}\d\d? (?P<last>[A-Za-z]+),? {_YEAR}",
    )
]
_TWO_DATES = re.compile(rf"(.+[ ./]\d{{4}}){_TO}.+[ ./]\d{{4}}")
# Each is rewritten so that ISO 8601 reads it, which is a hundred times as fast as reading cell by cell.
_NEARLY_ISO = (
    (r"^(\d{4}-\d\d-\d\d)(?: ?[-–/_] ?| to |\.\.)\d{4}-\d\d-\d\d$", r"\1"),
    (r"^(\d{4})\s*[年년]\s*(\d\d?)\s*[月월]\s*(\d\d?)\s*[日일]", r"\1-\2-\3"),
    (r"^((?:19|20)\d\d)(\d\d)(\d\d)[-_ T]?(\d\d)(\d\d)(\d\d)(Z?)$", r"\1-\2-\3T\4:\5:\6\7"),
    (r"^((?:19|20)\d\d)(\d\d)(\d\d)[-_ T]?(\d\d)(\d\d)$", r"\1-\2-\3T\4:\5"),
    (r"^(\d{4}[-/.]\d\d?[-/.]\d\d?)(?:[-_ T]|, | - | at )(\d\d?)[-_.:h](\d\d)[-_.:m](\d\d)(?!:)", r"\1T\2:\3:\4"),
    (r"^(\d{4}[-/.]\d\d?[-/.]\d\d?)(?:[-_ T]|, | - | at )(\d\d?)[-_.:h]?(\d\d)(?!\d)", r"\1T\2:\3"),
    (r"(:\d\d),(\d+)$", r"\1.\2"),
    (r" (?:UTC|GMT)$", "Z"),
)


def parse_dates(texts: Sequence[str], order: DateOrder | None = None) -> pd.DatetimeIndex:
    """The moments in one column, NaT where blank. A time with a zone is moved to UTC."""
    spelled = pd.Series(list(texts), dtype=object)
    dates = _iso_dates(spelled)
    if len(rewritten := spelled[dates.isna()]):
        for pattern, iso in _NEARLY_ISO:
            rewritten = rewritten.str.replace(pattern, iso, regex=True)
        dates = dates.fillna(_iso_dates(rewritten))
    others = {text: _first_day(text) for text in spelled[dates.isna()] if not is_blank(text)}
    if others:
        day_first, weeks = _is_day_first([*others.values()], order), _week_starts([*others])
        parsed = {text: weeks.get(text) or _parse_date(text, day, day_first) for text, day in others.items()}
        dates = dates.fillna(pd.to_datetime(spelled.map(parsed)).dt.as_unit("us"))
    if (odd := dates.notna() & ~dates.dt.year.between(1970, 2200)).any():
        raise CellError(spelled[odd].iloc[0], "is not a date between 1970 and 2200")
    return pd.DatetimeIndex(dates)


def month_number(text: str) -> int | None:
    """Of a month's English name, whole or cut short."""
    found = re.fullmatch(r"([a-z]{3})[a-z]{0,6}\.?", text.casefold())
    return _MONTHS.index(found[1]) + 1 if found and found[1] in _MONTHS else None


def has_month_and_year(text: str) -> bool:
    """Whether the text holds a year and the name of a month."""
    return bool(re.search("|".join(_MONTHS), text.casefold()) and re.search(r"\d{4}|\d\d?\W\w+\W\d\d", text))


def is_numeric_date(text: str) -> bool:
    if re.fullmatch(r"\d{5}(\.\d+)?", text):
        return int(text[:5]) in _SPREADSHEET_DAYS
    return bool(re.fullmatch(r"(19|20)\d{6}(\d{4}|\d{6})?", text) or _SINCE_1970.fullmatch(text))


def _iso_dates(spelled: pd.Series) -> pd.Series:
    iso = spelled.where(spelled.str.match(r"\d{4}[-/.]\d").astype(bool))
    return pd.to_datetime(iso, format="ISO8601", errors="coerce", utc=True).dt.tz_localize(None).dt.as_unit("us")


def _first_day(text: str) -> str:
    """Of a span of days; any other text as it is.

    >>> _first_day("Dec 30 - Jan 5, 2025"), _first_day("4-10 March 2024"), _first_day("Week of 2024-03-04")
    ('2024-12-30', '2024-03-04', '2024-03-04')
    """
    text = _WEEK_OF.sub("", text)
    if found := next(filter(None, (pattern.fullmatch(text) for pattern in _SPANS)), None):
        first, last = month_number(found["month"] or found["last"]), month_number(found["last"] or found["month"])
        if first and last:
            return f"{int(found['year']) - (first > last)}-{first:02}-{found['day']:0>2}"
    return both[1] if (both := _TWO_DATES.fullmatch(text)) else text


def _week_starts(texts: Sequence[str]) -> dict[str, pd.Timestamp]:
    """The Monday of each text that is a year and a week. Weeks are ISO's, unless a week 0 or 53 rules that out."""
    found = (match for text in texts for pattern in _YEAR_AND_WEEK if (match := pattern.fullmatch(text)))
    weeks = {match[0]: (int(match["year"]), int(match["week"])) for match in found}
    if late := [text for text, (_, week) in weeks.items() if week > 53]:
        raise CellError(late[0], "is not a week of the year")
    if any(week == 0 for _, week in weeks.values()):
        day_in_week_one = 7
    elif any(week > datetime.date(year, 12, 28).isocalendar().week for year, week in weeks.values()):
        day_in_week_one = 1  # as spreadsheets count
    else:
        day_in_week_one = 4
    return {text: _monday(pd.Timestamp(year, 1, day_in_week_one), week - 1) for text, (year, week) in weeks.items()}


def _monday(day: pd.Timestamp, weeks_later: int) -> pd.Timestamp:
    return day + pd.Timedelta(weeks=weeks_later, days=-day.weekday())


def _is_day_first(texts: Sequence[str], order: DateOrder | None) -> bool:
    found = [match for text in texts if (match := _DAY_AND_MONTH.fullmatch(text))]
    if order is not None:
        return order == "day-first"
    if any(int(match[1]) > 12 for match in found) or all(match[2] == "." for match in found):
        return True
    unsure = [match[0] for match in found if int(match[1]) != int(match[3])]
    if unsure and not any(int(match[3]) > 12 for match in found):
        fix = "write dates as YYYY-MM-DD, or import with --date-order day-first or month-first"
        raise CellError(unsure[0], f"could have the day or the month first; {fix}")
    return False


def _parse_date(text: str, day: str, day_first: bool) -> pd.Timestamp:
    try:
        moment = _spelled_date(day, day_first)
    except (ValueError, OverflowError):
        raise CellError(text, "is not a date; write dates as YYYY-MM-DD") from None
    return moment.tz_convert(None) if moment.tzinfo else moment


def _spelled_date(text: str, day_first: bool) -> pd.Timestamp:
    # pandas would take GMT+1 for an hour behind, as POSIX does.
    text = re.sub(r" ?(?:GMT|UTC)([+-]\d[\d:]*)(?: \(.*\))?$", r" \1", text)
    if found := _DAY_AND_MONTH.fullmatch(text):
        day, month = (found[1], found[3]) if day_first else (found[3], found[1])
        year = found[4] if len(found[4]) == 4 else f"20{found[4]}"
        date = pd.Timestamp(int(year), int(month), int(day))
        return pd.Timestamp(f"{date:%Y-%m-%d} {_with_colons(found[5])}") if found[5] else date
    if found := next(filter(None, (pattern.fullmatch(text) for pattern in _PART_OF_YEAR)), None):
        parts = {name: int(number) for name, number in found.groupdict().items()}
        return pd.Timestamp(parts["year"], parts["month"] if "month" in parts else 3 * parts["quarter"] - 2, 1)
    if _SINCE_1970.fullmatch(text):
        return pd.Timestamp(int(text[:10]), unit="s")
    if is_numeric_date(text) and float(text) < _SPREADSHEET_DAYS.stop:
        return (pd.Timestamp("1899-12-30") + pd.Timedelta(days=float(text))).round("s")
    if found := re.fullmatch(r"(\d{4}[-/.]\d\d?[-/.]\d\d?)(?:,? |[-_T])(.+)", text):
        return pd.Timestamp(f"{found[1]} {_with_colons(found[2])}")
    if has_month_and_year(text) or re.fullmatch(r"(19|20)\d{6}|\d{4}-\d\d-\d\d", text):
        moment = pd.Timestamp(text)
        year = re.search(r"(?<![\d+])(19|20)\d\d", text)
        if year is None or moment.year == int(year[0]):  # pandas may take a year for the time of day
            return moment
    raise ValueError(text)


def _with_colons(time: str) -> str:
    return re.sub(r"^\d\d?([-_.h]\d\d){1,2}", lambda found: re.sub(r"\D", ":", found[0]), time)
