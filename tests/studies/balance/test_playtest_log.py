import numpy as np
import pytest

from deckflux.io.load import load
from deckflux.sim.events.matchups import series_of_matchups
from deckflux.studies.balance import balance
from support.metas import playtest_log


@pytest.mark.slow
def test_a_deck_that_won_47_of_59_games_over_ten_weeks_needs_a_patch(tmp_path):
    series = load(playtest_log(tmp_path))
    last_week = series.snapshot()
    assert (len(series.periods), series.matchups["games"].sum()) == (10, 140)
    assert last_week.field_win_rates.max() < 0.55
    scenario = {"meta": {"data": series}, "players": 1000, "replicates": 2, "periods": 3, "uncertainty": {"draws": 3}}
    result = balance(scenario, max_win_rate=0.55, max_changes=1, jobs=1)
    assert not result.patches["meets_goal"].iloc[0]
    assert not result.met  # one change of three points cannot be enough


@pytest.mark.slow
def test_a_launch_is_balanced_where_it_settles_however_strong_its_best_deck():
    rates = np.array([[0.5, 0.65, 0.65], [0.35, 0.5, 0.5], [0.35, 0.5, 0.5]])
    data = series_of_matchups(["Ash", "Elm", "Oak"], rates, np.full((3, 3), 1e6), name="synthetic")
    scenario = {"meta": {"data": data}, "uncertainty": {"draws": 0}}
    result = balance(scenario, max_share=0.4, max_changes=1, jobs=1)
    (event,) = result.events
    assert result.met
    assert event.win_rate_change == pytest.approx(-0.1, abs=0.011)  # which makes it win half of its games
    assert [course["Ash"].iloc[0] for course in result.courses] == pytest.approx([1 / 3, 1 / 3])
    # Once it has driven the others away it mostly meets itself, which must not hide that it beats them 65% of the time.
    by_win_rate = balance(scenario, max_win_rate=0.55, jobs=1)
    assert by_win_rate.breaches_at(0)["value"].tolist() == pytest.approx([0.65], abs=0.001)
    assert by_win_rate.events
    assert balance(scenario, max_win_rate=0.7, jobs=1).verdict_word == "Read the warning"
