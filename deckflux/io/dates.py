"""Dates, weeks, months, period numbers and patch versions, as people and programs spell them."""

import datetime
import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise
from typing import Literal

import pandas as pd

from deckflux.core.period_labels import VERSION, version_key
from deckflux.io.values import CellError, is_blank, parse_numbers

DateOrder = Literal["day-first", "month-first"]

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_SPREADSHEET_DAYS = range(30_000, 70_000)  # serial numbers of the years 1982 to 2091
_DAY_AND_MONTH = re.compile(r"(\d{1,2})([./-]) ?(\d{1,2})\2 ?(\d{4}|\d{2})(?:(?:,? |[-_T])(.+))?")
_SINCE_1970 = re.compile(r"(?P<seconds>\d{10})(\.\d+|\d{3}|\d{6}|\d{9})?")  # or milliseconds, and so on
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
_ZONE = r" ?(?:Z|(?:GMT|UTC)?[+-]\d\d?(?::?\d\d)?|UTC|[A-Z]{1,3}T)(?: ?[(\[].*[)\]])?"
_ZONED = re.compile(rf"([^:]*+:\d\d[\d:.,]*+(?: ?[AaPp][Mm])?|[\d-]+T[\d.]++){_ZONE}")
# Each is rewritten so that ISO 8601 reads it, which is a hundred times as fast as reading cell by cell.
_NEARLY_ISO = (
    (r"^(\d{4}-\d\d-\d\d)(?: ?[-–/_] ?| to |\.\.)\d{4}-\d\d-\d\d$", r"\1"),
    (r"^(\d{4})\s*[年년]\s*(\d\d?)\s*[月월]\s*(\d\d?)\s*[日일]", r"\1-\2-\3"),
    (r"^((?:19|20)\d\d)(\d\d)(\d\d)[-_ T]?(\d\d)(\d\d)(\d\d)(Z?)$", r"\1-\2-\3T\4:\5:\6\7"),
    (r"^((?:19|20)\d\d)(\d\d)(\d\d)[-_ T]?(\d\d)(\d\d)$", r"\1-\2-\3T\4:\5"),
    (r"^(\d{4}[-/.]\d\d?[-/.]\d\d?)(?:[-_ T]|, | - | at )(\d\d?)[-_.:h](\d\d)[-_.:m](\d\d)(?!:)", r"\1T\2:\3:\4"),
    (r"^(\d{4}[-/.]\d\d?[-/.]\d\d?)(?:[-_ T]|, | - | at )(\d\d?)[-_.:h]?(\d\d)(?!\d)", r"\1T\2:\3"),
    (r"(:\d\d),(\d+)$", r"\1.\2"),
)


def parse_dates(texts: Sequence[str], order: DateOrder | None = None) -> pd.DatetimeIndex:
    """The moments in one column, NaT where blank. A time with a zone keeps its own day and hour."""
    spelled, local = pd.Series(list(texts), dtype=object), pd.Series([*map(_without_zone, texts)], dtype=object)
    dates = _iso_dates(local)
    if len(rewritten := local[dates.isna()]):
        for pattern, iso in _NEARLY_ISO:
            rewritten = rewritten.str.replace(pattern, iso, regex=True)
        dates = dates.fillna(_iso_dates(rewritten))
    others = {text: _without_zone(_first_day(text)) for text in spelled[dates.isna()] if not is_blank(text)}
    if others:
        day_first, weeks = _is_day_first([*others.values()], order), _week_starts([*others])
        parsed = {text: weeks.get(text) or _parse_date(text, day, day_first) for text, day in others.items()}
        dates = dates.fillna(pd.to_datetime(spelled.map(parsed)).dt.as_unit("us"))
    if (odd := dates.notna() & ~dates.dt.year.between(1970, 2200)).any():
        raise CellError(spelled[odd].iloc[0], "is not a date between 1970 and 2200")
    return pd.DatetimeIndex(dates)


def _month_number(text: str) -> int | None:
    """The number of a month from its English name, whole or cut short."""
    found = re.fullmatch(r"([a-z]{3})[a-z]{0,6}\.?", text.casefold())
    return _MONTHS.index(found[1]) + 1 if found and found[1] in _MONTHS else None


def _has_month_and_year(text: str) -> bool:
    """Whether the text holds a year and the name of a month."""
    return bool(re.search("|".join(_MONTHS), text.casefold()) and re.search(r"\d{4}|\d\d?\W\w+\W\d\d", text))


