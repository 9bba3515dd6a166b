"""The cards of a series that has deck lists: how much each is played, how it does, and whose it is."""

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from deckflux.core.archetypes import telling_cards, tellingness
from deckflux.core.arrays import Floats
from deckflux.core.cards import is_basic_resource
from deckflux.core.intervals import share_interval
from deckflux.core.period_labels import Period
from deckflux.core.played_lists import PlayedLists
from deckflux.core.pooling import FULL_SAMPLE
from deckflux.core.series import MetaSeries, is_unclassified

_CARD_COLUMNS = ["card", "share", "copies", "lists", "win_rate", "low", "high", "games", "owner", "owned"]
_FOUND_COLUMNS = ["archetype", "first_period", "lists", "telling_cards"]
_TELLING_CARDS = 6


def period_lists(series: MetaSeries, period: Period) -> PlayedLists | None:
    """A period's entries. As for its shares, a thin sample is topped up from the earlier periods since an event.

    Entries that the shares leave out are left out, unless there is nothing else. None if there are no lists.
    """
    if series.lists is None:
        return None
    entries, eventful = series.lists.entries, {event.period for event in series.events}
    counted = entries.loc[entries["in_shares"], "period"].value_counts().to_dict()
    periods = [period]
    for earlier in reversed(series.periods[: series.time.rows[period]]):
        if eventful & {period, earlier} or sum(counted.get(each, 0) for each in periods) >= FULL_SAMPLE:
            break
        periods.append(earlier)
    recent = entries["period"].isin(periods)
    in_shares = recent & entries["in_shares"]
    return series.lists.where(in_shares if in_shares.any() else recent) if recent.any() else None


def card_table(lists: PlayedLists | None) -> pd.DataFrame:
    """A row for each card of these entries, most played first. docs/reference/measures.md defines the columns."""
    if lists is None:
        return pd.DataFrame(columns=_CARD_COLUMNS)
    entries = lists.entries
    copies = lists.copies[lists.numbers].astype(np.float64)
    holds = (copies > 0).astype(np.float64)
    holders, played = holds.sum(axis=0), copies.sum(axis=0)
    wins, games = (each @ holds for each in _records(lists))
    counted = np.where(games > 0, games, np.nan)
    low, high = share_interval(wins / counted, counted)

    decks = sorted(name for name in entries["archetype"].unique() if not is_unclassified(name))
    owners = np.array([None, *decks], dtype=object)
    by_owner = np.vstack([np.zeros(len(played)), (lists.play_of(decks) @ lists.copies).toarray()])
    owned = np.where(by_owner.any(axis=0), by_owner.max(axis=0) / played, np.nan)
    usage = lists.cards, holders / len(entries), played / holders, holders.astype(int)
    columns = *usage, wins / counted, low, high, games, owners[by_owner.argmax(axis=0)], owned
    table = pd.DataFrame(dict(zip(_CARD_COLUMNS, columns, strict=True)))
    return table.sort_values("share", ascending=False, kind="stable", ignore_index=True)


def overall_win_rate(lists: PlayedLists) -> float:
    """Of all these entries together; 0 if none has a record."""
    wins, games = _records(lists)
    return float(wins.sum() / max(games.sum(), 1))


def _records(lists: PlayedLists) -> tuple[Floats, Floats]:
    """`[entry]`: wins and decided games, both 0 where the record is not known."""
    wins, losses = (lists.entries[column].to_numpy(float) for column in ("wins", "losses"))
    known = np.isfinite(wins + losses)
    return np.where(known, wins, 0), np.where(known, wins + losses, 0)


def found_archetype_table(series: MetaSeries, period: Period) -> pd.DataFrame:
    """A row for each archetype found from the lists by `period`; none if the series' archetypes were given.

    Its telling cards are those of its latest lists, best first. The archetypes most played in `period` come first.
    """
    if series.lists is None or not series.lists.found:
        return pd.DataFrame(columns=_FOUND_COLUMNS)
    periods = series.periods[: series.time.rows[period] + 1]
    entries = series.lists.entries[series.lists.entries["period"].isin(periods)]
    table = (
        entries.assign(now=entries["period"] == period)
        .groupby("archetype", as_index=False, observed=True)
        .agg(first_period=("period", "first"), lists=("list", "size"), now=("now", "sum"))
        .sort_values(["now", "lists"], ascending=False, kind="stable")
    )
    latest = series.lists.latest(periods)
    table["telling_cards"] = _telling(latest, latest.play_of(list(table["archetype"])))
    classified = np.array([not is_unclassified(name) for name in table["archetype"]], bool)
    return table.loc[classified, _FOUND_COLUMNS].reset_index(drop=True)


def _telling(lists: PlayedLists, play: csr_array) -> list[str]:
    """For each row of `play[deck, list]`, the cards that best tell it from the other rows."""
    sizes, counted = play.sum(axis=1), np.array([not is_basic_resource(card) for card in lists.cards])
    holders, copies = ((play @ each).toarray() * counted for each in (lists.copies > 0, lists.copies))
    elsewhere = (holders.sum(axis=0) - holders) / np.maximum(sizes.sum() - sizes, 1)[:, None]
    telling = tellingness(holders / sizes[:, None], copies / sizes[:, None], elsewhere)
    return ["; ".join(lists.cards[at] for at in telling_cards(lists.cards, row, _TELLING_CARDS)) for row in telling]
