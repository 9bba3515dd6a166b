"""The deck lists that belong to a series: which list each entry played, and how far the decks overlap."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from deckflux.core.arrays import Bools, Floats, Ints
from deckflux.core.cards import is_basic_resource
from deckflux.core.names import card_key
from deckflux.core.period_labels import Period
from deckflux.core.time_axis import TimeAxis, day_numbers

ENTRY_COLUMNS = ("period", "date", "archetype", "list", "wins", "losses", "in_shares")
# A deck's cards of late are those of this many entries.
_LATEST_ENTRIES = 100
_ALL = slice(None)


@dataclass(frozen=True, eq=False)
class PlayedLists:
    """`entries` has a row for each entry that has a list, in time order. Its columns are:

    - period: None for an entry in no period of the series, such as one of a last period that was dropped as partial;
    - date: the day, or NaT where the source has none;
    - archetype: as the series' shares name it, so "Other" while the deck is pooled as rare (`min_games` renames none);
    - list: a row of `copies`;
    - wins and losses: NaN if not known, and for a top cut or a league's winner, who are chosen by them;
    - in_shares: whether it counts towards the shares.
    """

    entries: pd.DataFrame
    copies: csr_array  # [list, card]: main deck, with a companion or commanders
    cards: tuple[str, ...]
    found: bool = False  # the archetypes were found by clustering the lists, not given

    def latest(self, periods: Collection[Period]) -> "PlayedLists":
        """Each archetype's latest entries in these periods."""
        return replace(self, entries=self.entries.iloc[np.sort(self._latest_rows(periods))])

    def _latest_rows(self, periods: Collection[Period]) -> Ints:
        order, codes, period = self._by_archetype
        kept = np.append(period.categories.isin(periods), False)[period.codes]
        ends = np.bincount(codes := codes[kept]).cumsum()[codes]
        return np.asarray(order[kept][ends - np.arange(len(codes)) <= _LATEST_ENTRIES])

    @cached_property
    def _by_archetype(self) -> tuple[Ints, Ints, pd.Categorical]:
        """The entries' positions, archetypes' codes and periods, by archetype and then in time order."""
        codes = self._coded["archetype"].cat.codes.to_numpy(int)
        order = np.argsort(codes, kind="stable")
        return order, codes[order], pd.Categorical(self._coded["period"])[order]

    @cached_property
    def _coded(self) -> pd.DataFrame:
        """Periods and archetypes in a form that is quick to search again and again, indexed by position."""
        return pd.DataFrame(
            {key: pd.Categorical(self.entries[key].to_numpy(object)) for key in ("period", "archetype")}
        )

    @cached_property
    def is_dated(self) -> bool:
        return bool(self.entries["date"].notna().all())

    @cached_property
    def numbers(self) -> Ints:
        """`[entry]`: its list, as a row of `copies`."""
        return np.asarray(self.entries["list"].to_numpy())

    def days(self, time: TimeAxis) -> Floats:
        """`[entry]`: its day on the series' axis or, without dates, the start of its period; NaN if it has neither."""
        if self.is_dated and time.is_dated:
            return day_numbers(self.entries["date"])
        periods = self._coded["period"].cat
        starts = [time.starts[time.rows[period]] if period in time.rows else np.nan for period in periods.categories]
        return np.asarray(np.append(starts, np.nan)[periods.codes])

    def positions_among(self, decks: Sequence[str], entries: Ints | slice = _ALL) -> Ints:
        """`[entry]`: the position of its archetype in `decks`; -1 if it is not there."""
        archetypes = self._coded["archetype"].cat
        positions = pd.Index(list(decks), dtype=object).get_indexer(archetypes.categories)
        return np.asarray(positions[archetypes.codes.to_numpy()[entries]])

    def copies_of(self, cards: Sequence[str]) -> Floats:
        """`[list, card]`: the copies of these cards, however they are spelled."""
        is_card = self._card_keys[:, None] == np.array([card_key(card) for card in cards], object)
        return np.asarray((self.copies @ csr_array(is_card.astype(float))).toarray())

    def holding(self, keys: Collection[str]) -> Bools:
        """`[entry]`: whether its list holds a card with one of these `card_key`s."""
        copies = self.copies @ np.array([key in keys for key in self._card_keys], int)
        return np.asarray(copies[self.numbers] > 0)

    @cached_property
    def _card_keys(self) -> np.ndarray:
        return np.array([card_key(card) for card in self.cards], object)

    def play_of(self, decks: Sequence[str], latest_in: Collection[Period] | None = None) -> csr_array:
        """`[deck, list]`: how many entries of each of these archetypes played each list; all, or the `latest` ones."""
        entries = _ALL if latest_in is None else self._latest_rows(latest_in)
        rows, numbers = self.positions_among(decks, entries), self.numbers[entries]
        cells = rows[rows >= 0], numbers[rows >= 0]
        return csr_array((np.ones(len(cells[0])), cells), shape=(len(decks), self.copies.shape[0]))

    def where(self, keep: Any) -> "PlayedLists":
        """The entries that a Boolean mask keeps, with no trace of the others' lists or cards.

        Lists are numbered as they first come up, and cards are in alphabetical order.
        """
        entries = self.entries[keep].reset_index(drop=True)
        numbers, used = pd.factorize(entries["list"].to_numpy())
        copies = self.copies[used]
        played = np.flatnonzero(np.bincount(copies.indices, minlength=len(self.cards))).tolist()
        played.sort(key=self.cards.__getitem__)
        copies = copies[:, played]
        copies.sort_indices()
        cards = tuple(self.cards[at] for at in played)
        return replace(self, entries=entries.assign(list=numbers.astype(np.int64)), copies=copies, cards=cards)


def first_equal_rows(copies: csr_array) -> np.ndarray:
    """For each list, the first row that holds the same cards. The indices of `copies` must be sorted."""
    cells = np.column_stack([copies.indices, copies.data]).astype(np.int32).tobytes()
    first: dict[bytes, int] = {}
    spans = enumerate(pairwise((8 * copies.indptr.astype(np.int64)).tolist()))
    return np.array([first.setdefault(cells[start:end], row) for row, (start, end) in spans], np.int64)


def card_overlap(copies: csr_array, cards: Sequence[str], nameless: Floats | float = 0.0) -> Floats:
    """`[deck, deck]`, from 0 to 1: the cosine between the rows of `copies[deck, card]`, each deck's mean copies.

    For two lists of full sets this is the fraction of their cards that they share. Basic lands and basic energy do not
    count. `nameless[deck]` further cards count as single ones that no other deck has. A deck with no cards that count
    overlaps nothing, not even itself.
    """
    held = np.flatnonzero(np.bincount(copies.indices)).tolist()
    counted = copies[:, np.array([card for card in held if not is_basic_resource(cards[card])], int)]
    products = (counted @ counted.T).toarray()
    lengths = np.sqrt(np.maximum(products.diagonal() + nameless, 1e-12))
    return np.asarray(np.minimum(products / np.outer(lengths, lengths), 1.0))


def played_overlap(lists: PlayedLists | None, decks: Sequence[str], periods: Collection[Period]) -> Floats | None:
    """`card_overlap` among `decks`, by the latest lists that each played in `periods`. None without lists."""
    if lists is None:
        return None
    play = lists.play_of(decks, periods)
    used = np.flatnonzero(np.bincount(play.indices))  # a product with all the lists would convert each of them
    return card_overlap(play[:, used] @ lists.copies[used], lists.cards)
