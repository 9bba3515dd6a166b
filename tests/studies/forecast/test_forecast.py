import itertools
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit

import deckflux
from deckflux.core.errors import InputError
from deckflux.core.series import MetaSeries, SeriesEvent
from deckflux.studies.backtest import backtest
from deckflux.studies.forecast import forecast
from deckflux.studies.forecast.study import with_announced
from support import banned, listed
from support.metas import make_series, random_series

WEEKS = pd.date_range("2030-01-07", periods=40, freq="7D").strftime("%Y-%m-%d").tolist()
STILL = {"A": 40, "B": 30, "C": 20, "D": 10}
EVEN = dict.fromkeys(itertools.combinations(STILL, 2), 0.5)


@pytest.fixture(autouse=True)
def few_draws(monkeypatch):
    monkeypatch.setattr("deckflux.studies.forecast.choice._DRAWS", 200)


def weekly(shares, win_rates=None, **fields):
    """The last of eight weeks begins on 25 February 2030."""
    return make_series(dict(zip(WEEKS, shares, strict=False)), win_rates, **{"period_days": 7.0, **fields})


def announced(date, kind, *decks, cards=()):
    return SeriesEvent(None, kind, date=date, archetypes=decks, cards=cards)


def notes_of(result, code):
    return [note for note in result.notes if note.code == code]


def by_deck(series, **options):
    return forecast(series, **options).decks.set_index("archetype")


@pytest.mark.slow
@settings(max_examples=2)
@given(seed=st.integers(0, 1000), origin=st.integers(5, 7), horizon=st.integers(1, 2))
def test_a_forecast_from_a_truncated_series_is_the_backtests_at_that_origin(seed, origin, horizon):
    drawn = random_series(seed, decks=6, periods=10, sample=500, games=30)
    tables = [table.assign(period=[WEEKS[n] for n in table["period"]]) for table in (drawn.shares, drawn.matchups)]
    events = SeriesEvent(WEEKS[2], "expansion", date=WEEKS[2]), SeriesEvent(WEEKS[8], "nerf", date="2030-03-06")
    whole = MetaSeries(*tables, events=events, period_days=7.0)
    past = [table[table["period"] <= WEEKS[origin]] for table in tables]
    result = forecast(
        MetaSeries(*past, events=(events[0], replace(events[1], period=None)), period_days=7.0), horizon=horizon
    )

    tested = backtest(whole, horizons=[horizon], jobs=1)
    expected = tested.forecasts[tested.forecasts["origin"] == WEEKS[origin]].set_index("archetype")
    found = result.decks.set_index("archetype").loc[expected.index, ["now", "share", "low", "high"]]
    assert found.to_numpy() == pytest.approx(expected[["origin_share", "forecast", "low", "high"]].to_numpy())
    earlier = tested.scores[tested.scores["period"] <= WEEKS[origin]]
    assert result.scores["error"].tolist() == pytest.approx(earlier["error"].tolist())


def test_a_planted_trend_gives_the_riser_and_the_faller():
    shares = [{"Up": 10 + 3 * week, "Down": 50 - 3 * week, "Flat": 40} for week in range(10)]
    result = forecast(weekly(shares, {("Up", "Down"): 0.6, ("Up", "Flat"): 0.55}, sample=20_000, games=500))
    assert (result.risers["archetype"].tolist(), result.fallers["archetype"].iloc[0]) == (["Up"], "Down")
    assert result.decks.set_index("archetype")["share"]["Up"] == pytest.approx(0.40, abs=0.015)
    assert result.decks["share"].sum() == pytest.approx(1)
    assert result.pick == "Up"
    assert notes_of(result, "same_pick") == ["Up was also the pick for 11–17 Mar 2030."]
    assert result.track_record["ratio"] < 0.75
    assert (result.track_record["pick_games"], result.track_record["pick_win_rate"]) == (6000, pytest.approx(0.575))


