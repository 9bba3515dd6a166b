"""What a scenario starts from, on synthetic logs."""

import numpy as np
import pytest

from deckflux.analysis.information import Panel
from deckflux.analysis.tiers import tier_list
from deckflux.io.load import load
from deckflux.sim.scenario.draws import draws_of
from deckflux.sim.scenario.loading import load_setup
from support.metas import make_series, playtest_log
from support.sheets import load_text


@pytest.mark.slow
def test_a_deck_starts_with_the_win_rate_and_the_interval_of_the_tier_list(tmp_path):
    series = load(playtest_log(tmp_path))
    tiers = tier_list(Panel(series), 9).set_index("archetype")
    setup = load_setup({"meta": {"data": series}, "uncertainty": {"draws": 150}})
    tiers = tiers.loc[list(setup.start.archetypes)]
    assert setup.start.field_win_rates == pytest.approx(tiers["win_rate"].to_numpy(), abs=0.01)
    assert tiers["win_rate"]["Dragons"] > 0.65
    draws = list(draws_of(setup, range(150)))
    ends = np.quantile([draw.win_rates @ draw.shares for draw in draws], [0.1, 0.9], axis=0)
    assert ends[1] - ends[0] == pytest.approx((tiers["high"] - tiers["low"]).to_numpy(), rel=0.2)


def test_decks_too_rare_to_simulate_are_no_part_of_the_tier_lists_field_either():
    tail = {f"Rare {number}": 4 for number in range(30)}
    rates = {("A", "B"): 0.6} | {(deck, rare): 0.9 for deck in "AB" for rare in tail}
    series = make_series({1: {"A": 5000, "B": 5000} | tail}, rates)
    assert load_setup({"meta": {"data": series}}).start.field_win_rates == pytest.approx([0.55, 0.45])
    assert tier_list(Panel(series), 0).set_index("archetype")["win_rate"][["A", "B"]].tolist() == pytest.approx(
        [0.55, 0.45]
    )


def test_overall_win_rates_start_a_scenario_and_a_tier_list_with_a_warning_of_their_own(tmp_path):
    series = load_text(tmp_path, "deck,share,win rate\nA,50,54%\nB,50,46%\n")
    setup = load_setup({"meta": {"data": series}})
    assert setup.start.win_rates[0, 1] == pytest.approx(0.58, abs=1e-4)
    tiers = tier_list(Panel(series), 0)
    assert tiers["tier"].tolist() == [1, 4]
    assert tiers["nash_share"].isna().all()
    codes = {note.code for note in setup.notes}
    assert "only_overall_win_rates" in codes
    assert "no_win_rates" not in codes
