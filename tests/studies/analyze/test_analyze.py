import html
import re
import subprocess
import sys

import pandas as pd
import pytest

from deckflux.core.errors import InputError
from deckflux.core.series import MetaSeries, SeriesEvent
from deckflux.io.folder import write_series_files
from deckflux.studies.analyze.study import analyze
from support.metas import make_series, random_series, reference_series


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "meta").mkdir()
    write_series_files(reference_series(), tmp_path / "meta")
    return tmp_path / "meta"


@pytest.mark.slow
def test_json_has_the_reference_values_and_nothing_is_written(cli, folder, tmp_path):
    before = sorted(tmp_path.rglob("*"))
    options = "--frequency-response", "linear", "--win-rate-response", "none"
    periods = cli("analyze", folder, "--json", *options).json["periods"]
    assert [row["ais"] for row in periods] == [None, *(pytest.approx(ais, abs=1e-6) for ais in (0.064422, 0.061367))]
    assert periods[2]["new_deck_share"] == 0.25
    assert sorted(tmp_path.rglob("*")) == before


@pytest.mark.slow
def test_json_loads_no_plotting_library(folder):
    script = "import sys; from deckflux.studies.analyze import analyze; analyze(sys.argv[1]).to_json()"
    check = "; sys.exit('matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script + check, folder], check=False).returncode == 0


@pytest.mark.slow
def test_the_terminal_gives_the_answer_and_what_is_left_out(cli, folder):
    out = cli("analyze", folder, "--period", "1").out
    assert out.startswith("A wins most (54.0%). It is also the most played deck, with 40.0% of play.")
    assert '"Unknown" and "Other" are not archetypes' in out
    assert "no smoothing" in out


@pytest.mark.parametrize(
    ("option", "value", "message"),
    [
        ("--win-rate-response", "sqroot", "did you mean 'sqrt'"),
        ("--period", "9", "runs from 1 to 3"),
        ("--resamples", "1", "resamples must be"),
        ("--history", "0", "history must be"),
    ],
)
def test_bad_options_exit_with_2(cli, folder, option, value, message):
    outcome = cli("analyze", folder, option, value)
    assert (outcome.code, outcome.out) == (2, "")
    assert message in outcome.err


@pytest.mark.parametrize(("games", "doubted"), [(10, True), (100_000, False)])
def test_the_answer_doubts_a_lead_that_rests_on_few_games(games, doubted):
    assert ("too close to call" in analyze(reference_series(games=games), period=1).answer) is doubted


@pytest.mark.parametrize("wrong", [{"seed": -1}, {"resamples": 2.5}, {"char": 0}, {"prior_games": -1}])
def test_a_bad_argument_is_refused_by_its_keyword(wrong):
    with pytest.raises(InputError) as refused:
        analyze(reference_series(), **wrong)
    assert [refused.value.option] == list(wrong)


def test_equal_shares_name_no_most_played_deck():
    answer = analyze(make_series({1: {"A": 1, "B": 1}}, {("A", "B"): 0.3})).answer
    assert answer == "B wins most (60.0%) against an even field of 2 decks."


@pytest.mark.slow
def test_the_reports_matchups_are_of_the_row_against_the_column(unrendered):
    page = analyze(make_series({1: {"A": 3, "B": 1}}, {("A", "B"): 0.3})).report().html()
    rows = re.findall(r"<th>\d\. (\w)</th><td[^>]*>(\d*)</td><td[^>]*>(\d*)</td>", page)
    assert rows == [("B", "", "70"), ("A", "30", "")]


def test_a_lone_deck_is_the_whole_answer():
    assert analyze(make_series({1: {"A": 1}})).answer == "A is the only deck played."


def test_only_tables_that_the_series_can_fill_are_saved():
    assert set(analyze(make_series({1: {"A": 3, "B": 1}})).csv_tables()) == {"tiers", "periods"}
    patched = analyze(random_series(1, periods=3, events=(SeriesEvent(1, "nerf"),)), resamples=0).csv_tables()
    assert set(patched) == {"tiers", "periods", "responses", "deck-ais", "local-ais", "events", "event-study"}


def test_local_and_deck_tables_add_up_to_ais():
    result = analyze(reference_series(), history=2)
    shares = reference_series().share_table()
    local = result.local_ais
    chances = [shares.loc[3 - lag, origin] for lag, origin in zip(local["lag"], local["origin"], strict=True)]
    weights = shares.loc[3, local["archetype"]].to_numpy() * chances * 2 ** local["local_ais"]
    assert (weights * local["local_ais"]).sum() == pytest.approx(0.710469, abs=1e-6)
    assert result.deck_ais["deck_ais"].sum() == pytest.approx(0.710469, abs=1e-6)


def test_the_response_table_holds_each_kernel_alone_and_combined():
    ais = analyze(reference_series()).responses.set_index(["period", "kernel", "response"])["ais"]
    wanted = [(2, "frequency", "linear"), (2, "win rate", "quadratic"), (2, "combined", "quartic")]
    assert ais[wanted].tolist() == pytest.approx([0.064422, 0.006388, 0.538528], abs=1e-6)


