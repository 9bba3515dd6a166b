from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import tomli_w

from deckflux.core.card_holders import CardRecords
from deckflux.core.errors import InputError
from deckflux.core.series import SeriesEvent
from deckflux.io.folder import write_series_files
from deckflux.sim.choice.sources import BehaviourTable
from deckflux.studies.patch_backtest import backtest_patches
from deckflux.studies.patch_backtest.cases import find_cases
from deckflux.studies.patch_backtest.scores import error_of
from deckflux.studies.patch_backtest.study import predict
from deckflux.studies.whatif import run
from support.metas import make_series
from support.patches import CLASSES, RATES, START, patched_series

PREDICTED = ["predicted", "pro_rata", "what_if_low", "what_if_high", "low", "high"]


def backtest(*series, **options):
    return backtest_patches(series, **{"draws": 2, "jobs": 1} | options)


def cases_of(series, notes=None):
    return find_cases(series, CardRecords(), BehaviourTable(), [] if notes is None else notes)


@pytest.mark.slow
def test_the_prediction_follows_the_behaviour_given(cli, tmp_path):
    deaf = {"field_strength": 0, "frequency_strength": 0, "win_rate_strength": 0, "reconsider": 1}
    series = patched_series(START | {"Ash": 0}, "ban")

    def elm(behaviour):
        return backtest(series, behaviour=behaviour).decks.query("archetype == 'Elm'")["predicted"].iloc[0]

    assert elm(deaf | {"char": 1}) == pytest.approx(0.1 / 0.7)  # such players share the ban out pro rata
    assert elm(deaf | {"char": 9}) > 0.16  # Elm is of Ash's class
    (tmp_path / "deaf.toml").write_text(tomli_w.dumps({"behaviour": deaf | {"char": 1}}))
    write_series_files(series, tmp_path / "meta")
    found = cli("backtest-patches", "meta", "--behaviour", "deaf.toml", "--draws", 1, "--jobs", 1, "--json").json
    assert found["summary"]["error"] < 1e-6
    assert "did you mean 'pocket'" in cli("backtest-patches", "meta", "--behaviour", "poket").err


@pytest.mark.slow
def test_errors_of_a_ban_worked_by_hand():
    after = {"Birch": 0.25, "Cedar": 0.2, "Dogwood": 0.15, "Elm": 0.3, "Newcomer": 0.1}
    result = backtest(patched_series(after, "ban"))
    row = result.patches.iloc[0]
    assert (row["no_change_error"], row["hit_share"], row["new_deck_share"]) == pytest.approx((0.3, 0.3, 0.1))
    assert row["pro_rata_error"] == pytest.approx(0.6 / 0.7 - 0.6)  # what it gives Birch, Cedar and Dogwood too much
    assert result.decks.query("archetype == 'Ash'")[PREDICTED].abs().max().max() < 1e-9
    assert pd.isna(row["hit_coverage80"])  # a banned deck is not scored


@pytest.mark.slow
def test_pro_rata_takes_its_loss_from_the_other_patch():
    halved, unmoved = patched_series(START | {"Ash": 0.15}, label="Hard"), patched_series(START, label="Soft")
    result = backtest(halved, unmoved)
    ash = result.decks.query("archetype == 'Ash'").groupby("patch")["pro_rata"].mean()
    assert ash.to_dict() == pytest.approx({"Hard": 0.3, "Soft": 0.15 / 0.85})
    errors, gap = result.methods.set_index("method")["error"], 0.3 - 0.15 / 0.85
    assert (errors["pro rata"], errors["pro rata, told the best loss"]) == pytest.approx((gap, gap / 2))


@pytest.mark.slow
def test_the_risk_of_killing_a_deck_is_scored_against_what_happened():
    killed, spared = patched_series(START | {"Ash": 0.02}, label="Hard"), patched_series(START, label="Soft")
    result = backtest(killed, spared, draws=20)
    (chance,) = set(result.decks.query("hit and period == period.max()")["chance_gone"])
    assert result.patches["killed"].tolist() == [True, False]
    assert result.summary["gone_brier"] == pytest.approx(((1 - chance) ** 2 + chance**2) / 2)
    assert result.summary["gone_base_brier"] == 0.25
    assert result.reliability[["decks", "chance_gone", "were_gone"]].to_numpy().tolist() == [[2, chance, 0.5]]


