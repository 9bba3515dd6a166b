import pickle
from dataclasses import replace

import numpy as np
import pytest

from deckflux.core.errors import InputError
from deckflux.core.notes import Note
from support.metas import make_series, reference_series

WEEKS = make_series({day: {"A": 1} for day in ("2024-01-08", "2024-01-01", "2024-01-15")}, period_days=7)


def test_periods_are_in_time_order_and_archetypes_by_play():
    series = make_series({10: {"Rare": 1, "Common": 3}, 9: {"Common": 1}})
    assert (series.periods, series.archetypes) == ((9, 10), ("Common", "Rare"))


def test_notes_given_as_plain_strings_have_their_level_also_in_another_process():
    series = pickle.loads(
        pickle.dumps(replace(WEEKS, notes=["Kept.", "Warning: thin.", Note("Warning: a deck's name.")]))
    )
    assert [(note.level, note.text) for note in series.notes] == [
        ("info", "Kept."),
        ("warning", "thin."),
        ("info", "Warning: a deck's name."),
    ]


def test_unclassified_play_is_left_out_unless_asked_for():
    series = make_series({1: {"A": 3, "B": 1, " OTHER": 4}}, sample=80)
    assert series.share_table().loc[1].to_dict() == {"A": 0.75, "B": 0.25}
    assert series.share_table(unclassified=True).loc[1, "A"] == 0.375
    snapshot = series.snapshot()
    assert (snapshot.archetypes, snapshot.shares.tolist(), snapshot.sample_size) == (("A", "B"), [0.75, 0.25], 40)


def test_a_snapshot_holds_both_directions_of_each_pair():
    snapshot = reference_series().snapshot(1)
    assert snapshot.classes == ("Mage", "Mage", "Rogue", "Druid")
    assert snapshot.win_rates[1] == pytest.approx([0.4, 0.5, 0.55, 0.35])
    assert snapshot.field_win_rates[1] == pytest.approx(0.4 * 0.4 + 0.3 * 0.5 + 0.2 * 0.55 + 0.1 * 0.35)
    assert np.isnan(snapshot.sample_size)


def test_a_snapshot_over_named_decks_gives_absent_ones_no_share_and_fills_their_pairs():
    snapshot = reference_series().snapshot(archetypes=["E", "D"])
    assert snapshot.shares.tolist() == [1, 0]
    assert snapshot.filled.tolist() == [[False, True], [True, False]]


def test_a_period_of_unclassified_play_has_no_snapshot():
    with pytest.raises(InputError, match="period 1: no classified deck"):
        make_series({1: {"Unknown": 1}}).snapshot()


@pytest.mark.parametrize(("wanted", "found"), [("2024-01-08", "2024-01-08"), ("2024-01-21", "2024-01-15")])
def test_a_date_finds_the_period_that_holds_it(wanted, found):
    assert WEEKS.find_period(wanted) == found


def test_a_number_typed_as_text_finds_its_period():
    assert reference_series().find_period(" 2") == 2


@pytest.mark.parametrize("wanted", ["2023-12-31", "2024-01-22", "last week"])
def test_a_period_outside_the_series_is_refused_with_its_span(wanted):
    with pytest.raises(InputError, match="runs from 2024-01-01 to 2024-01-15"):
        WEEKS.find_period(wanted)
