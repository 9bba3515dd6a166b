import pandas as pd
import pytest

from deckflux.core.errors import InputError
from deckflux.io.load import load
from support.sheets import noted, result_of


@pytest.mark.slow
def test_one_snapshot(real_data):
    series = load(real_data / "hsreplay/matchups/hsreplay1126.json")
    assert series.shares.iloc[0][["archetype", "count"]].tolist() == ["Tempo Rogue", 398_188]
    assert result_of(series, "Tempo Rogue", "Zoolock") == pytest.approx(((52.18 + 100 - 47.63) / 200, 36_363), abs=1e-4)
    assert series.aliases["Zoo Warlock"] == "Zoolock"
    renamed = load(series, aliases={"Zoo Warlock": "Zoo"})
    assert (renamed.aliases["Zoolock"], renamed.aliases["Zoo Warlock"], "Zoo" in renamed.archetypes) == (
        "Zoo",
        "Zoo",
        True,
    )


@pytest.mark.slow
def test_pocket_agrees_with_its_entries(real_data):
    series = load(real_data / "pocket", exclude="share_decks_with_ex<0.1", start="2024-10-23")
    tournaments = pd.read_csv(real_data / "pocket/tournaments.csv.gz")
    kept = tournaments.query("share_decks_with_ex >= 0.1 and date < '2025-06-04'")
    assert (series.period_days, series.shares["count"].sum()) == (7, kept["decks"].sum())
    assert series.share_table().columns[0] == "Mewtwo ex / Gardevoir"


@pytest.mark.slow
def test_magic_has_no_bias_from_its_winning_side(real_data):
    series = load(real_data / "magic/modern")
    snapshot = series.snapshot(series.periods[-2])
    assert series.period_days == 28
    assert abs(snapshot.field_win_rates - 0.5).max() < 0.1
    calendar = pd.read_csv(real_data / "magic/modern/events.csv")
    assert [event.date for event in series.events if event.period is not None] == calendar["date"].tolist()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("files", "pair", "rate", "code"),
    [
        ("2019-modern-*", ("Abzan", "Affinity"), 0.25, "filler"),
        ("*_example.csv", ("Big Shaman", "Libram Paladin"), 0.58, "shares_rescaled"),
        ("limitless*", ("Dragapult Dusknoir", "Alakazam Dudunsparce"), 624 / 1001, "repeated_deck"),
        ("trainerhill*", ("aerodactyl-ex-a1a-farfetchd-a1", "aerodactyl-ex-primeape-a1a"), 37 / 58, "no_shares"),
        ("vs1125.csv", ("Tempo Rogue", "Razakus Priest"), 0.4815, "not_antisymmetric"),
        ("vs1126.csv", ("Tempo Rogue", "Razakus Priest"), 0.4824, "no_shares"),
    ],
)
def test_sheets(real_data, files, pair, rate, code):
    series = load(sorted((real_data / "sheets").glob(files)))
    assert result_of(series, *pair)[0] == pytest.approx(rate, abs=1e-4)
    assert noted(series, code)
    assert not noted(series, "perspectives", "added up")
    assert "Overall" not in series.archetypes


@pytest.mark.slow
def test_the_sheet_without_row_names_is_refused(real_data):
    with pytest.raises(InputError, match="lost its row names"):
        load(real_data / "sheets/hsguru_matchups.csv")
