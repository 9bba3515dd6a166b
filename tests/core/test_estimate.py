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


@pytest.mark.slow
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


@pytest.mark.slow
@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.permutations([*NAMES, "Stranger"]), st.sampled_from([0, 5, 200]))
def test_matchups_are_complete_and_do_not_depend_on_the_decks_asked_for(seed, order, prior_games):
    rng = np.random.default_rng(seed)
    series = sampled([planted(rng)] * 3, 2, rng)
    series = replace(series, matchups=series.matchups.sample(frac=0.3, random_state=seed))
    whole, part = (series.estimate(archetypes=order[:size], prior_games=prior_games) for size in (9, 4))
    assert whole.win_rates + whole.win_rates.T == pytest.approx(np.ones((9, 9)))
    assert part.win_rates == pytest.approx(whole.win_rates[:4, :4])


def test_games_count_by_their_age_and_a_gap_in_the_series_ages_them():
    days = {"2024-01-01": 5, "2024-01-08": 4, "2024-02-05": 0}
    rates = dict(zip(days, (0.5, 0.6, 0.55), strict=True))
    estimate = series_of([(day, "A", "B", rates[day], 20) for day in days], period_days=7).estimate(prior_games=0)
    weights = 0.5 ** (np.array([*days.values()]) / estimate.half_life)
    assert estimate.games[0, 1] == pytest.approx(20 * weights.sum(), rel=0.03)
    assert estimate.win_rates[0, 1] == pytest.approx(np.average([*rates.values()], weights=weights), abs=1e-3)


def test_the_half_life_follows_how_fast_the_matchups_change():
    rng = np.random.default_rng(0)
    steady, restless = [planted(rng)] * 12, [planted(rng) for _ in range(12)]
    assert sampled(steady, 300, rng).estimate().half_life >= 8
    estimate = sampled(restless, 300, rng).estimate(archetypes=NAMES)
    assert estimate.half_life < 1
    assert estimate.win_rates == pytest.approx(restless[-1], abs=0.09)


def test_a_thin_pair_leans_on_the_decks_strengths_and_not_on_a_coin():
    rows = [(0, "A", other, 0.7, 500) for other in "CDEF"] + [(0, "B", other, 0.5, 500) for other in "CDEF"]
    estimate = series_of([*rows, (0, "A", "B", 0.5, 2)], decks="ABCDEF").estimate()
    assert 0.64 < estimate.win_rates[0, 1] < 0.7


def nerfed(*events, games=10, **more):
    """A beats the others 70% of the time for eight weeks and 40% in the ninth; B beats C 60% of the time."""
    weeks = [str(day.date()) for day in pd.date_range("2024-01-01", periods=9, freq="7D")]
    rows = [(week, "A", other, 0.4 if week == weeks[-1] else 0.7, games) for week in weeks for other in "BC"]
    rows += [(week, "B", "C", 0.6, games) for week in weeks]
    return series_of(rows, decks="ABC", events=events, period_days=7, **more).estimate(prior_games=0)


def test_a_patch_wipes_the_past_of_the_decks_it_names_and_no_others():
    estimate = nerfed(SeriesEvent("2024-02-26", "nerf", archetypes=("a",)))
    assert (estimate.win_rates[0, 1], estimate.games[0, 1]) == pytest.approx((0.4, 10))
    assert estimate.games[1, 2] > 60


def test_a_period_counts_for_the_part_of_it_that_followed_the_patch():
    early, late = (
        nerfed(SeriesEvent("2024-02-19", "nerf", "", day, (), ("A",))) for day in ("2024-02-19", "2024-02-25")
    )
    assert (early.games[0, 1] - 10) / (late.games[0, 1] - 10) == pytest.approx(7, rel=0.1)


def test_after_an_event_that_names_no_deck_a_new_record_is_believed_sooner():
    quiet, shaken = nerfed(games=20), nerfed(SeriesEvent("2024-02-26", "expansion"), games=20)
    assert shaken.win_rates[0, 1] < quiet.win_rates[0, 1] - 0.04
    assert nerfed(games=400).win_rates[0, 1] == pytest.approx(0.4, abs=0.005)  # enough games need no calendar


