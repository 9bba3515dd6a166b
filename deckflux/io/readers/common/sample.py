"""The kinds of value that a table's columns hold, told from a sample of its rows."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd

from deckflux.core.arrays import Floats
from deckflux.core.names import fold
from deckflux.io import values
from deckflux.io.dates import parse_dates
from deckflux.io.readers.common.columns import id_of
from deckflux.io.readers.common.outcomes import FLAGS, OWN_RESULTS, Outcome, is_spelt_result, outcome_of, winner_in
from deckflux.io.readers.common.roles import Meaning, meaning_of, record_order, side_marks, words_of
from deckflux.io.tables import is_total, is_unit

MOST_GAMES_WON = 4  # a record with no more wins than this on either side may be one match's score
STYLES = frozenset({"aggro", "control", "combo", "midrange", "tempo", "ramp", "burn", "mill", "otk", "face"})
_SAMPLE_ROWS = 1000
_MOST = 0.75  # of the cells; the rest are slips, which are refused by their rows when they are read
_WHOLE = re.compile(r"\d+(\.0+|([ .,]\d{3})*)")
_TITLE = re.compile(r"\d?[^\d_]+")
_LONGEST_NAME = 80


@dataclass(eq=False)
class Column:
    """`cells` is the sample. The columns of one table are sampled in the same rows, and are each other's `peers`."""

    at: int
    header: str
    meaning: Meaning
    cells: pd.Series = field(repr=False)
    peers: list["Column"] = field(repr=False)

    @cached_property
    def texts(self) -> list[str]:
        return self.cells.tolist()

    @cached_property
    def distinct(self) -> Counter[str]:
        """The texts and their counts, without blanks, units, totals and repeats of the header."""
        texts = Counter(self.texts)
        for text in [*filter(values.is_blank, texts), *filter(is_unit, texts), *filter(is_total, texts), self.header]:
            del texts[text]
        return texts

    @cached_property
    def keys(self) -> set[str]:
        return set(map(id_of, self.distinct))

    def mostly(self, test: Callable[[str], object], least: float = _MOST) -> bool:
        slips = (1 - least) * self.distinct.total()
        for text, count in self.distinct.items():
            if not test(text) and (slips := slips - count) < 0:
                return False
        return bool(self.distinct)

    @cached_property
    def numbers(self) -> Floats | None:
        """For each row, NaN where there is none; None unless the column holds numbers."""
        if not self.mostly(values.is_number):
            return None
        given = [*filter(values.is_number, self.distinct)]
        try:
            parsed = dict(zip(given, values.parse_numbers(given, decimal="."), strict=True))
        except values.CellError:
            return None
        return np.array([parsed.get(text, np.nan) for text in self.texts])

    @cached_property
    def dates(self) -> pd.Series | None:
        """For each row; None unless the column holds dates. Bare numbers are dates only under a header that says so."""
        given = [text for text in self.distinct if any(map(str.isdigit, text))]
        if not self.mostly(set(given).__contains__):
            return None
        if self.meaning.noun != "period" and (self.numbers is not None or all(len(text) < 7 for text in given)):
            return None
        for order in ("day-first", "month-first"):
            try:
                parse_dates(given[:3], order)  # most columns fail here, and cheaply
                return pd.Series(parse_dates(given, order), given).reindex(self.texts)
            except values.CellError:
                continue
        return None

    @cached_property
    def largest(self) -> int:
        """The largest whole number in any cell, as in a score such as 2-1."""
        return max((int(part) for text in self.distinct for part in re.findall(r"(?<![.\d])\d{1,18}", text)), default=0)

    @property
    def repeats(self) -> bool:
        return len(set(self.texts)) < len(self.texts)

    @cached_property
    def holds_amounts(self) -> bool:
        return self.numbers is not None and self.mostly(lambda text: "%" not in text and not text.startswith("-"))

    @cached_property
    def holds_counts(self) -> bool:
        """Whole numbers that differ, and do not just number the rows."""
        if self.numbers is None or not self.holds_amounts:
            return False
        given = self.numbers[~np.isnan(self.numbers)]
        is_running = len(given) > 2 and (np.diff(given) == 1).all()
        return not is_running and self.mostly(lambda text: _WHOLE.fullmatch(id_of(text)), 0.95)

    @cached_property
    def holds_names(self) -> bool:
        """Words, and not numbers, results, dates, addresses or deck codes."""
        return self.mostly(_is_name, 0.9) and not (self.holds_results or self.holds_flags or self.holds_records)

    @cached_property
    def holds_decks(self) -> bool:
        """Names of which many have a word such as "Aggro", as no players' do."""
        return self.holds_names and self.mostly(lambda text: STYLES.intersection(fold(text).split()), 0.3)

    @property
    def holds_titles(self) -> bool:
        """Under "Decklist", Melee has the decks' names, where others have ids or addresses."""
        return self.holds_names and 1 < len(self.keys) < len(self.texts) and self.mostly(_TITLE.fullmatch)

    @cached_property
    def holds_flags(self) -> bool:
        return bool(self.keys) and self.keys <= FLAGS and not self.keys >= {"x", "y"}

    @cached_property
    def holds_records(self) -> bool:
        return self.mostly(values.is_record) and self.dates is None

    @property
    def holds_match_scores(self) -> bool:
        return self.holds_records and self.largest <= MOST_GAMES_WON and record_order(self.header) != "wg"

    @property
    def holds_percents(self) -> bool:
        return self.mostly(lambda text: "%" in text)

    @cached_property
    def holds_results(self) -> bool:
        """Results that could be nothing else: "win", "draw" or "ana won 2-1", but not "yes", "1" or a bare score."""
        return self.mostly(is_spelt_result)

    @cached_property
    def holds_own_results(self) -> bool:
        """Words that say how a match went for its side, which may be "yes" and "no"."""
        are_words = self.numbers is None and not self.mostly(values.is_record)
        return are_words and self.mostly(lambda text: outcome_of(fold(text), OWN_RESULTS) != Outcome.UNREADABLE)

    @cached_property
    def picked(self) -> tuple["Column", ...]:
        """The two columns of which a cell repeats now one and now the other, as a winner's name does; else none."""
        winners = [winner_in(fold(text)) for text in self.texts]
        names = set(winners)
        others = [each for each in self.peers if each is not self and each.keys & names][:8]
        for first, second in combinations(others, 2):
            rows = zip(winners, map(fold, first.texts), map(fold, second.texts), strict=True)
            apart = [row for row in rows if row[0] and row[1] != row[2]]
            firsts, seconds = (sum(row[0] == row[side] for row in apart) for side in (1, 2))
            if min(firsts, seconds) > 0 and firsts + seconds >= 0.7 * len(apart):
                return first, second
        return ()

    def shares_names_with(self, other: "Column") -> bool:
        """Whether most of the names of one of the two come up in the other too, in other rows."""
        fewer = min(len(self.keys), len(other.keys))
        return len(self.keys & other.keys) > max(fewer / 2, 1) and self.holds_names and self.texts != other.texts

    def is_in_proportion_to(self, other: "Column") -> bool:
        if self.numbers is None or other.numbers is None:
            return False
        ours, theirs = np.nan_to_num(self.numbers), np.nan_to_num(other.numbers)
        return bool(np.allclose(ours * theirs.sum(), theirs * ours.sum(), 0.02, 0.002 * ours.max() * theirs.sum()))

    def goes_with(self, other: "Column") -> bool:
        """Whether the other column's cell settles this one's."""
        return len(set(zip(self.texts, other.texts, strict=True))) == len(set(other.texts))