@pytest.mark.slow
def test_the_interval_score_is_the_width_and_ten_times_the_miss():
    result = backtest(patched_series(START | {"Ash": 0.9}))
    ash = result.decks.query("archetype == 'Ash'")
    assert (ash["observed"] > ash["high"]).all()
    by_hand = ash["high"] - ash["low"] + 10 * (ash["observed"] - ash["high"])
    assert result.summary["hit_interval_score"] == pytest.approx(by_hand.mean())


def test_a_series_that_ends_with_the_patchs_period_is_scored_if_the_patch_began_it():
    def targets(date):
        event = SeriesEvent("2024-01-08", "nerf", date=date, archetypes=("Ash",))
        series = make_series(dict.fromkeys(["2024-01-01", "2024-01-08"], START), events=(event,), period_days=7)
        return [case.targets for case in cases_of(series)]

    assert (targets("2024-01-08"), targets("2024-01-09")) == ([["2024-01-08"]], [])


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["nerf", "buff", "ban"])
def test_the_prediction_and_its_interval_are_those_of_run(kind):
    (case,) = cases_of(patched_series(START, kind, sample=2000, games=100))
    question, start = case.question, case.start
    keys = {"events": case.what_if.events, "uncertainty.draws": 10}
    what_if = run(
        replace(setup := case.what_if.setup, scenario=setup.scenario.with_settings(keys)), agents=False, jobs=1
    )
    effects = what_if.effects.set_index("archetype").loc[list(start.archetypes)]
    shown = {name: np.ravel(values)[-len(effects) :] for name, values in predict(question, 10).items()}
    for ours, theirs in (("predicted", "share"), ("low", "share_low"), ("high", "share_high"), ("chance_gone",) * 2):
        assert shown[ours] == pytest.approx(effects[theirs].to_numpy(), abs=1e-9)
    assert shown["what_if_high"] - start.shares == pytest.approx(effects["high"].to_numpy(), abs=1e-6)
    assert shown["kill_chance"] == pytest.approx(what_if.decision["kill_chance"].iloc[-1])
    assert np.sign(effects.loc["Ash", "change"]) == (1 if kind == "buff" else -1)


@pytest.mark.slow
@pytest.mark.parametrize("second_patch", [10, 16])
def test_nothing_after_a_patch_changes_its_prediction(second_patch):
    """At 10, the second patch starts from a period that scores the first; at 16, its history holds those periods."""
    rng = np.random.default_rng(1)
    shares = {period: {deck: rng.gamma(20) * share for deck, share in START.items()} for period in range(20)}
    shares[5] = dict.fromkeys(START, 0.2)  # a tie, which later shares must not break
    events = tuple(SeriesEvent(period, "nerf", f"Patch {period}", archetypes=("Ash",)) for period in (6, second_patch))
    series = make_series(shares, RATES, classes=CLASSES, events=events, sample=5000, games=50)
    aftermath = {period: {"Ash": 0.01, "Elm": 0.9, "Birch": 0.05, "Newcomer": 0.04} for period in range(6, 10)}
    rates = series.matchups["win_rate"].mask(series.matchups["period"].between(6, 9), 0.1)
    other = replace(series, shares=make_series(shares | aftermath, sample=5000).shares)
    other = replace(other, matchups=series.matchups.assign(win_rate=rates))
    first, second = (backtest(each).decks.query("patch == 'Patch 6'") for each in (series, other))
    assert not np.allclose(first["observed"], second["observed"])
    pd.testing.assert_frame_equal(first[["archetype", *PREDICTED]], second[["archetype", *PREDICTED]])


@pytest.mark.slow
def test_a_patch_does_not_learn_from_its_copy_in_another_series():
    series = patched_series(START | {"Ash": 0.03})
    result = backtest(series, replace(series, name="copy"))
    assert result.patches["pro_rata_error"].min() > 0.1


