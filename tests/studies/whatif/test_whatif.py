"""`run` and `demo`, from the command line to the files."""

from dataclasses import replace
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest

from deckflux.core.errors import InputError
from deckflux.io.load import load
from deckflux.sim.agents import Player
from deckflux.sim.scenario import Scenario
from deckflux.studies.whatif import preview, run
from support.scenarios import NAMES, expected, nerf, write_meta

QUICK = {"players": 1000, "replicates": 3, "periods": 5, "games": 4, "uncertainty": {"draws": 10}}
CERTAIN = {
    "reaction": 0,
    "draws": 40,
    "sampling": False,
    "behaviour": False,
    "card_size": [1, 1],
    "appeal_shock": [0, 0],
}
MARE = {"kind": "nerf", "card": "Mare", "cost": 9}


def files_in(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def scenario_file(tmp_path):
    write_meta(tmp_path)
    candidates = [{"name": "Mare to 9", "events": [MARE]}, {"name": "Five points", "events": [nerf(change=-0.05)]}]
    keys = {**QUICK, "meta": {"data": "meta", "decks": "decks.csv"}, "candidates": candidates}
    (tmp_path / "patch.toml").write_text(Scenario.from_dict(keys).to_toml())
    return tmp_path / "patch.toml"


@pytest.mark.slow
def test_one_seed_gives_identical_files_at_any_jobs_and_they_agree_with_the_json(
    cli, scenario_file, tmp_path, real_workers
):
    document = cli("run", scenario_file, "--out", "one", "--jobs", 1, "--json").json
    with real_workers():
        assert cli("run", scenario_file, "--out", "two", "--jobs", 2).code == 0
    assert files_in(tmp_path / "one") == files_in(tmp_path / "two")
    effects = pd.DataFrame(document["effects"]).set_index("archetype").loc[NAMES]
    for column, folder in (("share", "scenario"), ("baseline_share", "baseline"), ("share", "candidates/1-mare-to-9")):
        assert load(tmp_path / "one" / folder).share_table().iloc[-1][NAMES].to_numpy() == pytest.approx(
            effects[column]
        )
    assert effects["change"].to_numpy() == pytest.approx(effects["share"] - effects["baseline_share"])
    assert document["answer"].endswith("with “Five points”.")
    assert cli("run", scenario_file, "--seed", 2, "--json").json["effects"] != document["effects"]


@pytest.mark.slow
def test_a_failed_run_leaves_earlier_results_whole(scenario_file, tmp_path):
    class Quitter(Player):
        def choose(self):
            raise KeyboardInterrupt

    run(scenario_file, tmp_path / "out", settings={"candidates": []})
    before = {path: content for path, content in files_in(tmp_path / "out").items() if path.parts[0][0] != "."}
    with pytest.raises(KeyboardInterrupt):
        run(scenario_file, tmp_path / "out", player=Quitter, jobs=1)
    assert before.items() <= files_in(tmp_path / "out").items()


@pytest.mark.slow
def test_replicates_differ_but_share_their_luck_with_the_baseline(meta):
    result = run({**QUICK, "meta": meta, "events": [nerf(change=0.0)]})
    assert len({tuple(row) for row in result.arms[0].last_shares}) == 3
    assert not result.effects[["change", "low", "high"]].to_numpy().any()


@pytest.mark.slow
def test_a_preview_has_the_expected_effects_and_nearly_the_whole_runs_intervals(meta):
    scenario = {"meta": meta, "periods": 2, "events": [nerf()]}
    quick, whole = preview(scenario), run(scenario, agents=False, jobs=1)
    assert len(quick.arms[0].drawn_changes) < len(whole.arms[0].drawn_changes)
    assert quick.effects["change"].tolist() == whole.effects["change"].tolist()
    for end in ("low", "high"):
        assert (
            (quick.effects[end] - whole.effects[end]).abs() < (whole.effects["high"] - whole.effects["low"]) / 4
        ).all()


def width(meta, events, **uncertainty):
    effects = run({"meta": meta, "events": events, "uncertainty": CERTAIN | uncertainty}, agents=False).effects
    rogue = effects.set_index("archetype").loc["Tempo Rogue"]
    return rogue["high"] - rogue["low"]


@pytest.mark.slow
def test_each_source_of_error_widens_the_interval(meta):
    series = load(meta["data"])
    thin, thick = (
        {**meta, "data": replace(series, matchups=series.matchups.assign(games=n))} for n in (30.0, 30_000.0)
    )
    known = [MARE | {"role": "support"}]
    assert width(meta, known) < 1e-9
    assert width(meta, [MARE]) > 0.01
    for source in ({"behaviour": True}, {"card_size": [0.5, 3]}, {"appeal_shock": [0, 0.2]}, {"reaction": 0.5}):
        assert width(meta, known, **source) > 0.01
    assert width(thin, known, sampling=True) > 5 * width(thick, known, sampling=True) > 0


@pytest.mark.slow
def test_an_interval_runs_between_the_outcomes_at_the_ends_of_a_range(meta):
    uncertainty = CERTAIN | {"ranges": {"field_strength": [0.1, 0.3]}, "draws": 100}
    rogue = run({"meta": meta, "events": [nerf()], "uncertainty": uncertainty}, agents=False).effects.iloc[0]
    ends = [expected(meta, [nerf()], behaviour={"field_strength": value}).shares[-1, 0] - 0.3 for value in (0.3, 0.1)]
    assert [rogue["low"], rogue["high"]] == pytest.approx(ends, abs=0.002)


@pytest.mark.slow
def test_simulation_noise_alone_covers_the_expectation_four_times_in_five(meta):
    keys = {**QUICK, "meta": meta, "events": [nerf()], "periods": 3, "replicates": 4, "uncertainty": {"draws": 0}}
    truth = run(keys, agents=False).effects.set_index("archetype")["change"]
    effects = pd.concat(run(keys, seed=seed, jobs=1).effects for seed in range(30)).set_index("archetype")
    covered = (effects["low"] <= truth[effects.index]) & (truth[effects.index] <= effects["high"])
    assert 0.65 < covered.mean() < 0.93


@pytest.mark.slow
def test_card_changes_and_destinations_tell_what_happened(meta):
    result = run({**QUICK, "meta": meta, "events": [MARE, {"period": 2, "kind": "ban", "archetypes": "Tempo Rogue"}]})
    alone = expected(meta, [MARE], periods=1, patches={"ownership": 0, "announced": False}).win_rates
    changes = result.card_changes.set_index("archetype")
    assert changes["net"].to_dict() == pytest.approx({NAMES[n]: alone[1, n] - alone[0, n] for n in (0, 1, 2)}, abs=1e-6)
    assert (changes["win_rate_change"] < changes["net"]).all()
    assert changes[["copies", "power"]].to_numpy().tolist() == [[2, "assumed"]] * 3
    went = result.destinations.set_index("archetype")
    assert went.loc["Tempo Rogue", "fraction"] == 0
    assert went[["fraction", "baseline_fraction"]].sum().tolist() == pytest.approx([1, 1])
    assert result.verdict_word == "Gone"


@pytest.mark.slow
def test_early_destinations_follow_those_who_held_the_deck_when_a_later_patch_came(meta, unrendered):
    class Planted(Player):
        def choose(self):
            legal = self.model.report.index
            if self.model.period == 1:  # so that who holds it then is not who began on it
                return "Tempo Rogue" if self.row % 2 else NAMES[1]
            if self.model.period == 4:
                return NAMES[1]
            return self.deck if self.deck in legal else NAMES[2] if self.row % 4 == 1 else NAMES[3]

    keys = {
        **QUICK,
        "replicates": 1,
        "meta": meta,
        "events": [{"period": 2, "kind": "ban", "archetypes": "Tempo Rogue"}],
    }
    result = run(keys, player=Planted, jobs=1)
    went = result.destinations.set_index("archetype")
    assert went["early_change"][lambda change: change != 0].to_dict() == {
        "Tempo Rogue": -1,
        NAMES[2]: 0.5,
        NAMES[3]: 0.5,
    }
    assert went.loc[NAMES[1], ["fraction", "change"]].tolist() == [1, 0]
    assert "0.0% still do 2 weeks later, against 100.0% without it" in result.report().html()


def test_events_in_the_baseline_leave_each_candidate_its_own_effect(meta):
    shared, own = {"kind": "ban", "archetypes": "Jade Druid"}, nerf(change=-0.03)
    candidates = [{"name": "Nerf", "events": [own]}, {"name": "Nothing more", "events": []}]
    keys = {**QUICK, "meta": meta, "events": [shared], "candidates": candidates}
    result = preview(keys)
    changes = result.effects.set_index(["candidate", "archetype"])["change"]
    with_it, without = (expected(meta, events, periods=5, games=4).shares[-1] for events in ([shared, own], [shared]))
    assert changes["Nerf"][NAMES].tolist() == pytest.approx(with_it - without)
    assert not changes["Nothing more"].any()
    assert result.aims == {"Nerf": ["Tempo Rogue"], "Nothing more": []}
    apart = preview(keys | {"events_in_baseline": False}).effects.set_index(["candidate", "archetype"])["change"]
    assert apart["Nothing more", "Jade Druid"] == pytest.approx(-0.15)


@pytest.mark.slow
def test_a_card_change_is_reported_whatever_else_happens_in_the_run(meta):
    later = [
        {"period": 2, "kind": "rotation", "archetypes": "*"},
        {"period": 2, "kind": "expansion", "new_decks": 3},
        {"period": 3, "kind": "ban", "archetypes": "Period 2 deck 1"},
    ]
    alone, among = (run({**QUICK, "meta": meta, "events": [MARE, *more]}, agents=False) for more in ([], later))
    assert set(alone.card_changes["archetype"]) == {"Tempo Rogue", "Big Priest", "Zoo Warlock"}
    pd.testing.assert_frame_equal(among.card_changes, alone.card_changes)
    assert set(among.effects.query("share > 0")["archetype"]) == {"Period 2 deck 2", "Period 2 deck 3"}


@pytest.mark.slow
def test_no_run_shares_its_name_with_the_run_without_events(meta):
    with pytest.raises(InputError, match=r"candidates\.0\.name: 'no  Patch' is the run without events"):
        run({"meta": meta, "candidates": [{"name": "no  Patch", "events": [MARE]}]})
    named = run({**QUICK, "name": "No patch", "meta": meta, "events": [MARE]}, agents=False)
    assert named.candidates["candidate"].tolist() == ["No patch (no events)", "No patch"]
    assert run({**QUICK, "name": "Baseline", "meta": meta}, agents=False).unpatched.name == "baseline (no events)"


@pytest.mark.slow
def test_a_misspelt_candidate_is_not_plotted_as_the_first(scenario_file):
    result = run(scenario_file, agents=False)
    with pytest.raises(InputError, match="unknown candidate 'Five pints'; did you mean 'Five points'"):
        result.plot_shares("Five pints")


@pytest.mark.slow
def test_users_text_stays_text_and_the_report_needs_no_network(tmp_path):
    meta, evil = write_meta(tmp_path), "=1+1 <script>$\\frac$ 猎人"
    for file in (tmp_path / "meta/shares.csv", tmp_path / "meta/matchups.csv", tmp_path / "decks.csv"):
        file.write_text(file.read_text().replace("Tempo Rogue", evil), "utf-8")
    run({**QUICK, "name": "<img src=x>", "meta": meta, "events": [{**MARE, "label": "<b>"}]}, tmp_path / "out")
    tags, links = set(), []

    class Collector(HTMLParser):
        def handle_starttag(self, tag, attributes):
            tags.add(tag)
            links.extend(value for name, value in attributes if name.endswith(("src", "href")))

    Collector().feed((tmp_path / "out/report.html").read_text("utf-8"))
    assert not tags & {"script", "img", "b", "link"}
    assert all(link.startswith(("#", "data:")) for link in links)
    assert "\n'=1+1" in (tmp_path / "out/tables/effects.csv").read_text("utf-8")
    assert evil in load(tmp_path / "out/scenario").archetypes


@pytest.mark.slow
def test_demo_writes_its_report_and_tables(cli, tmp_path):
    document = cli("demo", "--json").json
    assert [each["effects"][0]["archetype"] for each in document["candidates"]] == ["Tempo Corsair"] * 3
    tables = {path.stem for path in (tmp_path / "deckflux-demo/tables").iterdir()}
    assert tables >= {
        "candidates",
        "effects",
        "shares",
        "matchups",
        "destinations",
        "card_changes",
        "lists",
        "information",
    }
    assert "Synthetic data" in (tmp_path / "deckflux-demo/report.html").read_text("utf-8")


@pytest.mark.slow
def test_three_nerfs_to_tempo_rogue_on_the_real_meta(real_data):
    nerfs = {"Bonemare": 8, "Vilespine Slayer": 6, "Prince Keleseth": 3}
    keys = {
        **QUICK,
        "players": 5000,
        "periods": 12,
        "meta": {
            "data": real_data / "hsreplay/matchups/hsreplay1126.json",
            "decks": real_data / "decks",
            "aliases": {"Razakus Priest": "Highlander Priest", "Aggro-Token Druid": "Aggro Druid"},
        },
        "candidates": [
            {"name": card, "events": [{"kind": "nerf", "card": card, "cost": cost}]} for card, cost in nerfs.items()
        ],
    }
    result = run(keys)
    rogue = result.effects[result.effects["archetype"] == "Tempo Rogue"]
    assert rogue["start_share"].to_numpy() == pytest.approx(0.185, abs=0.003)
    shared, owned, single = rogue["change"]  # a neutral two-of, a Rogue two-of, and a one-of
    assert owned < shared < single < -0.01
    assert "Zoolock" in set(result.card_changes["archetype"])
    assert np.abs(result.unpatched.shares[-1] - result.unpatched.expected.shares[0]).sum() / 2 < 0.02