def _is_name(text: str) -> bool:
    is_odd = len(text) > _LONGEST_NAME or text.startswith(("http", "AAE")) or re.match(r"\d{4}-\d\d-\d\d", text)
    return any(map(str.isalpha, text)) and not is_odd


def rows_repeat(*columns: Column | None) -> bool:
    """Whether two rows are alike in all these columns."""
    rows = list(zip(*(column.texts for column in columns if column), strict=True))
    return len(set(rows)) < len(rows)


def columns_of(cells: pd.DataFrame, headers: Sequence[str]) -> list[Column]:
    """Every column, sampled in a few runs of rows from the first to the last, so that repeats show in a long table."""
    if len(cells) > _SAMPLE_ROWS:
        starts = np.linspace(0, len(cells) - _SAMPLE_ROWS // 10, 10).astype(int)
        cells = cells.iloc[np.add.outer(starts, np.arange(_SAMPLE_ROWS // 10)).ravel()]
    columns: list[Column] = []
    columns += [Column(at, header, meaning_of(header), cells[at], columns) for at, header in enumerate(headers)]
    _name_sides(columns)
    _name_opposing_deck(columns)
    return columns


def _name_sides(columns: list[Column]) -> None:
    """Make sides A and B of those with names of their own: "Blue Deck" and "Red Deck", or "Deck" twice."""
    if any(each.meaning.side == "b" and each.meaning.noun in ("deck", "faction", "opponent") for each in columns):
        return
    winners = [each for each in columns if each.meaning.side == "winner"]
    said = {key for each in winners if each.meaning.noun == "result" for key in each.keys} - OWN_RESULTS.keys()
    for first, second in combinations([each for each in columns[:40] if each.header], 2):
        ours, theirs = side_marks(first.header, second.header)
        noun = meaning_of(" ".join(word for word in words_of(first.header) if word not in ours)).noun
        marks = ours | theirs
        if len(ours) != len(theirs) or len(ours) > 1 or noun not in ("deck", "faction", "blank"):
            continue
        is_said = bool(said) and said <= marks
        if first.meaning.side.endswith("er") or second.meaning.side.endswith("er") or (noun == "blank" and not is_said):
            continue
        is_new = "aside" not in (first.meaning.noun, second.meaning.noun) or marks == {"0", "1"}
        if is_said or any(each.picked == (first, second) for each in winners) or (is_new and _meet(first, second)):
            _mark_sides(columns, [*ours, *theirs], first, second)
            return


def _name_opposing_deck(columns: list[Column]) -> None:
    """A plain "Archetype" is the opponent's beside "My Deck" or after their name, unless one's deck settles it."""
    decks = [each for each in columns if each.meaning.noun == "deck"]
    opponents = [each for each in columns if each.meaning.noun == "opponent"]
    if len(decks) != 2 or any(each.meaning.side == "b" for each in decks):
        return
    own, other = sorted(decks, key=lambda each: not each.meaning.is_relative)
    is_theirs = own.meaning.is_relative or any(each.at == other.at - 1 for each in opponents)
    are_decks = any(each.holds_decks or any(map(each.shares_names_with, decks)) for each in opponents)
    is_style = bool(opponents) and other.keys <= STYLES  # which may describe a deck under "Opponent"
    if is_theirs and not (other.meaning.side or are_decks or is_style or other.goes_with(own)):
        other.meaning = meaning_of(f"opponent {other.header}")


def _meet(first: Column, second: Column) -> bool:
    """Whether two columns hold the same names in other rows, and are not one name in two spellings."""
    alike = sum(fold(one) == fold(other) for one, other in zip(first.texts, second.texts, strict=True))
    return first.shares_names_with(second) and alike < 0.6 * len(first.texts) and not first.goes_with(second)


def _mark_sides(columns: list[Column], marks: list[str], *decks: Column) -> None:
    for column in columns:
        words = words_of(column.header)
        twins = [each for each in columns if each.header == column.header]
        if marks and len(found := [mark for mark in marks if mark in words]) == 1:
            side, words = "ab"[marks.index(found[0])], [word for word in words if word not in marks]
        elif not marks and len(twins) == 2:
            before = columns[decks[twins.index(column)].at - 1].meaning.side  # as in "Winner, Deck, Loser, Deck"
            side = before if before in ("winner", "loser") else "ab"[twins.index(column)]
        else:
            continue
        column.meaning = meaning_of(" ".join([*(words or ["deck"] * (column in decks)), side]))