@pytest.mark.slow
def test_the_pick_is_the_counter_to_the_coming_field_and_not_to_todays():
    cycle = {("Paper", "Rock"): 0.7, ("Rock", "Scissors"): 0.7, ("Scissors", "Paper"): 0.7}
    series = weekly([{"Rock": 50, "Paper": 25, "Scissors": 25}] * 8, cycle)
    assert forecast(series).pick == "Paper"
    result = forecast(replace(series, events=(announced("2030-03-04", "ban", "Rock"),)))
    decks = result.decks.set_index("archetype")
    assert result.pick == "Scissors"
    assert decks["win_rate"]["Scissors"] == pytest.approx(0.5 + 0.2 * decks["share"]["Paper"], abs=0.002)
    assert decks.loc["Rock", ["share", "low", "high"]].tolist() == [0, 0, 0]
    assert decks.loc["Rock", ["win_rate", "best_chance"]].isna().all()


def test_a_lucky_deck_on_a_handful_of_games_is_not_picked():
    series = weekly([STILL] * 8, EVEN | {("A", "B"): 0.55}, games=200)
    lucky = series.matchups["opponent"] == "D"
    matchups = series.matchups.assign(
        win_rate=series.matchups["win_rate"].mask(lucky, 0.0), games=series.matchups["games"].mask(lucky, 1.0)
    )
    result = forecast(replace(series, matchups=matchups))
    assert result.decks.nlargest(1, "win_rate")["archetype"].item() == "D"
    assert (result.pick, result.choices["archetype"].tolist()) == ("A", ["A", "C", "B"])
    assert forecast(weekly([STILL] * 4, EVEN, games=2)).pick is None


@pytest.mark.slow
def test_chances_of_being_best_and_intervals_match_planted_truths():
    rng, names, said, right, covered = np.random.default_rng(0), list("ABCDEF"), [], [], []
    for _ in range(12):
        strengths, quirks = rng.normal(0, 0.25, 6), np.triu(rng.normal(0, 0.25, (6, 6)), 1)
        truth = expit(strengths[:, None] - strengths + quirks - quirks.T)
        series = weekly([dict.fromkeys(names, 1)] * 3, dict.fromkeys(itertools.combinations(names, 2), 0.5), games=12)
        wins = rng.binomial(12, np.tile(truth[np.triu_indices(6, 1)], 3))
        decks = by_deck(replace(series, matchups=series.matchups.assign(win_rate=wins / 12))).loc[names]
        true = truth @ decks["share"].to_numpy()
        assert decks["best_chance"].sum() == pytest.approx(1)
        said.append(decks["best_chance"].max())
        right.append(decks["best_chance"].argmax() == true.argmax())
        covered += ((decks["win_rate_low"] < true) & (true < decks["win_rate_high"])).tolist()
    assert np.mean(right) == pytest.approx(np.mean(said), abs=0.22)
    assert 0.72 < np.mean(covered) < 0.93


def test_a_pick_that_is_narrowly_overtaken_is_not_to_be_dropped():
    series = weekly([STILL] * 6, EVEN | {("A", "D"): 0.56})
    series.matchups.loc[series.matchups.index[-1], "win_rate"] = 0.6  # C against D, in the last week
    result = forecast(series)
    assert (result.scores["pick"].iloc[-1], result.pick) == ("A", "C")
    assert notes_of(result, "last_pick_close")
    series.matchups.loc[series.matchups.index[-1], "win_rate"] = 0.9
    assert not notes_of(forecast(replace(series)), "last_pick_close")


def test_even_decks_have_even_chances():
    result = forecast(weekly([STILL] * 4, EVEN))
    assert result.decks["best_chance"].tolist() == pytest.approx([0.25] * 4, abs=0.09)
    assert "No deck has an edge" in result.answer


@pytest.mark.slow
def test_a_ban_counts_from_its_day_even_within_the_last_period():
    series = weekly([STILL] * 8, EVEN)
    path = forecast(replace(series, events=(announced("2030-03-14", "ban", "A"),))).path
    shares = path[path["archetype"] == "A"]["share"].tolist()
    assert shares == pytest.approx([0.4, 0.4 * 3 / 7, 0, 0], abs=0.002)
    late = SeriesEvent(WEEKS[7], "ban", date="2030-03-02", archetypes=("A",))
    assert by_deck(replace(series, events=(late,)))["share"]["A"] == 0


