"""A gap in a series is a gap in figures and scores. All data is synthetic."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import deckflux
from deckflux.analysis.dynamics import series_dynamics
from deckflux.analysis.event_study import event_changes
from deckflux.core.errors import InputError
from deckflux.core.period_labels import steps_from_first, with_missing
from deckflux.core.series import SIMULATED_FROM
from deckflux.studies.fit.evidence import evidence_for_fit
from support.metas import make_series, random_series
from tests.support.information import information_table

WHOLE = random_series(3, decks=4, periods=10, absent=0)


def without(series, *periods):
    tables = {"shares": series.shares, "matchups": series.matchups}
    kept = {name: rows[~rows["period"].isin(periods)] for name, rows in tables.items()}
    return replace(series, **kept)


@pytest.mark.slow
@pytest.mark.parametrize("unit", ["D", "7D", "28D", "MS", "QS"])
@given(missing=st.sets(st.integers(1, 12), max_size=3))
def test_missing_dates_are_found_again(unit, missing):
    every = pd.date_range("2025-10-01", periods=14, freq=unit).strftime("%Y-%m-%d").tolist()
    kept = [at for at in range(14) if at not in missing]
    assert steps_from_first([every[at] for at in kept]).tolist() == kept
    assert with_missing([every[at] for at in kept]) == every


@pytest.mark.parametrize(
    ("periods", "steps"),
    [
        (["2026-01-01", "2026-01-08", "2026-01-16", "2026-01-22", "2026-02-19"], [0, 1, 2, 3, 7]),
        (["2026-01-01T08:00:00", "2026-01-02T17:00:00", "2026-01-03T09:30:00", "2026-01-09T12:00:00"], [0, 1, 2, 3]),
        (["1.8", "1.9", "2.4"], [0, 1, 2]),
        ([10, 20, 30, 50], [0, 1, 2, 4]),
    ],
)
def test_late_reports_have_a_step_and_snapshots_and_patches_have_none(periods, steps):
    assert steps_from_first(periods).tolist() == steps


@pytest.mark.parametrize(("history", "blank"), [(1, [0, 6]), (2, [0, 1, 6, 7])])
def test_ais_is_the_whole_series_own_or_blank(history, blank):
    whole, holed = (
        information_table(series, history=history).set_index("period")["ais"]
        for series in (WHOLE, without(WHOLE, 4, 5))
    )
    assert holed.index[holed.isna()].tolist() == blank
    np.testing.assert_allclose(holed.dropna(), whole[holed.dropna().index])


def test_no_change_is_taken_across_a_gap():
    holed = without(WHOLE, 4, 5)
    changes = event_changes(information_table(holed), [], holed.time)
    assert set(changes["period"] + changes["periods_after"]) == {1, 2, 3, 7, 8, 9}
    drifting = make_series({at: {"Ash": 10 + at, "Birch": 90 - at} for at in (0, 1, 2, 30, 31)})
    assert series_dynamics(drifting).turnover == pytest.approx(0.01)


def test_a_run_is_compared_step_for_step():
    run = replace(WHOLE, preparation={SIMULATED_FROM: 0})
    table = deckflux.compare(without(WHOLE, 4, 5), run).periods
    assert table["other_period"].tolist() == table["period"].tolist() == [0, 1, 2, 3, 6, 7, 8, 9]
    assert table["period"][table["previous_period_distance"].isna()].tolist() == [0, 6]


def test_a_fit_takes_no_step_across_a_gap():
    assert np.flatnonzero(evidence_for_fit(without(WHOLE, 4, 5)).reshuffled).tolist() == [4]


@pytest.mark.slow
def test_a_forecast_is_scored_against_the_period_that_it_is_for():
    result = deckflux.backtest(without(WHOLE, 4, 5), horizons=[1, 3], jobs=1)
    pairs = set(zip(result.scores["origin"], result.scores["horizon"], result.scores["period"], strict=True))
    assert pairs == {(3, 3, 6), (6, 1, 7), (6, 3, 9), (7, 1, 8), (8, 1, 9)}
    forecast = result.plot().axes[0].lines[1]
    assert np.flatnonzero(~np.isnan(forecast.get_ydata())).tolist() == [7, 8, 9]
    with pytest.raises(InputError, match="too many gaps"):
        deckflux.backtest(without(WHOLE, 2, 3, 4, 7, 8, 9), horizons=[2], jobs=1)


@pytest.mark.slow
def test_lines_break_at_a_gap():
    from deckflux.analysis.plots.measures import plot_entropy

    line = plot_entropy(deckflux.analyze(without(WHOLE, 4, 5)).periods, ()).axes[0].lines[0]
    assert np.flatnonzero(np.isnan(line.get_ydata())).tolist() == [4, 5]


@pytest.mark.slow
def test_a_replay_plays_through_a_gap():
    result = deckflux.run(
        {
            "meta": {"data": without(WHOLE, 4, 5), "replay": True},
            "players": 100,
            "replicates": 1,
            "uncertainty": {"draws": 2},
        }
    )
    assert result.setup.period_labels == tuple(range(10))
    assert [event.period for event in result.setup.replay] == [1, 2, 3, 6, 7, 8, 9]
