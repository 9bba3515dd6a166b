import itertools
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import tomli_w
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import softmax

from deckflux.core.errors import InputError
from deckflux.core.intervals import ratio_interval
from deckflux.core.series import DailyPlay, MetaSeries, SeriesEvent
from deckflux.io.folder import write_series_files
from deckflux.io.load import load
from deckflux.studies.backtest import backtest
from deckflux.studies.backtest.scores import sampling_error
from support.metas import make_series, random_series
from support.planted import played_series


def entries_series(chances, names, seed=0, players=400):
    """`chances[period, part of the period, deck]` draws each player's entry, in time order."""
    rng = np.random.default_rng(seed)
    rows = [
        (period, deck)
        for period, parts in enumerate(chances)
        for part in parts
        for deck in rng.choice(names, players // len(parts), p=part / part.sum())
    ]
    spells = pd.DataFrame(rows, columns=["period", "archetype"]).assign(player=range(len(rows)), wins=1, losses=1)
    shares = spells.groupby(["period", "archetype"]).size().rename("count").reset_index()
    return MetaSeries(shares.assign(share=shares["count"] / players), players=spells, synthetic=True)


def full_series(seed, names):
    rng = np.random.default_rng(seed)
    series = entries_series(rng.gamma(1, size=(9, 2, len(names))), names, seed, players=60)
    pairs = [(period, *pair) for period in range(9) for pair in itertools.combinations(names, 2)]
    matchups = pd.DataFrame(pairs, columns=["period", "archetype", "opponent"])
    events = (SeriesEvent(int(rng.integers(9)), "nerf"), SeriesEvent(int(rng.integers(9)), "expansion"))
    return replace(series, matchups=matchups.assign(win_rate=rng.random(len(pairs)), games=30.0), events=events)


@pytest.mark.slow
@settings(max_examples=4)
@given(seed=st.integers(0, 1000), last=st.integers(3, 7))
def test_changing_later_data_cannot_change_an_earlier_forecast(seed, last):
    original, other = full_series(seed, list("BDFH")), full_series(seed + 1, list("ABCDEFGIJKLM"))

    def spliced(table):
        early, late = getattr(original, table), getattr(other, table)
        return pd.concat([early[early["period"] <= last], late[late["period"] > last]], ignore_index=True)

    changed = MetaSeries(spliced("shares"), spliced("matchups"), players=spliced("players"), events=original.events)
    before, after = (backtest(each, jobs=1).forecasts.drop(columns="observed") for each in (original, changed))
    early, late = f"origin <= {last}", f"origin > {last}"
    pd.testing.assert_frame_equal(before.query(early), after.query(early), rtol=1e-9)
    assert not before.query(late).equals(after.query(late))


@pytest.mark.slow
def test_every_error_is_the_distance_to_the_whole_target():
    series = random_series(3, decks=6, periods=9, absent=0.3)
    late = pd.DataFrame({"period": [6], "archetype": ["Newcomer"], "share": [0.5], "count": [np.nan]})
    series = replace(series, shares=pd.concat([series.shares, late]))
    result, table = backtest(series, jobs=1), series.share_table()
    assert result.scores["new_share"].max() == pytest.approx(1 / 3)
    for row in result.scores.itertuples():
        rows = result.forecasts.query(f"origin == {row.origin} and horizon == {row.horizon}")
        forecast, target = rows.set_index("archetype")["forecast"], table.loc[row.origin + row.horizon]
        assert forecast.sum() == pytest.approx(1, abs=1e-3)
        assert row.error == pytest.approx(forecast.sub(target, fill_value=0).abs().sum() / 2, abs=1e-3)
        assert row.no_change_error == pytest.approx((table.loc[row.origin] - target).abs().sum() / 2)
    assert result.horizons["origins"].tolist() == [5, 4, 2]


def test_replicator_and_paper_baselines_match_their_closed_forms():
    series = make_series({period: {"A": 0.5, "B": 0.5} for period in range(3)}, {("A", "B"): 0.5625})
    scores = backtest(series, jobs=1).scores.iloc[0]
    assert scores["replicator_error"] == pytest.approx(0.03125)
    # Staying weighs Char 2 times exp(±2 · (1/32)^¼); moving weighs exp(±2 · (1/16)^¼).
    stay = np.exp(2 * (1 / 32) ** 0.25)
    to_a = (2 * stay / (2 * stay + np.exp(-1)) + np.e / (np.e + 2 / stay)) / 2
    assert scores["paper_error"] == pytest.approx(to_a - 0.5)


def test_sampling_error_matches_sampling():
    shares = np.array([0.5, 0.3, 0.19, 0.01, 0.0])
    samples = np.random.default_rng(1).multinomial(80, shares, 100_000) / 80
    assert sampling_error(shares, 80) == pytest.approx(np.abs(samples - shares).sum(axis=1).mean() / 2, rel=0.01)


@pytest.mark.slow
def test_ratio_interval_holds_the_true_ratio_about_80_percent_of_the_time():
    rng = np.random.default_rng(2)
    intervals = [ratio_interval(0.9 * rng.gamma(9, size=40), rng.gamma(9, size=40), 2) for _ in range(200)]
    assert 0.7 < np.mean([low <= 0.9 <= high for low, high in intervals]) < 0.88


@pytest.mark.slow
def test_a_still_meta_is_smoothed_to_near_its_noise_floor_and_covered():
    series = entries_series(np.tile(np.arange(1.0, 13), (30, 1, 1)), list("ABCDEFGHIJKL"))
    first = backtest(series, horizons=[1], jobs=1).horizons.iloc[0]
    assert first["ratio"] == pytest.approx(0.5**0.5, abs=0.08)
    assert first["error"] == pytest.approx(first["noise_floor"], rel=0.15)
    assert 0.7 < first["coverage80"] < 0.9


def daily_series(counts, top_cuts=None):
    """`counts[day, deck]` in weekly periods."""
    days, decks = np.nonzero(np.ones_like(counts))
    dates, names = pd.Timestamp("2030-01-07") + pd.to_timedelta(days, "D"), [f"deck {deck}" for deck in decks]
    series = load(
        pd.DataFrame({"date": dates, "archetype": names, "count": counts.ravel()}), period_length=7, min_share=0.01
    )
    if top_cuts is None:
        return series
    rows = pd.DataFrame({"date": dates, "archetype": names, "count": counts.ravel(), "top_cuts": top_cuts.ravel()})
    return replace(series, days=DailyPlay(rows.assign(wins=0.0, losses=0.0)))


def test_days_and_biased_top_cuts_each_sharpen_the_forecast_of_a_wandering_meta():
    rng = np.random.default_rng(4)
    walk, bias = softmax(np.cumsum(rng.normal(0, 0.06, (210, 12)), axis=0), axis=1), np.exp(rng.normal(0, 0.3, 12))
    by_day = daily_series(rng.multinomial(3000, walk))
    daily, weekly = (backtest(each, horizons=[1], jobs=1).horizons for each in (by_day, replace(by_day, days=None)))
    assert daily["ratio"][0] < 0.9 < 0.95 < weekly["ratio"][0] < 1.06  # at best, 0.71 and 0.97
    cuts = rng.multinomial(600, walk * bias / (walk @ bias)[:, None])
    thin = backtest(daily_series(rng.multinomial(40, walk), cuts), horizons=[1], jobs=1).horizons.iloc[0]
    assert thin["error"] < 0.97 * thin["smoothed_choice_error"]


def test_a_deck_that_the_periods_still_pool_is_not_forecast_by_its_days():
    counts = np.tile([600, 400, 1], (56, 1))
    counts[42:, 2] = 200
    series = daily_series(counts)
    assert series.days.decks["archetype"].iloc[2] == "deck 2"
    forecasts = backtest(series, horizons=[1], jobs=1).forecasts
    assert set(forecasts.query("archetype == 'deck 2'")["origin"]) == set(series.periods[6:])


@pytest.mark.slow
def test_the_choice_rule_helps_where_players_follow_matchups():
    series = played_series(players=8000, win_rate_strength=1.2, frequency_strength=0.3)
    first = backtest(series, horizons=[1], jobs=1).horizons.iloc[0]
    assert first["error"] == first["smoothed_choice_error"] < 0.95 * first["smoothed_error"]


def test_a_coming_event_widens_the_intervals_that_reach_it():
    quiet = random_series(1, periods=8, absent=0, sample=2000)
    plain, patch, relabel = (
        backtest(replace(quiet, events=events), horizons=[1], jobs=1).forecasts.query("origin < 7")
        for events in ((), (SeriesEvent(7, "nerf"),), (SeriesEvent(7, "relabel"),))
    )
    pd.testing.assert_frame_equal(plain, relabel)
    assert patch["forecast"].tolist() == pytest.approx(plain["forecast"].tolist(), abs=0.015)
    widening = (patch["high"] - patch["low"]) / (plain["high"] - plain["low"])
    assert (widening[plain["origin"] < 6] == 1).all()
    assert (widening[plain["origin"] == 6] > 1.25).all()


def test_event_periods_are_scored_apart():
    series = random_series(1, periods=10, events=(SeriesEvent(7, "nerf"), SeriesEvent(None, "ban")))
    events = backtest(series, jobs=1).scores.query("kind == 'event'")
    assert events.groupby("horizon")["origin"].agg(list).to_dict() == {1: [6, 7], 2: [5, 6, 7], 4: [3, 4, 5]}


@pytest.mark.slow
@pytest.mark.parametrize("decks", [{"A": 1}, {"A": 3, "B": 1, "Unknown": 2}])
def test_shares_that_never_change_have_no_ratio(decks):
    result = backtest(make_series(dict.fromkeys(range(8), decks)), jobs=1)
    assert result.horizons["error"].max() < 0.002
    assert result.to_json()["horizons"][0]["ratio"] is None
    assert "nothing to forecast" in result.report().html()


@pytest.mark.parametrize("horizons", [[], [0], [1.5], [53]])
def test_a_bad_horizon_is_refused(horizons):
    with pytest.raises(InputError) as raised:
        backtest(random_series(1), horizons=horizons)
    assert raised.value.option == "horizons"


@pytest.mark.slow
def test_the_command_works_on_typed_shares(cli, tmp_path):
    shares = [0.5, 0.6, 0.8]
    rows = [f"{period},<b>A</b>,{share}\n{period},B,{1 - share:.1f}" for period, share in enumerate(shares)]
    (tmp_path / "shares.csv").write_text("period,archetype,share\n" + "\n".join(rows))
    outcome = cli("backtest", "shares.csv", "--json", "--out", "out")
    (only,) = outcome.json["horizons"]
    assert (only["horizon"], only["no_change_error"], only["noise_floor"]) == (1, pytest.approx(0.2), None)
    assert "too short to score a forecast 4 periods ahead" in outcome.err
    assert "<b>A" not in (tmp_path / "out" / "report.html").read_text()
    assert pd.read_csv(tmp_path / "out" / "tables" / "outlook.csv")["horizon"].tolist() == [1, 1, 2, 2, 4, 4]
    assert "[Too few to tell]" in cli("backtest", "shares.csv").out

    short = cli("backtest", "shares.csv", "--horizon", "2")
    assert short.code == 2
    assert "needs at least 4 periods" in short.err


@pytest.mark.slow
def test_real_pauper_meets_the_forecast_targets(real_data):
    first = backtest(real_data / "magic" / "pauper", horizons=[1], jobs=1).horizons.iloc[0]
    assert first["ratio"] < 0.95
    assert 0.7 < first["coverage80"] < 0.9


@pytest.mark.slow
def test_the_choice_rule_in_the_forecast_is_the_one_given(cli, tmp_path):
    shares = {period: {"A": 12 if period == 4 else 10, "B": 10} for period in range(5)}
    series = make_series(shares, {("A", "B"): 0.5}, name="rising")
    series.matchups.loc[3:, "win_rate"] = 0.7
    write_series_files(series, tmp_path / "rising")
    deaf = {"behaviour": {"win_rate_strength": 0, "loss_factor": 1}, "fit": {"data": "rising, 0 to 4"}}
    (tmp_path / "deaf.toml").write_text(tomli_w.dumps(deaf))
    usual = backtest(series, jobs=1).scores.iloc[0]
    assert usual["smoothed_choice_error"] < 0.7 * usual["smoothed_error"]  # A wins, and grows
    found = cli("backtest", "rising", "--behaviour", "deaf.toml", "--jobs", 1, "--json").json
    assert found["scores"][0]["smoothed_choice_error"] == pytest.approx(found["scores"][0]["smoothed_error"], abs=1e-3)
    notes = backtest(series, behaviour=tmp_path / "deaf.toml", jobs=1).notes
    assert {"old_behaviour_file", "behaviour_in_sample"} <= {note.code for note in notes}
    assert "missing.toml" in cli("backtest", "rising", "--behaviour", "missing.toml").err