@pytest.mark.slow
@pytest.mark.parametrize(("kind", "sign"), [("nerf", -1), ("buff", 1)])
def test_a_nerf_or_buff_moves_its_deck_as_the_patch_backtest_predicts(kind, sign):
    before = weekly([STILL] * 8, EVEN, events=(announced("2030-03-04", kind, "B"),))
    decks, plain = by_deck(before, horizon=2), by_deck(replace(before, events=()), horizon=2)
    after = weekly([STILL] * 10, EVEN, events=(SeriesEvent(WEEKS[8], kind, date=WEEKS[8], archetypes=("B",)),))
    predicted = deckflux.backtest_patches(after, draws=2, jobs=1).decks.set_index("archetype")["predicted"]
    assert decks["share"].to_dict() == pytest.approx(predicted.to_dict(), abs=0.005)
    assert sign * (decks["win_rate"]["B"] - 0.5) > 0.005
    assert decks.eval("high - low")["B"] > 2 * plain.eval("high - low")["B"]


@pytest.mark.slow
def test_a_banned_card_is_found_in_the_series_lists(tmp_path):
    series = deckflux.load(
        listed.write_frames(tmp_path, listed.frames(listed.tournaments(weeks=5, each=20), named=True)),
        period_length="7d",
        keep_partial=True,
    )
    ban = announced("2030-02-09", "ban", cards=("burn card 1", "Burn crad 2"))
    result, plain = forecast(replace(series, events=(ban,)), horizon=2), by_deck(series, horizon=2)
    decks = result.decks.set_index("archetype")
    assert 0 < decks["share"]["Burn"] < 0.8 * plain["share"]["Burn"]
    assert decks["low"]["New decks"] < decks["share"]["New decks"] < decks["high"]["New decks"]
    assert decks["share"].sum() == pytest.approx(1)
    (misspelt,) = notes_of(result, "card_not_in_lists")
    assert "did you mean 'Burn card 2'" in misspelt.finding


@pytest.mark.slow
def test_a_release_brings_as_many_new_decks_as_the_earlier_ones_did():
    shares = [STILL] * 3 + [STILL | {"E": 150}] * 5
    earlier, coming = SeriesEvent(WEEKS[3], "expansion", date=WEEKS[3]), announced("2030-03-11", "expansion")
    series = weekly(shares, events=(earlier, coming), sample=1000)
    assert "New decks" not in by_deck(series).index
    decks, plain = by_deck(series, horizon=2), by_deck(replace(series, events=(earlier,)), horizon=2)
    assert decks["share"]["New decks"] == pytest.approx((0.6 + 0.25) / 2)  # the usual share counts as one release
    assert decks["share"][plain.index].tolist() == pytest.approx((plain["share"] * (1 - 0.425)).tolist(), rel=0.05)
    assert (decks.eval("high - low")[plain.index] > plain.eval("high - low")).all()
    assert notes_of(forecast(replace(series, events=(coming,)), horizon=2), "no_earlier_release")
    assert not notes_of(forecast(series, horizon=2), "no_earlier_release")


@pytest.mark.parametrize(
    ("labels", "days", "horizon", "when"),
    [
        (WEEKS[:3], 7.0, 1, "28 Jan – 3 Feb 2030"),
        (WEEKS[:6:2], 14.0, 2, "4–17 Mar 2030"),
        (["2030-10-01", "2030-11-01", "2030-12-01"], None, 2, "February 2031"),
        (["2030-01-01T08:00:00", "2030-01-03T09:00:00", "2030-01-07T10:00:00"], None, 1, "about 10 Jan 2030"),
        ([1, 2, 3], 7.0, 3, "3 weeks ahead"),
        (["1.9", "1.10", "1.11"], None, 1, "the next period"),
    ],
)
def test_time_is_said_in_dates_and_weeks(labels, days, horizon, when):
    result = forecast(make_series(dict.fromkeys(labels, STILL), period_days=days), horizon=horizon)
    assert result.answer.startswith(f"For {when}, A should stay the most played deck")
    assert result.decks["share"][0] == pytest.approx(0.4, abs=0.01)
    assert bool(notes_of(result, "undated_periods")) == (not str(labels[0]).startswith("2030"))


