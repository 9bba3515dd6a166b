import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from deckflux.core.cards import Card, DeckList
from deckflux.core.list_use import ListUse

LISTS = st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4), st.integers(1, 5)), max_size=3)


def deck_list(first, second, weight):
    names = ["a"] * first + ["b"] * second + ["filler"] * (60 - first - second)
    return DeckList("", tuple(Card(name, 1) for name in names), weight=weight)


@given(st.lists(LISTS, min_size=2, max_size=4), st.integers(0, 2))
def test_reach_is_what_counting_list_by_list_gives(decks, limit):
    names = [f"deck {number}" for number in range(len(decks))]
    lists = [(name, [deck_list(*each) for each in own]) for name, own in zip(names, decks, strict=True)]
    first, rest = (ListUse.of(dict(part), dict.fromkeys(names, 0.2)) for part in (lists[:1], lists[1:]))
    reach = first.joined(rest).reach([*names, "stranger"], {"a": limit, "b": 0, "unplayed": 0})
    for row, own in enumerate(decks):
        lost = np.array([max(first - limit, 0) + second for first, second, _ in own] or [0])
        weights = np.array([weight for *_, weight in own] or [1])
        assert reach.holding[row] == pytest.approx(np.average(lost > 0, weights=weights))
        assert reach.usual[row] == pytest.approx(0.2 * np.average(lost == 0, weights=weights))
    assert not any(values[-1].any() for values in reach)
