"""Names, numbers and records as people spell them. A spelling is settled for a whole column, never cell by cell."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np

from deckflux.core.arrays import Floats
from deckflux.core.errors import InputError
from deckflux.io.csv_text import unguard

UNSTORED = "(formula)"  # stands in a cell whose formula has no stored value
_BLANKS = frozenset({UNSTORED, "", "-", "--", "---", "–", "—", "?", "na", "n/a", "#n/a", "nan", "nan%", "null", "none"})
_INVISIBLE = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x08\x0e-\x1f\x7f-\x84\x86-\x9f\u200b\u200e\u200f\xad]")
_NUMBER = re.compile(r"[+-]?(\d[\d.,]*|[.,]\d+)(e[+-]?\d+)?")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}(\1\d{3})*")
_RECORD = re.compile(
    r"(\d+)\s*(?:w?\s*[-–—/:]|w,?)\s*(\d+)\s*l?(?:(?:\s*[-–—/:]|(?<=l),?)\s*(\d+)\s*[td]?)?", re.IGNORECASE
)
_RATE = r"(?P<rate>\d+(?:[.,]\d+)? ?%|[01]?\.\d+)"
_RATE_LAST = re.compile(rf"(?P<record>\d.*?[\dwltdWLTD])(?: ?[(\[]| ?[/|;=] ?|,? ){_RATE}[)\]]?")
_RATE_FIRST = re.compile(rf"{_RATE} ?[(\[/|,;]? ?(?P<record>\d.*?)[)\]]?")


class CellError(InputError):
    """The cell `text` has this `problem`. A caller that knows where the cell stands raises it again with `at`."""

    def __init__(self, text: str, problem: str, **details: str) -> None:
        super().__init__(f"{text[:80]!r} {problem}", **details)
        self.text, self.problem = text, problem


def clean(text: str) -> str:
    """A cell's text without stray spaces, invisible characters, or the apostrophe that `guard` adds."""
    if text.isdecimal():  # a log may have a million ids
        return text
    return " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", unguard(text))).split())


def is_blank(text: str) -> bool:
    """Whether a cell that should hold a number or a date says that there is none."""
    return text.casefold() in _BLANKS


def is_number(text: str) -> bool:
    return _NUMBER.fullmatch(_bare_number(text)) is not None


def parse_numbers(texts: Sequence[str], *, counts: bool = False, decimal: str | None = None) -> Floats:
    """The numbers in one column, NaN where blank. A percent sign is dropped, not applied.

    `decimal` is the mark that the file's format suggests. It only decides a column that could be read either way.
    """
    bare = {text: _bare_number(text) for text in texts if not is_blank(text)}
    for text, number in bare.items():
        if not _NUMBER.fullmatch(number):
            raise CellError(text, "is not a number")
    mark = _decimal_mark(bare, counts, decimal)
    return np.array([_to_float(text, bare[text], mark) if text in bare else np.nan for text in texts], float)


def parse_rates(texts: Sequence[str], *, decimal: str | None = None) -> Floats:
    """Fractions from a column of fractions or of percents."""
    numbers = parse_numbers(texts, decimal=decimal)
    marked = np.array(["%" in text for text in texts], bool)
    plain = numbers[~marked & ~np.isnan(numbers)]
    in_percent = len(plain) > 0 and np.mean(plain > 2) >= 0.5
    rates = np.where(marked | in_percent, numbers / 100, numbers)
    for text, rate in zip(texts, rates, strict=True):
        if rate < 0 or rate > 1:
            scale = "0 and 100%" if in_percent or "%" in text else "0 and 1, and the other rates are fractions"
            raise CellError(text, f"is not between {scale}")
        if in_percent and 0 < rate < 0.01 and "%" not in text:
            raise CellError(text, "could be a fraction, but the other rates are percents; write them all one way")
    return rates


def is_record(text: str) -> bool:
    return _RECORD.fullmatch(_record_and_rate(text)[0]) is not None


def parse_records(texts: Sequence[str]) -> Floats:
    """Rows of wins, losses and draws from records such as "614 - 367 - 20" or "6-4 (60%)"; NaN where blank."""
    records = np.full((len(texts), 3), np.nan)
    for row, text in enumerate(texts):
        record, rate = _record_and_rate(text)
        if found := _RECORD.fullmatch(record):
            records[row] = [float(part or 0) for part in found.groups()]
            if rate is not None and may_be_out_of([record]) and not _is_rate_of(rate, *records[row]):
                records[row, 1] -= records[row, 0]
            if rate is not None and not _is_rate_of(rate, *records[row]):
                raise CellError(text, "has a win rate that does not fit its record of wins, losses and draws")
        elif not is_blank(text):
            raise CellError(text, "is not a record of wins-losses or wins-losses-draws")
    if (dated := np.flatnonzero([bool(re.fullmatch(r"(19|20)\d\d-0\d-\d\d", text)) for text in texts])).size:
        raise CellError(texts[dated[0]], "is a record that a spreadsheet turned into a date; format the cells as text")
    return records


def may_be_out_of(texts: Sequence[str]) -> bool:
    """Whether all of these records may be wins out of games, as in 6/10."""
    found = [re.fullmatch(r"(\d+) ?/ ?(\d+)", text) for text in texts if not is_blank(text)]
    return bool(found) and all(match and int(match[1]) <= int(match[2]) for match in found)


def _record_and_rate(text: str) -> tuple[str, float | None]:
    if "%" not in text and "(" not in text:
        return text, None
    found = _RATE_FIRST.fullmatch(text) or _RATE_LAST.fullmatch(text)
    if not found:
        return text, None
    rate = float(found["rate"].rstrip(" %").replace(",", "."))
    return found["record"], rate / 100 if "%" in found["rate"] else rate


def _is_rate_of(rate: float, wins: float, losses: float, draws: float) -> bool:
    """Whether a rate fits a record, given that sources count a draw as anything from a loss to a win."""
    games = wins + losses + draws
    return not games or wins / games - 0.01 <= rate <= (wins + draws) / games + 0.01


def _bare_number(text: str) -> str:
    text = unicodedata.normalize("NFKC", text).replace("−", "-").casefold().removesuffix("%").strip()
    return re.sub(r"(?<=\d)[ '’](?=\d{3}(?!\d))", "", text)


def _decimal_mark(bare: dict[str, str], counts: bool, suggested: str | None) -> str:
    """The column's decimal mark. A number such as 1,200 settles it only among `counts`, or if one is `suggested`."""
    unsure = None
    for text, number in bare.items():
        marks = re.findall("[.,]", number)
        if marks and not _GROUPED.fullmatch(number):
            return str(marks[-1])
        if len(marks) > 1:
            return "." if marks[0] == "," else ","
        if marks:
            unsure = text
    if unsure is None or ("." in unsure and not counts):
        return "."
    if suggested is not None or ("," in unsure and counts):
        return suggested or "."
    raise CellError(unsure, "could have a decimal mark or a thousands separator; write it without the separator")


def _to_float(text: str, number: str, mark: str) -> float:
    whole, _, fraction = number.partition(mark)
    other = "," if mark == "." else "."
    if other in fraction or mark in fraction or (other in whole and not _GROUPED.fullmatch(whole)):
        raise CellError(text, f"is not a number with {mark!r} as its decimal mark, as others in its column are")
    value = float(whole.replace(other, "") + (f".{fraction}" if fraction else ""))
    if not abs(value) < 1e18:
        raise CellError(text, "is too large")
    return value