@pytest.mark.slow
def test_the_report_has_every_figure_keeps_names_as_text_and_repeats(tmp_path):
    names = ["テンポローグ", "Контроль", "<b>$5_$</b>", "=SUM(A1)", "_hidden"]
    series = random_series(1, names=names, absent=0, sample=500, games=40, events=(SeriesEvent(2, "nerf", "<i>"),))
    for out in ("first", "second"):
        analyze(series, out=tmp_path / out)
    report = (tmp_path / "first/report.html").read_text("utf-8")
    for figures in (
        "Figure 2",
        "Figures 4 and 5",
        "Figure 6",
        "Figures 7, 8 and 9",
        "Figure 10",
        "Figure 11",
    ):
        assert f"paper's {figures})" in html.unescape(report)
    assert all(f">{html.escape(name)}</text>" in report for name in names)
    assert "<b>" not in report
    assert "<i>" not in report
    assert "'=SUM(A1)" in pd.read_csv(tmp_path / "first/tables/local-ais.csv")["origin"].tolist()
    for file in (tmp_path / "first").rglob("*.*"):
        assert file.read_bytes() == (tmp_path / "second" / file.relative_to(tmp_path / "first")).read_bytes()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("shares", "code"),
    [
        ({1: {"A": 3, "B": 1}}, "too_short_for_ais"),
        ({1: {"A": 1}, 2: {"A": 1}}, "no_matchups"),
        ({1: {"A": 3, "B": 1}, 2: {"A": 1, "C": 1}, 3: {"Other": 1}}, "no_matchups"),
    ],
)
@pytest.mark.slow
def test_sparse_series_get_a_report_that_says_what_is_missing(shares, code):
    result = analyze(make_series(shares, sample=40))
    note = next(note for note in result.notes if note.code == code)
    assert html.escape(note.finding) in result.report().html()
    assert result.to_json()["tiers"][0]["win_rate"] is None


@pytest.mark.slow
def test_a_very_large_series_skips_the_bootstrap_and_says_so():
    shares = {period: {f"D{n}": 1 for n in range(250)} for period in range(20)}
    result = analyze(make_series(shares, sample=10_000))
    assert result.periods["effective_decks"].tolist() == pytest.approx([250] * 20)
    assert result.periods["ais_low"].isna().all()
    assert (result.notes[-1].code, result.notes[-1].option) == ("no_bootstrap", "resamples")


@pytest.mark.slow
def test_real_hearthstone_is_about_a_fifth_explained_and_so_are_shuffled_shares(real_data):
    periods = analyze([real_data / "hsreplay/matchups", real_data / "hsreplay/archetypes"], resamples=0).periods
    assert 0.17 < periods["explainability"].median() < 0.22
    assert 0.17 < (periods["null_ais"] / periods["entropy"]).median() < 0.24


def even_field(decks, periods=1, win_rates=None):
    return make_series(
        {period: {f"D{n}": 1 for n in range(decks)} | {"Other": 1} for period in range(periods)}, win_rates
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("size", "message"),
    [
        ((1000, 101), "is 101,000,000, more than the limit of 100,000,000"),
        ((3001, 2), "3,001 archetypes are more than the limit of 3,000"),
        ((3001, 1, {("D0", "D1"): 0.6}), "period 0: 3,001 archetypes are more than the limit of 3,000"),
    ],
)
def test_a_series_past_a_limit_is_refused_before_any_square_table_is_built(monkeypatch, size, message):
    monkeypatch.delattr(MetaSeries, "raw_matchups")
    with pytest.raises(InputError, match=message):
        analyze(even_field(*size))


def test_a_lone_list_of_shares_may_be_longer_and_needs_no_fit_of_strengths(monkeypatch):
    monkeypatch.setattr("deckflux.analysis.information.MAX_DECKS_A_PERIOD", 10)
    monkeypatch.delattr(MetaSeries, "estimate")
    result = analyze(even_field(64))
    assert result.periods["entropy"].tolist() == pytest.approx([6])
    assert result.tiers["share"].tolist() == pytest.approx([1 / 64] * 64)


@pytest.mark.slow
def test_a_tie_of_too_many_decks_gets_tiers_but_no_equilibrium():
    result = analyze(even_field(501, win_rates={(f"D{n}", f"D{(n + 1) % 501}"): 0.6 for n in range(501)}))
    assert result.tiers["win_rate"].tolist() == pytest.approx([0.5] * 501)
    assert result.tiers["nash_share"].isna().all()
    assert "no_equilibrium" in [note.code for note in result.notes]
    assert "a field that none of these decks beats" not in result.report().html()


@pytest.mark.parametrize("history", [1, 2])
def test_local_ais_is_given_up_to_its_limit_of_rows(monkeypatch, history):
    rows = {1: 4 * 4 + 3 * 4, 2: 3 * (4 + 4)}[history]
    monkeypatch.setattr("deckflux.analysis.information.MAX_LOCAL_AIS_ROWS", rows)
    assert len(analyze(reference_series(), history=history).local_ais) == rows
    monkeypatch.setattr("deckflux.analysis.information.MAX_LOCAL_AIS_ROWS", rows - 1)
    with pytest.raises(InputError, match=f"local AIS has {rows} rows"):
        _ = analyze(reference_series(), history=history).local_ais