def _is_numeric_date(text: str) -> bool:
    """Whether digits are a spreadsheet's serial day, YYYYMMDD with or without a time, or a Unix time."""
    if re.fullmatch(r"\d{5}(\.\d+)?", text):
        return int(text[:5]) in _SPREADSHEET_DAYS
    return bool(re.fullmatch(r"(19|20)\d{6}(\d{4}|\d{6})?", text) or _SINCE_1970.fullmatch(text))


def _iso_dates(spelled: pd.Series) -> pd.Series:
    iso = spelled.where(spelled.str.match(r"\d{4}[-/.]\d").astype(bool))
    return pd.to_datetime(iso, format="ISO8601", errors="coerce", utc=True).dt.tz_localize(None).dt.as_unit("us")


def _without_zone(text: str) -> str:
    return found[1] if text[-1:] != "Z" and (found := _ZONED.fullmatch(text)) else text  # UTC needs no moving


def _first_day(text: str) -> str:
    """The first day of a span of days; any other text as it is.

    >>> _first_day("Dec 30 - Jan 5, 2025"), _first_day("4-10 March 2024"), _first_day("Week of 2024-03-04")
    ('2024-12-30', '2024-03-04', '2024-03-04')
    """
    text = _WEEK_OF.sub("", text)
    if found := next(filter(None, (pattern.fullmatch(text) for pattern in _SPANS)), None):
        first, last = _month_number(found["month"] or found["last"]), _month_number(found["last"] or found["month"])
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
    """Whether the day comes before the month in this column. It is an error if the dates could be read both ways."""
    found = [match for text in texts if (match := _DAY_AND_MONTH.fullmatch(text))]
    if order is not None:
        return order == "day-first"
    if any(int(match[1]) > 12 for match in found) or all(match[2] == "." for match in found):
        return True
    unsure = [match[0] for match in found if int(match[1]) != int(match[3])]
    if unsure and not any(int(match[3]) > 12 for match in found):
        problem = "could have the day or the month first; write dates as YYYY-MM-DD"
        advice = "or import with --date-order day-first or month-first"
        raise CellError(unsure[0], problem, code="ambiguous_date", option="date_order", advice=advice)
    return False


def _parse_date(text: str, day: str, day_first: bool) -> pd.Timestamp:
    try:
        moment = _spelled_date(day, day_first)
    except (ValueError, OverflowError):
        raise CellError(text, "is not a date; write dates as YYYY-MM-DD") from None
    return moment.tz_localize(None)


def _spelled_date(text: str, day_first: bool) -> pd.Timestamp:
    if found := _DAY_AND_MONTH.fullmatch(text):
        day, month = (found[1], found[3]) if day_first else (found[3], found[1])
        year = found[4] if len(found[4]) == 4 else f"20{found[4]}"
        date = pd.Timestamp(int(year), int(month), int(day))
        return pd.Timestamp(f"{date:%Y-%m-%d} {_with_colons(found[5])}") if found[5] else date
    if found := next(filter(None, (pattern.fullmatch(text) for pattern in _PART_OF_YEAR)), None):
        parts = {name: int(number) for name, number in found.groupdict().items()}
        return pd.Timestamp(parts["year"], parts["month"] if "month" in parts else 3 * parts["quarter"] - 2, 1)
    if found := _SINCE_1970.fullmatch(text):
        return pd.Timestamp(int(found["seconds"]), unit="s")
    if _is_numeric_date(text) and float(text) < _SPREADSHEET_DAYS.stop:
        return (pd.Timestamp("1899-12-30") + pd.Timedelta(days=float(text))).round("s")
    if found := re.fullmatch(r"(\d{4}[-/.]\d\d?[-/.]\d\d?)(?:,? |[-_T])(.+)", text):
        return pd.Timestamp(f"{found[1]} {_with_colons(found[2])}")
    if _has_month_and_year(text) or re.fullmatch(r"(19|20)\d{6}|\d{4}-\d\d-\d\d", text):
        moment = pd.Timestamp(text)
        year = re.search(r"(?<![\d+])(19|20)\d\d", text)
        if year is None or moment.year == int(year[0]):  # pandas may take a year for the time of day
            return moment
    raise ValueError(text)


def _with_colons(time: str) -> str:
    return re.sub(r"^\d\d?([-_.h]\d\d){1,2}", lambda found: re.sub(r"\D", ":", found[0]), time)