@pytest.mark.parametrize("horizon", [0, 1.5, 53, "2"])
def test_a_bad_horizon_is_refused(horizon):
    with pytest.raises(InputError) as raised:
        forecast(random_series(1), horizon=horizon)
    assert raised.value.option == "horizon"


def test_two_periods_are_too_few():
    with pytest.raises(InputError) as raised:
        forecast(weekly([STILL] * 2))
    assert (raised.value.code, raised.value.option) == ("too_few_periods", "period_length")


@pytest.mark.slow
def test_an_events_file_adds_to_the_calendar_and_says_what_it_cannot_use(tmp_path):
    file, old = tmp_path / "coming.csv", SeriesEvent(WEEKS[2], "expansion", date=WEEKS[2])
    file.write_text(
        "date,kind,cards,archetypes\n2030-03-04,ban,,d;Aa\n2030-03-05,nerf,Rare Card,\n2030-01-30,rules,,\n"
        "2030-06-03,ban,,A\n"
    )
    result = forecast(weekly([STILL] * 8, events=(old,)), events=file)
    assert [event.period for event in result.series.events] == [WEEKS[2], None, None, WEEKS[3], None]
    assert result.decks["share"].tolist() == pytest.approx([4 / 9, 3 / 9, 2 / 9, 0], abs=0.02)
    assert "'Aa'" in notes_of(result, "unknown_deck")[0].finding
    assert "Rare Card" in notes_of(result, "hit_decks_unknown")[0].finding
    assert notes_of(result, "event_beyond_horizon")[-1].value == "14"

    numbered = make_series(dict.fromkeys(range(1, 6), STILL))
    with pytest.raises(InputError) as raised:
        forecast(numbered, events=file)
    assert (raised.value.code, raised.value.file) == ("event_needs_period", file)
    file.write_text("period,kind,archetypes\n7,ban,D\n")
    assert forecast(numbered, events=file).path.query("archetype == 'D'")["share"].round(2).tolist() == [0.1, 0, 0, 0]
    with pytest.raises(InputError) as raised:
        forecast(weekly([STILL] * 8), events=file)
    assert (raised.value.code, raised.value.file) == ("event_needs_date", file)


@pytest.mark.slow
def test_the_command_reads_typed_tables_and_writes_its_report(cli, tmp_path):
    rows = [f"{week},<b>A</b>,{60 + n}\n{week},$B$,{40 - n}" for n, week in enumerate(WEEKS[:5])]
    (tmp_path / "shares.csv").write_text("date,archetype,count\n" + "\n".join(rows))
    bare = cli("forecast", "shares.csv", "--json")
    assert "shares only" in bare.err
    first = bare.json["decks"][0]
    assert (first["archetype"], first["now"], first["win_rate"]) == ("<b>A</b>", pytest.approx(0.64), None)
    assert first["low"] < first["share"] < first["high"]

    (tmp_path / "matchups.csv").write_text("archetype,opponent,win_rate,games\n<b>A</b>,$B$,0.4,500\n")
    shown = cli("forecast", "shares.csv", "matchups.csv", "--horizon", 2, "--out", "out")
    assert "For 18–24 Feb 2030" in shown.out
    assert "The deck to bring is $B$" in shown.out
    assert "<b>A" not in (tmp_path / "out" / "report.html").read_text()
    assert pd.read_csv(tmp_path / "out" / "tables" / "path.csv")["start"].unique().tolist() == WEEKS[5:9]


def test_a_ban_of_every_deck_is_refused_by_name():
    with pytest.raises(InputError, match="ban of 2030-03-04: this leaves no legal deck"):
        forecast(weekly([STILL] * 8, events=(announced("2030-03-04", "ban", "*"),)))