def test_overlapping_periods_never_count_more_games_than_the_largest():
    rows = [(period, "A", "B", 0.6, games) for period, games in enumerate([100, 400, 400, 400, 10])]
    assert series_of(rows, overlapping=True).estimate(3).games[0, 1] == pytest.approx(400)
    assert 300 < series_of(rows, overlapping=True).estimate(4).games[0, 1] <= 400
    assert series_of(rows).estimate(3).games[0, 1] > 1000


def test_a_stated_win_rate_stays_as_given_until_a_patch_hits_it():
    rows = [(0, "A", "B", 0.2, 500), (1, "B", "A", 0.35, np.nan)]
    series = series_of(rows, periods=[0, 1, 2, 3], events=(SeriesEvent(3, "buff", archetypes=("B",)),))
    for period in (1, 2):
        estimate = series.estimate(period)
        assert estimate.win_rates[0, 1] == pytest.approx(0.65)
        assert estimate.draw_win_rates(np.random.default_rng(0))[0, 1] == pytest.approx(0.65)
    assert series.estimate(3).filled[0, 1]


def overall(rates, games, shares=(0.5, 0.3, 0.2)):
    columns = {"period": 0, "archetype": list("ABC"), "share": shares, "count": np.nan}
    return MetaSeries(pd.DataFrame(columns | {"win_rate": rates, "games": games})).estimate()


@pytest.mark.parametrize("games", [np.nan, 1e5])
@pytest.mark.parametrize("reporters_edge", [0, 0.05])
def test_overall_win_rates_give_back_planted_matchups(games, reporters_edge):
    strengths = np.array([0.3, -0.4, 0.1])
    truth = expit(strengths[:, None] - strengths[None, :])
    estimate = overall(truth @ [0.5, 0.3, 0.2] + reporters_edge, games)
    assert estimate.win_rates == pytest.approx(truth, abs=1e-3)
    draws = [estimate.draw_win_rates(np.random.default_rng(seed)) for seed in range(50)]
    assert np.std(draws, axis=0)[0, 1] > 0.01  # the pairs stay unknown, but not their sum
    assert np.std(draws @ estimate.shares, axis=0).max() < 0.004


def test_a_thin_overall_record_is_shrunk_and_a_missing_one_is_unrated():
    estimate = overall([0.8, np.nan, np.nan], [10, np.nan, np.nan])
    assert 0.5 < estimate.field_win_rates[0] < 0.6
    assert estimate.rated.tolist() == [True, False, False]


@pytest.mark.slow
@pytest.mark.parametrize("games", [1, 30])
def test_draws_cover_planted_win_rates_against_the_field(games):
    rng, covered = np.random.default_rng(games), []
    for _ in range(40):
        truth = planted(rng)
        estimate = sampled([truth] * 3, games, rng).estimate(archetypes=NAMES)
        draws = np.array([estimate.draw_win_rates(rng).mean(axis=1) for _ in range(150)])
        low, high = np.quantile(draws, [0.1, 0.9], axis=0)
        covered += list((low < truth.mean(axis=1)) & (truth.mean(axis=1) < high))
    assert 0.72 < np.mean(covered) < 0.88
    assert estimate.field_errors(estimate.shares) == pytest.approx(draws.std(axis=0), rel=0.25)


def counted(*periods, **more):
    rows = [
        (period, deck, count / sum(counts), count)
        for period, counts in enumerate(periods)
        for deck, count in zip("ABC", counts, strict=True)
    ]
    return MetaSeries(pd.DataFrame(rows, columns=["period", "archetype", "share", "count"]), **more)


def test_a_thin_sample_of_shares_is_topped_up():
    estimate = counted((8, 8, 4), (10, 9, 0)).estimate()
    expected = np.array([10, 9, 0]) + np.array([0.4, 0.4, 0.2]) * (estimate.sample_size - 19)
    assert estimate.archetypes == ("A", "B", "C")
    assert 25 < estimate.sample_size <= 19 + 20 * 0.5**0.5
    assert estimate.shares == pytest.approx(expected / expected.sum())


@pytest.mark.parametrize(
    "series",
    [
        counted((300, 290, 10), (300, 300, 0)),
        counted((8, 8, 4), (10, 10, 0), events=(SeriesEvent(1, "ban", archetypes=("C",)),)),
        counted((8, 8, 4), (10, 10, 0), overlapping=True),
    ],
)
def test_shares_are_the_periods_own_in_a_full_sample_after_an_event_and_among_overlaps(series):
    assert series.estimate(archetypes=list("ABC")).shares == pytest.approx([0.5, 0.5, 0])
