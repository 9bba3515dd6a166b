from pathlib import Path

import pandas as pd
import pytest

import deckflux
from support.sheets import noted
from support.shipped import PATCH_DATE, calendar, ladder

SAMPLE = Path(__file__).parents[1] / "samples" / "days"


@pytest.fixture(scope="module")
def log():
    return ladder(days_after=6, players=20)  # the last three days are a partial week


@pytest.fixture(scope="module")
def series(log):
    return deckflux.load([log, calendar()])


def test_every_day_is_kept_with_its_counts_and_results(log, series):
    assert series.periods[-1] == "2025-04-07"
    day = log[log["date"] == "2025-04-16"]
    sides = [(day[f"archetype_{side}"] == "Druid", day["winner"] == side) for side in "ab"]
    played, won = sum(on.sum() for on, _ in sides), sum((on & wins).sum() for on, wins in sides)
    kept = series.days.decks.set_index(["date", "archetype"]).loc[(pd.Timestamp("2025-04-16"), "Druid")]
    assert kept.tolist() == [played, won, played - won]


def test_players_are_kept_by_day_only_near_the_end_and_around_a_patch(log):
    days = deckflux.load([log, calendar(date="2025-03-12")]).days.players["date"].dt.strftime("%Y-%m-%d")
    spans = [("2025-03-10", "2025-03-16"), ("2025-03-31", "2025-04-16")]
    assert set(days) == {date for date in log["date"] if any(first <= date <= last for first, last in spans)}


def test_the_days_survive_a_folder_and_follow_a_second_preparation(series, tmp_path):
    deckflux.import_data(series, out=tmp_path / "series")
    stored = deckflux.load(tmp_path / "series").days
    pd.testing.assert_frame_equal(stored.decks, series.days.decks)
    pd.testing.assert_frame_equal(stored.players, series.days.players)
    merged = deckflux.load(series, aliases={"Mage": "Druid"}, end="2025-04-14").days.decks
    assert merged.tail(4)[["archetype", "count"]].to_numpy().tolist()[0] == ["Druid", 13]
    assert merged["date"].max() == pd.Timestamp("2025-04-14")


def test_a_deck_that_is_new_in_the_dropped_days_keeps_its_name_where_rare_ones_are_pooled(log):
    log = log.copy()
    log.loc[log["date"] == "2025-04-16", "archetype_a"] = "Paladin"
    log.loc[0, "archetype_a"] = "Joke"
    names = set(deckflux.load(log, min_share=0.02).days.decks["archetype"])
    assert {"Paladin", "Other"} <= names
    assert "Joke" not in names


def test_the_edge_of_reporting_players_is_taken_out():
    rows = [
        (f"2025-03-{day:02}", deck, other, result)
        for day in range(3, 20)
        for deck, other, games in (("Mage", "Druid", 2), ("Druid", "Mage", 1))
        for result in ["win", "win", "win", "loss"] * games * 100
    ]
    decks = deckflux.load(pd.DataFrame(rows, columns=["date", "deck", "opponent", "result"])).days.decks
    assert decks["wins"].tolist() == pytest.approx(decks["losses"].tolist(), rel=0.01)


def test_a_stored_sample_opens():
    days = deckflux.load(SAMPLE).days
    assert days.decks["count"].sum() == 45 * 10
    assert days.players["date"].max() == pd.Timestamp("2025-04-16")


def tournaments():
    """Synthetic: a whole field each Saturday, and each Monday a top cut, in which Paladin is also played."""
    rows = []
    for week in range(4):
        saturday = pd.Timestamp("2025-03-01") + pd.Timedelta(weeks=week)
        rows += [(saturday, f"open {week}", f"p{n}", deck, 2, 2) for n, deck in enumerate(["Mage", "Druid"] * 20)]
        cut = ["Mage"] * 3 + ["Paladin"]
        rows += [(saturday + pd.Timedelta(days=2), f"cut {week}", f"p{n}", deck, 5, 1) for n, deck in enumerate(cut)]
    return pd.DataFrame(rows, columns=["date", "tournament", "player", "deck", "wins", "losses"])


@pytest.mark.parametrize("options", [{}, {"exclude_from_shares": ["wins=5"]}])
def test_top_cuts_are_counted_by_day_beside_the_shares(options):
    entries = tournaments()
    entries.loc[0, "date"] -= pd.Timedelta(days=1)  # so that days are finer than periods
    series = deckflux.load(entries, period_length=7, keep_partial=True, **options)
    totals = series.days.decks.groupby("archetype")[["count", "top_cuts"]].sum()
    assert totals.T.to_dict("list") == {"Druid": [80, 0], "Mage": [80, 12], "Paladin": [0, 4]}
    assert series.has_days
    assert "top_cuts" not in deckflux.load(entries, period_length=7, keep_top_cuts=True).days.decks


def test_stored_top_cuts_open_and_follow_a_second_preparation():
    stored = deckflux.load(SAMPLE.with_name("top-cuts"))
    assert stored.days.decks["top_cuts"].sum() == 16
    merged = deckflux.load(stored, aliases={"Mage": "Druid"}).days.decks
    assert merged.groupby("archetype")["top_cuts"].sum()["Druid"] == 12


def test_import_and_analyze_point_to_review_only_while_the_patch_is_recent(log, series):
    for result in (deckflux.import_data(series), deckflux.analyze(series, resamples=0)):
        assert noted(result, "recent_patch", PATCH_DATE, "6 days")
    assert not noted(deckflux.import_data([log, calendar(date="2025-03-12")]), "recent_patch")
