import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm

from deckflux.analysis.view import MetaView
from deckflux.core.errors import InputError
from deckflux.studies.card_holders import CardRecords, Holding, read_changes, read_holders
from deckflux.studies.patch_backtest.drift import Drift, measure_drift
from deckflux.studies.patch_backtest.stand_ins import stand_in_lists
from support.metas import make_series
from support.paths import FORMAT_1

SAMPLE = FORMAT_1 / "holders.csv"


def test_the_sample_of_holders_reads():
    assert read_holders(SAMPLE) == [
        Holding("Wand, the Old", "Ash", 2.0, 1, True),
        Holding("Wand, the Old", "Birch", 0.75, 1, False),
        Holding("Orb", "Cedar", 2.0, 3, False),
    ]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("Orb,Ash,0,30,1,no", "line 3, column 'copies'"),
        ("Orb,Ash,31,30,1,no", "at most the deck's size"),
        ("Orb,Ash,2,0,1,no", "not the size of a deck"),
        ("Orb,Ash,2,30,1.5,no", "whole number"),
        ("Orb,Ash,2,30,1,maybe", "neither yes nor no"),
        ("wand,ASH,2,30,1,no", "given twice"),
    ],
)
def test_a_bad_holder_is_refused_with_its_place(tmp_path, row, message):
    (tmp_path / "h.csv").write_text(f"card,archetype,copies,deck_size,cost,key\nWand,Ash,2,30,1,no\n{row}\n")
    with pytest.raises(InputError, match=message):
        read_holders(tmp_path / "h.csv")


@pytest.mark.parametrize("suffixes", [("_x", "_y"), ("", "_change"), None])
def test_holders_and_changes_read_alike_apart_or_joined(tmp_path, suffixes):
    rows = [("Wand", "Ash", 5, "1.2"), ("Wand", "Elm", 7, "11.2.1"), ("Orb", "Ash", 1, "1.2")]
    holders, changes = (
        pd.DataFrame(rows, columns=["card", "archetype", "cost", "patch"]),
        FORMAT_1.parent / "changes.csv",
    )
    if suffixes:
        holders, changes = holders.merge(pd.read_csv(changes), on=["patch", "card"], suffixes=suffixes), None
    holders.to_csv(tmp_path / "h.csv", index=False)
    records = CardRecords.read(tmp_path / "h.csv", changes)
    assert records.holders_of("WAND", "Patch 1.2") == [Holding("wand", "Ash", 2, 5, False, "1.2", "mana", 2)]
    assert records.holders_of("Wand", "Patch 11.2.1") == [Holding("wand", "Elm", 2, 7, False, "11.2.1", "text")]
    assert records.holders_of("Wand", "Patch 1.2.5") == []
    assert records.holders_of("Orb", "June")[0].kind == "stat"


@pytest.mark.parametrize(
    ("read", "text", "message"),
    [
        (read_changes, "card,kind\nWand,words", "line 2, column 'kind'.*none of mana"),
        (read_changes, "card,kind,mana\nWand,mana,0.5", "whole number from 1"),
        (read_changes, "card,kind\nWand,text\nwand,text", "twice"),
        (read_changes, "card,kind\nWand,text\nwand,stat", "line 3, column 'card'.*another change"),
        (read_changes, "card,kind\nWand,text\n,stat\n,stat", "line 3, column 'card'.*empty"),
        (read_holders, "card,deck,kind\nWand,Ash,text\nWand,Elm,stat", "another change"),
        (read_holders, "card,deck,kind,mana\nWand,Ash,mana,2", "cost or the change"),
    ],
)
def test_an_unclear_change_is_refused(tmp_path, read, text, message):
    (tmp_path / "h.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read(tmp_path / "h.csv")


def test_a_kind_that_is_not_of_change_is_left_alone(tmp_path):
    (tmp_path / "h.csv").write_text("card,deck,kind,mana\nWand,Ash,spell,2")
    assert read_holders(tmp_path / "h.csv") == [Holding("Wand", "Ash", cost=2)]


def test_a_table_without_holders_is_refused(tmp_path):
    (tmp_path / "h.csv").write_text("card,archetype\n")
    with pytest.raises(InputError, match="no rows"):
        read_holders(tmp_path / "h.csv")


@given(st.lists(st.tuples(st.floats(0.15, 4), st.integers(0, 20)), min_size=1, max_size=6))
def test_stand_in_lists_hold_the_mean_copies(cards):
    holdings = [Holding(f"Card {number}", "Ash", *card) for number, card in enumerate(cards)]
    lists = stand_in_lists("Ash", holdings)
    assert {len(deck.cards) for deck in lists} == {30}
    for held in holdings:
        copies = [sum(card.name == held.card for card in deck.cards) for deck in lists]
        assert abs(np.average(copies, weights=[deck.weight for deck in lists]) - held.copies) <= 0.1251


def test_more_copies_than_a_deck_are_refused():
    with pytest.raises(InputError, match="more than a deck"):
        stand_in_lists("Ash", [Holding(card, "Ash", 20) for card in "AB"])


def wandering(volatility, sample, periods=60, decks=20):
    rng, shares, rows = np.random.default_rng(2), np.full(decks, 1 / decks), {}
    for period in range(periods):
        rows[period] = {f"D{deck}": count for deck, count in enumerate(rng.multinomial(sample, shares))}
        shares = np.abs(shares + np.sqrt(volatility) * shares**0.75 * rng.normal(size=decks))
        shares /= shares.sum()
    return make_series(rows, sample=sample)


def test_a_planted_drift_is_told_from_sampling_noise():
    assert measure_drift(MetaView(wandering(0.002, 2000)), 55, [57]).volatility == pytest.approx(0.002, rel=0.2)
    assert measure_drift(MetaView(wandering(0, 2000)), 55, [57]).volatility < 0.0002
    assert measure_drift(MetaView(wandering(0.002, 2000)), 1, [3]).volatility is None


def test_without_drift_an_interval_is_that_of_sampling():
    low, high = Drift(np.array([1e-4]), np.array([2.0]), 0.0).interval(np.full((1, 1, 1), 0.04), 9).ravel()
    assert (low, high) == pytest.approx(norm.ppf([0.1, 0.9], 0.04, np.sqrt(0.04 * 1e-4)), abs=3e-4)