def test_the_choice_rule_is_that_of_the_behaviour_given():
    series = weekly([STILL] * 3, EVEN)
    series.matchups.loc[series.matchups.index[-1], "win_rate"] = 0.1  # in the last week D starts to beat C
    deaf = {"win_rate_strength": 0, "field_strength": 0, "loss_factor": 1}
    assert by_deck(series)["change"]["D"] > 0.001
    assert by_deck(series, behaviour=deaf)["change"]["D"] == pytest.approx(0, abs=2e-4)


@pytest.mark.slow
def test_the_days_after_the_last_whole_period_move_the_shares_towards_theirs():
    usual, turned = {"Burn": 40, "Elves": 40, "Gates": 20}, {"Burn": 20, "Elves": 60, "Gates": 20}
    plain, later = (by_deck(banned.series([(28, usual, ()), *more])) for more in ([], [(3, turned, ())]))
    assert later["now"]["Elves"] == plain["now"]["Elves"] == pytest.approx(0.4)
    assert plain["share"]["Elves"] + 0.02 < later["share"]["Elves"] < 0.6
    assert later["share"]["Gates"] == pytest.approx(0.2, abs=0.01)


def test_the_forecast_is_of_the_days_after_the_data_ends():
    result = forecast(banned.series([(33, banned.FIELD, ())]), horizon=2)  # four weeks and five days
    assert result.series.periods[-1] == banned.day(21)
    assert result.when == "16–22 Feb 2030"
    assert result.path["start"].unique().tolist() == [banned.day(day) for day in (33, 40, 47, 54)]
    assert result.later_decks == 5 * 23
    assert notes_of(result, "first_days_used")
    assert forecast(banned.series([(30, banned.FIELD, ())], keep_partial=True)).path["start"][0] == banned.day(30)


def with_results(series, best):
    """Each period, `best` beats every other deck, and Elves every one but that."""
    rows = [
        (period, deck, other, 0.7 if deck == best else 0.6, 200.0)
        for period in series.periods
        for deck in (best, "Elves")
        for other in series.archetypes
        if other not in (best, deck)
    ]
    return replace(series, matchups=pd.DataFrame(rows, columns=series.matchups.columns))


@pytest.mark.slow
@pytest.mark.parametrize(("kind", "days_since"), [("ban", 0), ("ban", 3), ("limit", 3), ("rotation", 3)])
def test_a_deck_is_not_picked_on_the_record_of_lists_that_are_illegal(kind, days_since):
    stretches = [(29, banned.FIELD, ()), (days_since, banned.FIELD, ["Spark"])]
    series = with_results(banned.series(stretches, [(29, kind, "Spark")]), "Burn")
    result = forecast(series)
    assert (forecast(replace(series, events=())).pick, result.pick) == ("Burn", "Elves")
    assert "Burn" not in result.choices["archetype"].tolist()


@pytest.mark.parametrize("name", ["Spark / Ember", "Mono Red Spark", "spark"])
def test_a_deck_is_not_picked_under_a_banned_cards_name_until_the_card_is_back(name):
    ban, unban = (
        SeriesEvent(WEEKS[n], kind, date=WEEKS[n], cards=("Spark, the Bright",))
        for n, kind in [(4, "ban"), (6, "unban")]
    )
    shares = {name: 40, "Elves": 35, "Sparkle": 25}
    series = with_results(weekly([shares] * 8, dict.fromkeys(itertools.combinations(shares, 2), 0.5)), name)
    result = forecast(replace(series, events=(ban,)))
    assert (result.pick, result.barred) == ("Elves", (name,))
    assert result.scores["pick"].tolist() == [name, "Elves", "Elves", "Elves"]
    assert f"{name} (without Spark, the Bright)" in result.answer
    assert notes_of(result, "named_after_banned_card")
    assert forecast(replace(series, events=(ban, unban))).pick == name


