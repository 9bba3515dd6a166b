from dataclasses import replace

import pandas as pd
import pytest

import deckflux
from deckflux.core.series import SeriesEvent
from support.banned import FIELD, day, series

pytestmark = pytest.mark.slow

BEFORE = (31, FIELD, ())
SCATTERED = {"Burn": 1, "Affinity": 7, "Faeries": 5, "Elves": 5, "Gates": 3, "Newcomer": 4}


def backtest(*stretches, events=((31, "ban", "Spark"),)):
    return deckflux.backtest_patches(series(stretches, events), draws=10, jobs=1)


def test_a_ban_is_scored_from_its_lists_and_predicted_from_nothing_after_it(unrendered):
    result = backtest(BEFORE, (32, SCATTERED, ["Spark"]))
    decks = result.decks.set_index("archetype")
    assert decks["observed"].to_dict() == pytest.approx({deck: SCATTERED[deck] / 25 for deck in FIELD})
    assert decks.index[decks["hit"]].tolist() == ["Burn"]
    new_decks = abs(1 - decks["predicted"].sum() - 4 / 25)
    assert result.summary["error"] == pytest.approx(
        ((decks["predicted"] - decks["observed"]).abs().sum() + new_decks) / 2
    )
    assert result.summary["ratio"] < 0.5

    otherwise = backtest(BEFORE, (32, {"Burn": 20, "Elves": 5}, ["Spark"]))
    shown = ["archetype", "start_share", "predicted", "what_if_low", "what_if_high", "pro_rata"]
    assert otherwise.decks[shown].equals(result.decks[shown])
    assert otherwise.summary["error"] > 3 * result.summary["error"]


def test_a_rotation_is_reported_apart_and_ends_the_days_scored():
    stretches = BEFORE, (14, SCATTERED, ["Spark"]), (18, SCATTERED, ["Spark", "Staple"])
    result = backtest(*stretches, events=[(31, "ban", "Spark"), (45, "rotation", "Staple")])
    ban, rotation = result.patches.itertuples()
    assert result.decks["period"].iloc[0] == "2030-02-09 to 2030-02-20"
    assert (result.summary["patches"], result.summary["error"]) == (1, ban.error)
    assert result.summary["rotations_ratio"] == pytest.approx(rotation.error / rotation.pro_rata_error)


def test_a_planted_nerf_is_scored_from_its_lists_and_predicted_from_nothing_after_it(unrendered):
    halved = FIELD | {"Burn": 3}
    result = backtest(BEFORE, (32, halved, ()), events=[(31, "nerf", "Spark")])
    decks = result.decks.set_index("archetype")
    assert decks.index[decks["hit"]].tolist() == ["Burn"]
    start = decks["start_share"]
    assert start.to_dict() == pytest.approx({deck: count / 23 for deck, count in FIELD.items()}, abs=0.002)
    assert decks["observed"].to_dict() == pytest.approx({deck: count / 18 for deck, count in halved.items()})
    assert decks.loc["Burn", "pro_rata"] == pytest.approx(0.8 * start["Burn"] / (1 - 0.2 * start["Burn"]))
    assert result.summary["no_change_error"] == pytest.approx(start["Burn"] - 3 / 18)
    assert result.summary["error"] < result.summary["no_change_error"] / 2

    otherwise = backtest(BEFORE, (32, FIELD | {"Burn": 20}, ()), events=[(31, "nerf", "Spark")])
    shown = ["archetype", "start_share", "predicted", "what_if_low", "what_if_high", "pro_rata"]
    assert otherwise.decks[shown].equals(result.decks[shown])


def test_pro_rata_counts_a_deck_by_the_part_of_its_lists_that_hold_the_card():
    decks = backtest(BEFORE, (32, FIELD, ()), events=[(31, "buff", "Oddity")]).decks.set_index("archetype")
    elves = (start := decks.loc["Elves", "start_share"]) / (1 - 0.2 / 4)
    assert decks.loc["Elves", "pro_rata"] == pytest.approx(elves / (1 - start + elves))
    assert decks.loc["Elves", "predicted"] > decks.loc["Elves", "start_share"]


def test_a_nerf_on_the_day_of_an_expansion_is_left_out():
    events = [(20, "nerf", "Staple"), (20, "expansion", ""), (45, "nerf", "Spark")]
    result = backtest((45, FIELD, ()), (18, FIELD | {"Burn": 3}, ()), events=events)
    assert result.patches["patch"].tolist() == ["nerf Spark"]
    (note,) = [note for note in result.notes if note.code == "patch_with_release"]
    assert note.finding.startswith("nerf Staple (synthetic) is left out: it came on the day of expansion")


def test_an_event_with_a_period_but_no_date_ends_the_days_that_are_scored():
    data = series([BEFORE, (32, FIELD, ())], [(31, "nerf", "Spark")])
    data = replace(data, events=(*data.events, SeriesEvent(day(49), "expansion")))
    assert set(deckflux.backtest_patches(data, draws=2, jobs=1).decks["period"]) == {f"{day(33)} to {day(48)}"}


def test_a_ban_and_a_nerf_of_one_day_are_one_patch():
    result = backtest(BEFORE, (32, SCATTERED, ["Spark"]), events=[(31, "ban", "Spark"), (31, "nerf", "Staple")])
    assert len(result.patches) == 1
    assert set(result.decks.query("hit")["archetype"]) == {"Burn", "Affinity", "Faeries", "Gates"}


def test_lists_without_dates_say_whom_a_patch_hits_though_it_is_scored_by_period():
    dated = series([(28, FIELD, ()), (28, SCATTERED, ["Spark"])], [(28, "ban", "Spark")])
    undated = replace(dated, lists=replace(dated.lists, entries=dated.lists.entries.assign(date=pd.NaT)))
    result = deckflux.backtest_patches(undated, draws=2, jobs=1)
    assert result.decks.query("hit")["archetype"].tolist() == ["Burn"] * 3
    assert result.summary["ratio"] < 0.5


def test_shadowverse_is_scored_from_its_own_lists(real_data):
    result = deckflux.backtest_patches(real_data / "shadowverse", draws=2, jobs=1)
    assert len(result.patches) == 7
    assert [note.code for note in result.notes].count("patch_with_release") == 2