# A column of periods as people write it: dates, numbers or patch versions, or a week or month beside its year.


_NUMBERED = re.compile(r"([^\W\d][^\d]*?)?(-?\d+(?:[.,]\d+)?(?:[eE][+-]?\d+)?)")
_WEEK_HEADER = re.compile(r"(?i)week|wk|woche|semaine|semana|^[ck]?w$")
_MONTH_HEADER = re.compile(r"(?i)month|monat|^(mo|mon|mois|mes)$")
_YEAR_FIRST = re.compile(_YEAR + r"[-/._ ]?(?P<part>\d\d?)")
_YEAR_LAST = re.compile(r"(?P<part>\d\d?)[-/._ ]" + _YEAR)
_SHORT_YEARS = [
    re.compile(text, re.IGNORECASE)
    for text in (
        r"(?P<part>[a-z]{3,9}|q[1-4]|\d\d?)(?P<mark>[-/. ]| ?['’])(?P<year>[1-9]\d)",
        r"(?P<year>[1-9]\d)(?P<mark>[- ]?)(?P<part>[a-z]{3,9}|q[1-4]|w\d\d)",
    )
]
_IN_A_NAME = [  # the most exact first
    re.compile(text, re.IGNORECASE)
    for text in (
        r"(?<!\d)(\d{4}-\d\d-\d\d|20\d{6}(?!\d))",
        r"(?<!\d)20\d\d[ ,_-]*(week|wk|w)[ _-]?\d\d?(?!\d)|(?<![a-z])(week|wk|w)[ _-]?\d\d?[ ,_-]+20\d\d(?!\d)",
        r"(week|period|report)[ _-]?\d+",
        r"(?<![a-z])(patch|version|v)[ _-]?\d+(\.\d+)*([a-z](?![a-z]))?",
        r"(?<!\d)20\d\d-(0\d|1[012])(?!\d)",
        r"(?<![a-z])(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[ _-]20\d\d(?!\d)",
        r"(?<![\d.])\d+(\.\d+)+([a-z](?![a-z]))?",
    )
]


def parse_periods(
    texts: Sequence[str], order: DateOrder | None = None, decimal: str | None = None, header: str = ""
) -> pd.Index:
    """Dates, numbers (also from "Week 1", "Week 2", ...) or versions (an ordered categorical). Blanks are missing.

    `texts` are distinct, in the order in which they first appear. `header` settles what they alone cannot.
    """
    given = [text for text in texts if not is_blank(text)]
    if given and all(map(_is_numeric_date, given)):
        return parse_dates(texts, order)
    if spelled := _with_short_years(given, header):
        return _dates_as(texts, spelled)
    if labels := _version_labels(given, header):
        return pd.CategoricalIndex(as_versions(pd.Series([labels.get(text) for text in texts], dtype=object)))
    if is_patch_header(header) and (odd := [text for text in given if not _may_be_patch(text)]):
        advice = "`--columns period=none` passes the column over"
        raise CellError(odd[0], "is not a version such as 1.10", option="columns", value="period=none", advice=advice)
    if spelled := _years_with_parts(given, header):
        return _dates_as(texts, spelled)
    numbered = {text: found for text in given if (found := _NUMBERED.fullmatch(text))}
    prefixes = {(found[1] or "").casefold().strip(" #.") for found in numbered.values()}
    prefixes = {"week" if _WEEK_HEADER.search(prefix) else prefix for prefix in prefixes}
    if len(prefixes) != 1 or len(numbered) < len(set(given)) or any(map(_is_date_like, given)):
        return parse_dates(texts, order)
    _refuse_new_year({text: found[2] for text, found in numbered.items()}, header)
    return pd.Index(parse_numbers([numbered[text][2] if text in numbered else "" for text in texts], decimal=decimal))


def period_in(name: str) -> str | None:
    """The words for a period in the name of a file, a sheet or a table.

    >>> period_in("meta-2024-03-04.csv"), period_in("shares_patch_1.10.csv"), period_in("Week 2"), period_in("Wins")
    ('2024-03-04', 'patch 1.10', 'Week 2', None)
    """
    found = next(filter(None, (pattern.search(name) for pattern in _IN_A_NAME)), None)
    return re.sub(r"(?<=[a-zA-Z])[_-]", " ", found[0]) if found else None


