import math
import statistics
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deckflux.analysis.dynamics import (
    Timeline,
    meta_statistics,
    series_dynamics,
    series_statistics,
    share_dynamics,
)
from deckflux.analysis.information import Measure, Panel, share_ais
from deckflux.core.series import SeriesEvent
from deckflux.studies.fit.replay import sampled_dynamics
from support.metas import make_series, random_series
from tests.support.information import information_table


def steady(periods):
    return Timeline(np.arange(periods), np.zeros(periods, bool))


def test_a_series_worked_by_hand():
    shares = {1: {"A": 4}, 2: {"A": 2, "B": 2}, 3: {"A": 1, "B": 2, "C": 1}, 4: {"A": 2, "B": 1, "C": 1}}
    found = series_dynamics(make_series(shares))
    assert found.turnover == pytest.approx((0.5 + 0.25 + 0.25) / 3)
    assert (found.leader_changes, found.leaders) == (2, 2)
    assert found.newcomer_share == pytest.approx((0.5 + 0.75 + 0.5) / 3)
    assert (found.entropy_mean, found.entropy_sd) == pytest.approx((1, math.sqrt(0.5)))


def test_a_leader_that_is_only_equalled_still_leads():
    assert share_dynamics(np.array([[0.4, 0.6], [0.5, 0.5], [0.4, 0.6]]), steady(3)).leader_changes == 0


def test_new_names_and_an_empty_period_are_no_movement():
    old, new = {"Old": 3, "B": 1}, {"New": 3, "B": 1}
    series = make_series({1: old, 2: {"Unknown": 1}, 3: old, 4: new, 5: new}, events=(SeriesEvent(4, "relabel"),))
    assert series_dynamics(series)[:4] == (0, 0, 1, 0)


def test_one_period_has_a_leader_and_an_entropy_and_no_movement():
    found = series_dynamics(make_series({1: {"A": 1, "B": 1}}))
    np.testing.assert_allclose(found, [np.nan, 0, 1, np.nan, 1, np.nan, np.nan, np.nan, np.nan, 0.5, 1, np.nan])


@pytest.mark.slow
@settings(max_examples=8)
@given(st.integers(0, 999))
def test_the_level_and_spread_of_ais_are_those_of_the_information_table(seed):
    series = random_series(seed)
    ais, found = information_table(series)["ais"].dropna(), series_dynamics(series)
    assert (found.ais_mean, found.ais_sd) == pytest.approx((statistics.mean(ais), statistics.stdev(ais)))


def test_a_still_field_shows_the_turnover_of_its_sample_size():
    still, rng = np.tile([0.5, 0.3, 0.2], (30, 1)), np.random.default_rng(0)
    expected = np.sqrt(still[0] * (1 - still[0]) / (math.pi * 400)).sum()
    assert sampled_dynamics(still, np.full(30, 400.0), steady(30), rng)["turnover"] == pytest.approx(expected, rel=0.08)
    assert sampled_dynamics(still, np.full(30, np.nan), steady(30), rng)["turnover"] == 0


def test_a_new_name_that_is_first_sampled_late_is_new_only_from_then():
    shares = np.array([[1, 0, 0], [0.5, 0.5, 0], [0, 0.5, 0.5], [0, 0.5, 0.5]])
    assert share_dynamics(shares, Timeline(np.arange(4), np.array([0, 0, 1, 0], bool))).newcomer_share == pytest.approx(
        0.5 / 2
    )


@settings(max_examples=20)
@given(st.integers(0, 999))
def test_concentration_and_slow_turnover_match_plain_loops(seed):
    shares = np.random.default_rng(seed).dirichlet(np.ones(8), 9)
    found, rows = meta_statistics(shares, steady(len(shares)), np.nan), shares.tolist()
    assert found["top_share"] == pytest.approx(statistics.mean(map(max, rows)))
    assert found["top_five_share"] == pytest.approx(statistics.mean(sum(sorted(row)[3:]) for row in rows))
    moved = [sum(max(a - b, 0) for a, b in zip(rows[at], rows[at + 4], strict=True)) for at in range(5)]
    assert found["turnover_4"] == pytest.approx(statistics.mean(moved))


def test_the_response_to_each_kind_of_event_by_hand():
    decks = [1, 2, 4, 4, 4, 1, 1, 8]  # evenly played, so that entropy is their logarithm
    shares = {period: dict.fromkeys("ABCDEFGH"[:count], 1) for period, count in enumerate(decks)}
    events = SeriesEvent(1, "nerf"), SeriesEvent(5, "expansion"), SeriesEvent(7, "ban"), SeriesEvent(7, "relabel")
    found = series_statistics(make_series(shares, events=events))
    assert (found["entropy_after_patch"], found["entropy_after_expansion"]) == pytest.approx((1.5, -2))
    assert "entropy_after_rotation" not in found


def test_ais_of_shares_alone_is_that_of_a_series_without_matchups():
    series = random_series(3, periods=6)
    panel = Panel(replace(series, matchups=series.matchups[:0]))
    np.testing.assert_allclose(share_ais(panel.shares, panel.classes_of(panel.archetypes)), panel.ais(Measure()))
