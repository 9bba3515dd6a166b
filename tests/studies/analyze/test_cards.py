"""The cards of a synthetic series with lists, against counts made by hand."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from scipy.stats import binomtest

from deckflux.core.played_lists import ENTRY_COLUMNS, PlayedLists
from deckflux.core.series import SeriesEvent
from deckflux.studies.analyze.study import analyze
from support.metas import make_series

CARDS = ("<b>Bolt</b>", "=Rite", "Counter", "Island", "Oddity")
COPIES = [[4, 4, 0, 0, 0], [2, 0, 4, 20, 0], [0, 0, 4, 20, 0], [1, 0, 0, 0, 3]]
# period, archetype, list, wins, losses, in_shares
ENTRIES = [
    (0, "Red", 0, 0, 9, True),
    (1, "Red", 0, 4, 1, True),
    (1, "Red", 0, 3, 2, True),
    (1, "Blue", 1, 1, 4, True),
    (1, "Blue", 2, 2, 3, True),
    (1, "Other", 3, np.nan, np.nan, True),
    (1, "Red", 0, 5, 0, False),
    (2, "Blue", 2, 5, 0, False),
]


def series(found=False, events=(1, 2)):
    entries = pd.DataFrame([(period, pd.NaT, *rest) for period, *rest in ENTRIES], columns=ENTRY_COLUMNS)
    return make_series(
        {period: {"Red": 2, "Blue": 2, "Other": 1} for period in range(4)},
        lists=PlayedLists(entries, csr_array(np.array(COPIES)), CARDS, found),
        events=tuple(SeriesEvent(period, "ban") for period in events),
    )


def codes(analysis):
    return [note.code for note in analysis.list_notes]


def test_cards_are_counted_in_the_periods_whole_fields():
    analysis = analyze(series(), period=1)
    cards = analysis.cards.set_index("card")
    interval = binomtest(8, 15).proportion_ci(0.8, "wilson")
    bolt = cards.iloc[0]
    assert (bolt.name, bolt["owner"]) == ("<b>Bolt</b>", "Red")
    assert bolt.drop("owner").to_dict() == pytest.approx(
        {"share": 4 / 5, "copies": 11 / 4, "lists": 4, "win_rate": 8 / 15, "games": 15, "owned": 8 / 11}
        | {"low": interval.low, "high": interval.high},
        abs=1e-3,
    )
    assert cards.loc["Oddity", ["win_rate", "owner", "owned"]].isna().all()
    assert codes(analysis) == ["card_sample"]
    assert analysis.found_archetypes.empty


def test_a_thin_period_takes_in_earlier_ones_but_not_across_an_event():
    def games_of_rite(events):
        return analyze(series(events=events), period=1).cards.set_index("card")["games"]["=Rite"]

    assert [games_of_rite(events) for events in ([], [0], [1])] == [19, 10, 10]


def test_winners_alone_are_called_biased_and_a_period_without_lists_has_no_cards():
    winners, empty = (analyze(series(), period=period) for period in (2, 3))
    assert winners.cards["win_rate"].tolist() == [1, 1]
    assert codes(winners) == ["card_sample", "winning_lists"]
    assert empty.cards.empty
    assert codes(empty) == ["period_without_lists"]
    assert analyze(replace(series(), lists=None)).cards.empty


def test_found_archetypes_show_their_telling_cards_from_no_later_period():
    found = analyze(series(found=True), period=1).found_archetypes
    assert found.to_numpy().tolist() == [["Red", 0, 4, "=Rite; <b>Bolt</b>"], ["Blue", 1, 2, "Counter; <b>Bolt</b>"]]


@pytest.mark.slow
def test_the_page_the_tables_and_the_json_hold_the_cards_as_text(tmp_path, unrendered):
    analysis = analyze(series(found=True), period=1, resamples=0, out=tmp_path / "out")
    page = (tmp_path / "out/report.html").read_text("utf-8")
    assert "found, not given" in page
    assert "&lt;b&gt;Bolt" in page
    assert re.search(r"<td>Red</td><td>\d+ [^<]*Rite", page)
    assert "<b>Bolt" not in page
    for name, column in (("cards", "card"), ("found-archetypes", "telling_cards")):
        cells = pd.read_csv(tmp_path / f"out/tables/{name}.csv")[column]
        assert cells.str.contains("=Rite").any()
        assert not cells.str.startswith("=").any()
    document = analysis.to_json()
    assert {row["card"]: row["owner"] for row in document["cards"]} == dict(
        zip(CARDS, ["Red", "Red", "Blue", "Blue", None], strict=True)
    )
    assert [row["archetype"] for row in document["found_archetypes"]] == ["Red", "Blue"]