def as_versions(labels: pd.Series) -> pd.Series:
    """Versions as an ordered categorical column, in which 1.10 follows 1.9."""
    column = labels.astype("category")
    return column.cat.set_categories(sorted(column.cat.categories, key=version_key), ordered=True)


def is_patch_header(header: str) -> bool:
    return re.search(r"(?i)patch|version|build|release|^(ver|update)\W*$", header) is not None


def needs_year(texts: Sequence[str]) -> bool:
    """Whether these are days, weeks, months or quarters that do not say of which year."""
    return all(is_blank(text) or _month_number(text) or re.fullmatch(r"\D*\d\d?(\.0)?", text) for text in texts)


def in_seasons(texts: Sequence[str], seasons: Sequence[str]) -> pd.Series | None:
    """Versions such as 2.1 for week 1 of season 2. None unless the weeks start again with a numbered season."""
    found = [[re.findall(r"\d+", text) for text in pair] for pair in zip(seasons, texts, strict=True)]
    pairs = [(int(season[0]), int(week[0])) for season, week in found if season and week]
    if len(pairs) < len(found) or all(one[1] < two[1] for one, two in pairwise(sorted(set(pairs)))):
        return None
    return as_versions(pd.Series([f"{season}.{week}" for season, week in pairs], dtype=object))


def in_year(text: str, header: str, year: str, month: str) -> str:
    """One spelling for a day, week, month or quarter and its year. "" unless `text` or `header` says which it is."""
    year, month, number = year.removesuffix(".0"), month.removesuffix(".0"), re.search(r"\d+|$", text)
    year = f"20{year}" if len(year) == 2 else year
    if named := _month_number(text):
        return f"{year}-{named:02}"
    if number is None or not number[0]:
        return ""
    words = text[: number.start()].strip(" #.") or header
    if _WEEK_HEADER.search(words):
        return f"{year}-W{number[0]:0>2}"
    if _MONTH_HEADER.search(words):
        return f"{year}-{number[0]:0>2}"
    if re.search(r"(?i)quarter|^q$", words):
        return f"{year}-Q{number[0]}"
    if month and re.search(r"(?i)day|date", words):
        return f"{year}-{_month_number(month) or month:0>2}-{number[0]:0>2}"
    return ""


def _refuse_new_year(numbers: dict[str, str], header: str) -> None:
    """Raise for weeks such as 51, 52, 1, 2 without a year, which would be sorted as 1, 2, 51, 52."""
    last = 52 if _WEEK_HEADER.search(header) else 12 if _MONTH_HEADER.search(header) else None
    if last is None or len(numbers) < 3 or not all(map(str.isdecimal, numbers.values())):
        return
    for texts in (list(numbers), list(numbers)[::-1]):
        falls = [(one, two) for one, two in pairwise(texts) if int(numbers[two]) < int(numbers[one])]
        if len(falls) == 1 and int(numbers[falls[0][0]]) in (last, last + 1) and int(numbers[falls[0][1]]) <= 1:
            raise CellError(falls[0][1], f"follows {falls[0][0]!r}, as in a new year; add a column 'year'")


def _may_be_patch(text: str) -> bool:
    """Whether the text is a version, a whole number or a date."""
    is_whole = re.fullmatch(r"[^\d.,]*\d+", text) is not None
    return bool(is_whole or VERSION.fullmatch(text) or _has_month_and_year(text) or re.match(r"\d+[-/]\d+[-/]\d", text))


def _is_date_like(text: str) -> bool:
    """Whether text that could pass for a numbered period is a date, such as "March 2024" or "02.03"."""
    return _has_month_and_year(text) or re.fullmatch(r"0\d\.\d+|\d\d\.(19|20)\d\d", text) is not None


def _dates_as(texts: Sequence[str], spelled: dict[str, str]) -> pd.DatetimeIndex:
    """Parse the dates as they are `spelled` anew, but let an error quote the original text."""
    try:
        return parse_dates([spelled.get(text, "") for text in texts])
    except CellError as error:
        raise CellError(next(text for text in spelled if spelled[text] == error.text), error.problem) from None


def _years_with_parts(given: Sequence[str], header: str) -> dict[str, str]:
    """ISO spellings for texts such as 202401 or 2024-01, under a header that says "week" or "month"."""
    found = [_YEAR_FIRST.fullmatch(text) or _YEAR_LAST.fullmatch(text) for text in given]
    if not all(found) or not (_WEEK_HEADER.search(header) or _MONTH_HEADER.search(header)):
        return {}
    return {each[0]: in_year(each["part"], header, each["year"], "") for each in found if each}


