"""Conditions on rows, such as "source=MTGO" or "decks>=32", on a table's own columns or its tournament's."""

import operator
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from deckflux.core.arrays import Bools
from deckflux.core.errors import InputError
from deckflux.core.names import fold, unknown
from deckflux.core.notes import Note, info, warning
from deckflux.core.period_labels import VERSION, version_key
from deckflux.core.words import counted
from deckflux.io import values
from deckflux.io.dates import is_patch_header, parse_dates
from deckflux.io.files import short_names
from deckflux.io.preparation import Preparation, choice_note
from deckflux.io.tables import Table

_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
CONDITION_OPTIONS = ("only", "exclude", "exclude_from_shares")
_Rule = tuple[str, str]  # an option, and one of its values


@dataclass(frozen=True)
class Condition:
    """A test such as "decks>=32"."""

    column: str
    sign: str
    value: str

    @classmethod
    def parse(cls, text: str, option: str) -> "Condition":
        found = re.fullmatch(r"\s*([^=!<>]+?)\s*(<=|>=|!=|==?|<|>)\s*(.*?)\s*", text)
        if not found:
            raise InputError(f"{text!r} is not a condition; write one such as source=MTGO or decks>=32", option=option)
        return cls(*found.groups())

    def holds(self, whole: Table) -> Bools | None:
        """Whether it holds for each row; None if the table has no such column."""
        column, value = self.column, self.value
        if (table := whole.with_column(column)) is None:
            return None
        if (compare := _COMPARISONS.get(self.sign)) is None:
            wanted = set(map(fold, value.split("|")))
            return table.marks(column, lambda text: (fold(text) in wanted) != (self.sign == "!="))
        is_number, version = values.is_number(value), VERSION.fullmatch(value)
        if version and (is_patch_header(table.header(column)) or not is_number):  # 14.10 is later than 14.9
            versions, key = table.periods(column), version_key(version[1].casefold())
            if isinstance(versions.dtype, pd.CategoricalDtype):
                return np.asarray(versions.isin([v for v in versions.cat.categories if compare(version_key(v), key)]))
        try:
            bound = values.parse_numbers([value])[0] if is_number else parse_dates([value])[0]
        except values.CellError:
            cause = f"the condition '{column}{self.sign}{value}' needs a number or a date after {self.sign}"
            raise InputError(cause) from None
        return np.asarray(compare(table.numbers(column) if is_number else table.dates(column), bound), bool)


@dataclass
class RowFilter:
    """Applies the options' conditions to table after table, and then says what they did."""

    options: Preparation
    tournaments: Sequence[Table] = ()
    _dropped: dict[_Rule, Counter[str]] = field(default_factory=dict)  # rows by rule, then by file
    _headers: dict[str, None] = field(default_factory=dict)

    def rows(self, table: Table) -> Table:
        """The rows that `only` and `exclude` leave."""
        self._headers.update(dict.fromkeys(header for known in (table, *self.tournaments) for header in known.headers))
        return self._left_by("exclude", self._left_by("only", table))

    def share_rows(self, table: Table) -> Table:
        """The rows that `exclude_from_shares` leaves."""
        return self._left_by("exclude_from_shares", table)

    def game_rows(self, logs: Sequence[Table]) -> list[Table]:
        """The rows of each log in the wanted mode (by default ranked, if there is such a mode) and ranks."""
        modes = sorted({fold(mode) for log in logs if "mode" in log for mode in log.text("mode").cat.categories})
        mode = self.options.mode or ("ranked" if "ranked" in modes else "all")
        if modes and fold(mode) not in (*modes, "all"):
            raise logs[0].error(unknown("mode", mode, modes), option="mode")
        return [self.rows(self._in_ranks(self._in_mode(log, mode))) for log in logs]

    def notes(self) -> list[Note]:
        """What was dropped. A condition that no table could answer is an error."""
        for option in (*CONDITION_OPTIONS, "mode", "ranks"):
            given = getattr(self.options, option)
            for text in [given] if isinstance(given, str) else given or ():
                if (option, text) not in self._dropped:
                    column = Condition.parse(text, option).column if option in CONDITION_OPTIONS else option.rstrip("s")
                    headers = [header for header in self._headers if header and fold(header) != fold(column)]
                    cause = f"{_in_words(option, text)} applies to no table: {unknown('column', column, headers)}"
                    raise InputError(cause, option=option)
        return [_note(*rule, files) for rule, files in self._dropped.items() if files]

    def _in_mode(self, log: Table, mode: str) -> Table:
        if fold(mode) == "all":
            self._dropped.setdefault(("mode", mode), Counter())
        elif (wanted := Condition("mode", "=", mode).holds(log)) is not None:
            return self._drop(log, ~wanted, ("mode", mode))
        return log

    def _in_ranks(self, log: Table) -> Table:
        if "rank" not in log or self.options.ranks is None:
            return log
        ranks = log.parsed("rank", lambda texts: values.parse_numbers([_rank(text) for text in texts]))
        outside = ~ranks.between(*_rank_range(self.options.ranks))
        return self._drop(log, outside.to_numpy(), ("ranks", self.options.ranks))

    def _left_by(self, option: str, table: Table) -> Table:
        for text in getattr(self.options, option):
            condition = Condition.parse(text, option)
            if (holds := condition.holds(table)) is None and "tournament" in table:
                answers = [(known.text("tournament"), condition.holds(known)) for known in self.tournaments]
                meeting = [names[meets].astype(str) for names, meets in answers if meets is not None]
                holds = table.text("tournament").isin(pd.concat(meeting)).to_numpy() if meeting else None
            if holds is not None:
                table = self._drop(table, ~holds if option == "only" else holds, (option, text))
        return table

    def _drop(self, table: Table, unwanted: Bools, rule: _Rule) -> Table:
        self._dropped.setdefault(rule, Counter())[table.file] += int(unwanted.sum())
        return table.rows(~unwanted)


def _in_words(option: str, value: str) -> str:
    if option.startswith("exclude"):
        return f"excluding {value}{'' if option == 'exclude' else ' from the shares'}"
    return f"keeping only {'' if option == 'only' else f'the {option} '}{value}"


def _note(option: str, value: str, files: Counter[str]) -> Note:
    rule = _in_words(option, value)
    if files.total():
        found = f"Left out {counted(files.total(), 'row')} of {short_names(list(files))} by {rule}."
        return choice_note("rows_filtered", found, option)
    # To keep only what every row has is harmless, but an exclusion that finds nothing is likely misspelt.
    note = warning if option in ("exclude", "exclude_from_shares") else info
    return note("filter_without_effect", f"No row is left out by {rule}.", option=option)


def _rank(text: str) -> str:
    return "0" if fold(text) == "legend" else text


def _rank_range(text: str) -> tuple[int, int]:
    ends = [_rank(end.strip()) for end in re.split("[-–]", text)]
    if len(ends) > 2 or not all(end.isdecimal() for end in ends):
        cause = f"ranks cannot be {text!r}: write a range such as '5', '1-5', 'legend' or 'legend-15'"
        raise InputError(cause, option="ranks")
    return min(map(int, ends)), max(map(int, ends))
