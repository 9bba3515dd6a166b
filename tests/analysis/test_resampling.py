import itertools

import numpy as np
import pytest

from deckflux.analysis.information import Measure, Panel
from deckflux.analysis.resampling import bootstrap_intervals, shuffled_null, thinned
from support.metas import make_series, reference_series

SHARES = {"A": 0.45, "B": 0.3, "C": 0.17, "D": 0.08}
RATES = dict(zip(itertools.combinations(SHARES, 2), [0.62, 0.4, 0.7, 0.6, 0.35, 0.58], strict=True))


def sampled_panel(rng, decks, games, periods):
    """Independent samples of one unchanging meta, as the periods of a series."""
    draws = {n: dict(zip(SHARES, rng.multinomial(decks, list(SHARES.values())), strict=True)) for n in range(periods)}
    series = make_series(draws, RATES, sample=decks, games=games)
    series.matchups["win_rate"] = rng.binomial(games, series.matchups["win_rate"]) / games
    return Panel(series)


def test_the_null_is_the_mean_over_every_deal_of_the_old_decks_shares():
    first, old = SHARES, (0.4, 0.25, 0.05)
    deals = [dict(zip("ABC", deal, strict=True), New=0.3) for deal in itertools.permutations(old)]
    panels = [Panel(make_series({1: first, 2: deal}, RATES)) for deal in deals]
    every = [panel.ais(Measure())[1] for panel in panels]
    null = shuffled_null(panels[0], Measure(), np.random.default_rng(0))
    assert null.iloc[0].isna().all()
    assert null.iloc[1].tolist() == pytest.approx([np.mean(every), min(every), max(every)])


@pytest.mark.slow
def test_bootstrap_intervals_cover_the_truth_four_times_in_five():
    rng = np.random.default_rng(1)
    intervals = bootstrap_intervals(sampled_panel(rng, 2000, 1000, periods=150), Measure(), 25, rng)[1:]
    truth = Panel(make_series({1: SHARES, 2: SHARES}, RATES)).information(Measure()).iloc[1]
    for name in ("entropy", "ais", "explainability"):
        covered = (intervals[f"{name}_low"] < truth[name]) & (truth[name] < intervals[f"{name}_high"])
        assert 0.68 < covered.mean() < 0.9, name


def test_shares_without_counts_have_no_interval():
    intervals = bootstrap_intervals(Panel(reference_series(games=50)), Measure(), 10, np.random.default_rng(0))
    assert intervals.isna().all(axis=None)


@pytest.mark.slow
def test_a_thinned_large_sample_measures_like_a_small_one():
    rng, periods = np.random.default_rng(2), 150
    large, small = sampled_panel(rng, 10**6, 10**5, periods), sampled_panel(rng, 25, 8, periods)
    thin = thinned(large, Measure(), np.full(periods, 25.0), np.full(periods, 48.0), rng)
    assert thin.entropy.mean() == pytest.approx(small.entropy.mean(), abs=0.05)
    assert np.nanmean(thin.ais) == pytest.approx(np.nanmean(small.ais(Measure())), abs=0.04)
    assert np.nanmean(large.ais(Measure())) - np.nanmean(thin.ais) > 0.08
