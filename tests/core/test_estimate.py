"""`MetaSeries.estimate`, on synthetic series."""

from dataclasses import fields, replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit

from deckflux.core.series import MATCHUP_COLUMNS, MetaSeries, SeriesEvent

NAMES = list("ABCDEFGH")


def series_of(matchups, periods=None, decks="AB", **more):
    """Rows of (period, deck, opponent, win rate, games), with equal shares of 10,000 decks each."""
    periods = periods or sorted({row[0] for row in matchups})
    rows = [(period, deck, 1 / len(decks), 10_000.0) for period in periods for deck in decks]
    shares = pd.DataFrame(rows, columns=["period", "archetype", "share", "count"])
    return MetaSeries(shares, pd.DataFrame(matchups, columns=list(MATCHUP_COLUMNS)), **more)


def planted(rng, decks=8):
    strengths, quirks = rng.normal(0, 0.3, decks), np.triu(rng.normal(0, 0.26, (decks, decks)), 1)
    return expit(strengths[:, None] - strengths[None, :] + quirks - quirks.T)


def sampled(truths, games, rng, **more):
    """A series with one period for each true matrix, and `games` games a pair."""
    decks = NAMES[: len(truths[0])]
    rows = [
        (period, decks[i], decks[j], rng.binomial(games, truth[i, j]) / games, games)
        for period, truth in enumerate(truths)
        for i, j in zip(*np.triu_indices(len(decks), 1), strict=True)
    ]
    return series_of(rows, decks=decks, **more)


def until(series, last):
    return replace(
        series,
        shares=series.shares[series.shares["period"] <= last],
        matchups=series.matchups[series.matchups["period"] <= last],
        events=tuple(event for event in series.events if event.period <= last),
    )


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.integers(0, 4))
def test_later_data_changes_nothing(seed, last):
    rng = np.random.default_rng(seed)
    events = (SeriesEvent(2, "nerf", archetypes=("B",)), SeriesEvent(last + 1, "expansion"))
    # The later periods are wild enough to choose another half-life, and bring decks of their own.
    series = sampled([planted(rng)] * (last + 1) + [planted(rng) for _ in range(3)], 500, rng, events=events)
    counts = rng.integers(1, 9, len(series.shares))
    shares = series.shares.assign(count=counts, share=counts / np.repeat(counts.reshape(-1, 8).sum(axis=1), 8))
    early = series.matchups["period"] <= last
    series = replace(
        series,
        shares=shares[(shares["period"] > last) | (shares["archetype"] != "A")],
        matchups=series.matchups[~early | (series.matchups["archetype"] != "A")],
    )
    whole, cut = series.estimate(last), until(series, last).estimate()
    assert series.estimate().half_life < whole.half_life
    for field in fields(whole):
        assert getattr(whole, field.name) == pytest.approx(getattr(cut, field.name), abs=1e-12), field.name


def test_no_prior_games_on_one_period_gives_the_raw_rates():
    series = sampled([planted(np.random.default_rng(0))], 7, np.random.default_rng(1))
    raw, games = series.raw_matchups(0, NAMES)
    estimate = series.estimate(archetypes=NAMES, prior_games=0)
    assert estimate.win_rates == pytest.approx(np.nan_to_num(raw, nan=0.5))
    assert estimate.games == pytest.approx(games)