def _with_short_years(given: Sequence[str], header: str) -> dict[str, str]:
    """ISO spellings for texts such as Nov-23, Q4 23 and 23W51; none unless all are so and the 23 can be no day."""
    spelled, marks = {}, set()
    for text in given:
        found = next(filter(None, (pattern.fullmatch(text) for pattern in _SHORT_YEARS)), None)
        if not found or (found["part"].isdecimal() and not (_MONTH_HEADER.search(header) and found["mark"] == "/")):
            return {}
        spelled[text] = in_year(found["part"], header, found["year"], "")
        marks.add(found["mark"].strip())
    if not spelled or not all(spelled.values()):
        return {}
    months = sorted({(int(text[:4]), int(text[5:])) for text in spelled.values() if text[5:].isdecimal()})
    if not months or _MONTH_HEADER.search(header) or marks <= {"'", "’"}:
        return spelled
    steps = [12 * (two[0] - one[0]) + two[1] - one[1] for one, two in pairwise(months)]
    is_run = 1 in steps and max(steps) <= 6
    return spelled if is_run and (marks == {"-"} or months[0][0] < months[-1][0]) else {}


def _version_labels(given: Sequence[str], header: str) -> dict[str, str]:
    """Each text's version, without the word before it; empty unless the column holds versions."""
    labels = {}
    for text in given:
        spelled = unicodedata.normalize("NFKC", text).replace(",", ".") if is_patch_header(header) else text
        if not (found := VERSION.fullmatch(spelled)):
            return {}
        labels[text] = found[1].casefold()
    versions = list(dict.fromkeys(labels.values()))
    is_named = is_patch_header(header) or any(text[0].isalpha() for text in given)
    if all(map(str.isdecimal, versions)) or not (is_named or _are_versions(versions, header)):
        return {}
    labels = {text: _with_lost_zero(label, versions) for text, label in labels.items()}
    _refuse_lost_zero(labels)
    return labels


def _are_versions(bare: list[str], header: str) -> bool:
    """Whether dotted numbers under a header such as "period" are no dates and no decimals."""
    if _WEEK_HEADER.search(header) or _MONTH_HEADER.search(header) or re.search(r"(?i)date|day", header):
        return False
    if any(re.search(r"(?<!\d)(0\d|(19|20)\d\d)\.|\.(19|20)\d\d$", text) for text in bare):
        return False
    if all(re.fullmatch(r"\d\d?\.\d\d?\.\d\d", text) for text in bare):
        return False
    if any(re.fullmatch(r".*\..*\..*|.*\.[1-9]\d*0|.*\..*[a-z]", text) for text in bare):
        return True
    with suppress(ValueError):
        return _is_sorted([*map(version_key, bare)]) and not _is_sorted([*map(float, bare)])
    return False


def _is_sorted(keys: list[float] | list[tuple[tuple[int, ...], str]]) -> bool:
    return sorted(keys) in (keys, keys[::-1])


def _with_lost_zero(version: str, versions: Sequence[str]) -> str:
    """Restore the zero that a spreadsheet dropped: beside 25.09, 25.1 is 25.10."""
    found = re.fullmatch(r"(\d+\.)[1-9]", version)
    is_padded = found and any(re.fullmatch(re.escape(found[1]) + r"0\d", other) for other in versions)
    return f"{version}0" if is_padded else version


def _refuse_lost_zero(labels: dict[str, str]) -> None:
    """Raise for versions such as 14.8, 14.9, 14.1, where the last may be 14.1 or 14.10."""
    versions = list(dict.fromkeys(labels.values()))
    if _is_sorted([*map(version_key, versions)]):
        return
    for text, version in labels.items():
        found = re.fullmatch(r"(\d+)\.([1-9])", version)
        if not found or f"{version}0" in versions:
            continue
        before = f"{found[1]}.{10 * int(found[2]) - 1}"
        mended = [version_key(f"{other}0" if other == version else other) for other in versions]
        if {before, version} in map(set, pairwise(versions)) and _is_sorted(mended):
            cause = f"stands beside {before}, so it may be {version}0 saved as a number"
            raise CellError(text, f"{cause}; write the patches as text, or sort the rows by patch")
