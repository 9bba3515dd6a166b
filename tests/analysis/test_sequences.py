import math

import numpy as np
import pandas as pd
import pyinform
import pytest

from deckflux.analysis.sequences import measured_information, player_steps


def spells(decks, won=None):
    """A players table from an array of players by periods, in time order."""
    decks = np.asarray(decks)
    won = np.ones_like(decks) if won is None else won
    periods, players = np.indices(decks.T.shape).reshape(2, -1)
    columns = {"archetype": decks.T.ravel().astype(str), "wins": won.T.ravel(), "losses": 1 - won.T.ravel()}
    return pd.DataFrame({"player": players, "period": periods, **columns})


def measure(players):
    return measured_information(players, np.random.default_rng(0)).set_index("measure")


def test_plug_in_values_equal_pyinforms():
    rng = np.random.default_rng(1)
    decks, won = rng.integers(5, size=(30, 12)), rng.integers(2, size=(30, 12))
    plug_in = measure(spells(decks, won))["plug_in"]
    assert plug_in["ais"] == pytest.approx(pyinform.active_info(decks, k=1))
    assert plug_in["transfer_entropy"] == pytest.approx(pyinform.transfer_entropy(won, decks, k=1))


@pytest.mark.slow
def test_noise_over_26_decks_gives_about_zero_where_the_plug_in_gives_two_bits():
    rng = np.random.default_rng(2)
    runs = pd.concat(
        measure(spells(rng.integers(26, size=(150, 2)), rng.integers(2, size=(150, 2)))) for _ in range(12)
    )
    assert runs.loc["ais", "plug_in"].mean() == pytest.approx(2.1, abs=0.1)
    assert runs.groupby("measure")["bits"].mean().abs().max() < 0.03
    assert (runs["p_value"] <= 0.05).sum() <= 3


def test_players_who_never_switch_are_wholly_explained():
    storage = measure(spells(np.tile(np.arange(400)[:, None] % 4, 5))).loc["ais"]
    assert (storage["plug_in"], storage["explained"], storage["p_value"]) == pytest.approx((2, 1, 0.01))


def test_losers_who_pick_afresh_give_the_closed_form_transfer():
    rng = np.random.default_rng(3)
    first, won = rng.integers(2, size=8000), rng.integers(2, size=(8000, 2))
    second = np.where(won[:, 0], first, rng.integers(2, size=8000))
    transfer = measure(spells(np.column_stack([first, second]), won)).loc["transfer_entropy"]
    assert transfer["bits"] == pytest.approx(2 - 0.75 * math.log2(3) - 0.5, abs=0.02)


def test_a_drifting_meta_is_not_mistaken_for_memory():
    decks = np.random.default_rng(4).integers(3, size=(200, 6)) + 3 * np.arange(6)
    storage = measure(spells(decks)).loc["ais"]
    assert storage["plug_in"] > 2
    assert abs(storage["bits"]) < 0.03


def test_steps_do_not_cross_players_or_unclassified_spells():
    players = spells([["A", "Other", "B", "B"], ["C", "A", "Unknown", "C"]], np.ones((2, 4), int))
    assert player_steps(players)["period"].tolist() == [3, 1]


@pytest.mark.parametrize("players", [None, spells([[1], [2]]), spells([[1]])[:0]])
def test_no_rows_without_a_player_seen_twice(players):
    assert measure(players).empty