@pytest.mark.parametrize(
    ("date", "days", "steps"),
    [("2024-01-08", 7, [2, 3, 4]), ("2024-01-14", 7, [1, 2, 3]), ("2024-01-07", None, [1, 2, 3])],
)
def test_simulated_time_runs_from_the_day_of_the_patch(date, days, steps):
    periods = [str(day.date()) for day in pd.date_range("2024-01-01", periods=7, freq="7D")]
    event = SeriesEvent(periods[1], "nerf", date=date, archetypes=("A*",))
    (case,) = cases_of(make_series(dict.fromkeys(periods, START), events=(event,), period_days=days))
    assert case.question.steps == [[step] for step in steps]


@pytest.mark.parametrize(("date", "steps"), [("2024-02-06", [[[1, 2, 3]]]), ("2024-02-20", [])])
def test_a_month_is_scored_if_the_patch_came_early_in_it_though_a_rework_came_too(date, steps):
    events = tuple(SeriesEvent("2024-02-01", kind, date=date, archetypes=("Ash",)) for kind in ("nerf", "patch"))
    months = dict.fromkeys(["2023-12-01", "2024-01-01", "2024-02-01"], START)
    assert [case.question.steps for case in cases_of(make_series(months, events=events, period_days=None))] == steps


def test_scoring_stops_at_the_next_event():
    events = (SeriesEvent(1, "nerf", archetypes=("Ash",)), SeriesEvent(4, "expansion"))
    assert cases_of(patched_series(START, events=events))[0].targets == [2, 3]


@pytest.mark.parametrize(
    ("events", "code"),
    [
        ([], "no_patches"),
        ([SeriesEvent(0, "nerf", archetypes=("Ash",))], "patch_outside_series"),
        ([SeriesEvent(4, "nerf", archetypes=("Ash",))], "patch_without_aftermath"),
        ([SeriesEvent(1, "ban", cards=("Wand",))], "patch_hits_no_deck"),
        ([SeriesEvent(1, "ban", archetypes=("*",))], "patch_bans_every_deck"),
        ([SeriesEvent(1, "ban", archetypes=("Ash",)), SeriesEvent(1, "expansion")], "patch_with_release"),
    ],
)
def test_a_patch_that_cannot_be_scored_says_why(events, code):
    series, notes = patched_series(START, events=tuple(events)), []
    assert not cases_of(series, notes)
    assert notes[-1].code == code
    with pytest.raises(InputError) as refusal:
        backtest(series)
    assert notes[-1].text in str(refusal.value)


@pytest.mark.slow
def test_the_command_reads_holders_and_writes_its_report(cli, tmp_path):
    event = SeriesEvent(1, "ban", "<b>June</b>", cards=("Wand", "Orb"))
    (tmp_path / "meta").mkdir()
    write_series_files(patched_series(START | {"Ash": 0}, events=(event,)), tmp_path / "meta")
    (tmp_path / "holders.csv").write_text("Deck;Card;Key\nash;WAND;yes\nBirch;Wand;\n")
    outcome = cli("backtest-patches", "meta", "--holders", "holders.csv", "--draws", 2, "--out", "out", "--json")
    assert outcome.json["summary"]["pro_rata_error"] == pytest.approx(0.25 / 0.7 - 0.2 / 0.65)  # Birch's unreal loss
    assert {(row["archetype"], row["removed"]) for row in outcome.json["decks"] if row["hit"]} == {
        ("Ash", True),
        ("Birch", False),
    }
    assert "without 'Orb'" in outcome.err
    page = (tmp_path / "out" / "report.html").read_text()
    assert "&lt;b&gt;June" in page
    assert "<b>June" not in page
    assert len(pd.read_csv(tmp_path / "out" / "tables" / "decks.csv")) == 15
    assert "Over 1 patch," in cli("backtest-patches", "meta", "--holders", "holders.csv", "--draws", 1).out
    assert cli("backtest-patches", "meta", "--draws", 0).code == 2


@pytest.mark.slow
def test_real_bans_beat_nothing_changes(real_data):
    from deckflux.io.load import load

    cases = cases_of(load(real_data / "magic" / "pauper"))
    assert [case.when for case in cases] == ["2024-05-13", "2025-03-31", "2025-11-10"]
    for case in cases:
        predicted, start = predict(case.question, 1)["predicted"], case.start.shares
        assert error_of(predicted, case.observed) < error_of(start, case.observed)