@pytest.mark.slow
def test_a_deck_that_a_ban_names_is_gone_unless_later_days_show_it():
    without = {deck: count for deck, count in banned.FIELD.items() if deck != "Burn"}
    ban = announced(banned.day(29), "ban", "Burn")
    gone, played = (
        by_deck(replace(banned.series([(29, banned.FIELD, ()), after]), events=(ban,), lists=None))["share"]["Burn"]
        for after in [(1, without, ()), (4, banned.FIELD, ())]
    )
    assert gone == 0
    assert played > 0.2


@pytest.mark.slow
def test_the_days_since_a_ban_outweigh_what_its_lists_predict():
    field = {"Burn": 40, "Elves": 40, "Gates": 20}
    before, shrugged = (
        banned.series([(29, field, ()), *more], [(29, "ban", "Spark")]) for more in ([], [(4, field, ["Spark"])])
    )
    assert by_deck(before, horizon=2)["share"]["Burn"] < 0.15 < 0.25 < by_deck(shrugged, horizon=2)["share"]["Burn"]


@pytest.mark.slow
def test_a_deck_that_lost_its_card_is_not_expected_back_on_its_old_record():
    after = banned.FIELD | {"Burn": 1}
    series = banned.series([(28, banned.FIELD, ()), (7, after, ["Spark"])], [(28, "ban", "Spark")])
    wins = [(period, "Burn", "Elves", 0.7, 200.0) for period in series.periods[:4]]
    wins += [(period, "Elves", "Gates", 0.5, 200.0) for period in series.periods]
    series = replace(series, matchups=pd.DataFrame(wins, columns=series.matchups.columns))
    result = forecast(series)
    assert forecast(replace(series, lists=None)).pick == "Burn" != result.pick
    assert "Burn" not in result.risers["archetype"].tolist()
    assert series.estimate(series.periods[3], archetypes=["Burn", "Elves"]).games[0, 1] > 600
    assert series.estimate(archetypes=["Burn", "Elves"]).games[0, 1] == 0


@settings(max_examples=30)
@given(day=st.integers(-10, 80))
def test_an_announced_event_lands_in_the_week_that_holds_its_day_and_replaces_its_twin(day):
    date = str((pd.Timestamp(WEEKS[0]) + pd.Timedelta(days=day)).date())
    series = weekly([STILL] * 8, events=(announced(f"{date}T18:00:00", "ban", "A"), announced(date, "nerf", "B")))
    nerf, ban = with_announced(series, [announced(date, "ban", "C")]).events
    assert (nerf.archetypes, ban.archetypes) == (("B",), ("C",))
    assert ban.period == (WEEKS[day // 7] if 0 <= day < 56 else None)


@pytest.mark.slow
def test_a_limit_costs_a_deck_less_than_a_ban_and_lifting_one_helps_it():
    series = banned.series([(35, banned.FIELD, ())])
    results = {
        kind: forecast(replace(series, events=(announced(banned.day(35), kind, cards=("Spark",)),)), horizon=2)
        for kind in ("ban", "limit", "unban")
    }
    burn = {kind: result.decks.set_index("archetype")["share"]["Burn"] for kind, result in results.items()}
    assert burn["ban"] < burn["limit"] < 8 / 23 < burn["unban"]


@pytest.mark.parametrize("version", ["1.9", "1.10", "1.11"])
def test_an_events_file_can_name_a_version_of_the_series(tmp_path, version):
    (file := tmp_path / "events.csv").write_text(f"period,kind\n{version},nerf\n")
    series = make_series(dict.fromkeys(["1.1", "1.9", "1.10", "1.11"], STILL))
    assert [event.period for event in forecast(series, events=file).series.events] == [version]


def test_a_forecast_begins_after_a_last_period_without_classified_decks():
    result = forecast(weekly([*[STILL] * 7, {"Other": 1}], EVEN, sample=2000, games=100))
    assert pd.Timestamp(result.path["start"].min()) == pd.Timestamp(WEEKS[8])
    assert result.decks.set_index("archetype")["share"]["A"] == pytest.approx(0.4, abs=0.02)
