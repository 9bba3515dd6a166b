import shutil
import tomllib
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

import deckflux
from deckflux import InputError
from deckflux.io.decklists.read import read_deck_lists
from deckflux.sim.expectation import expect
from deckflux.sim.scenario.loading import load_setup
from deckflux.studies.saved_scenario import SCENARIO_FILE
from support.shipped import DECKS, calendar, ladder, write_what_if

SAMPLES = Path(__file__).parents[2] / "samples"
PLAYERS = "format = 1\n[behaviour]\nreconsider = 0.4\n"
COLUMNS = ["archetype", "start_share", "share", "low", "high", "hit"]

pytestmark = pytest.mark.usefixtures("unrendered")


def shipped(days=3, players=400, cards="Dagger", **planted):
    return deckflux.load([ladder(days, players, **planted), calendar(archetypes="", cards=cards)])


@pytest.fixture(scope="module")
def series():
    return shipped(strengths=(-0.3, 0, 0, 0, 0))


def typed_prediction(folder, rows):
    effects = pd.DataFrame(rows, columns=COLUMNS)
    (folder / "tables").mkdir(parents=True)
    effects = effects.assign(baseline_share=effects["start_share"], baseline_win_rate=0.5, win_rate=0.5)
    effects.to_csv(folder / "tables" / "effects.csv", index=False)
    return folder


def refusal(series, **options):
    with pytest.raises(InputError) as raised:
        deckflux.review(series, **options)
    return raised.value


def codes(result):
    return {note.code for note in result.notes}


def cost_of(card, lists):
    return {each.current_cost for deck in lists for each in deck.cards if each.name == card}


def rogue_to(share, reach=0.01):
    change = share - 0.4
    rows = [("Rogue", 0.4, share, change - reach, change + reach, True)]
    rows.append(("Druid", 0.2, 0.2 - change, -change - reach, -change + reach, False))
    return [*rows, *((deck, own, own, 0, 0, False) for deck, own in (("Mage", 0.2), ("Priest", 0.1), ("Hunter", 0.1)))]


@pytest.mark.parametrize(("predicted", "own", "fair"), [(0.15, True, True), (0.163, False, True), (0.25, False, False)])
def test_an_outcome_is_held_against_the_interval_with_and_without_sampling(series, tmp_path, predicted, own, fair):
    outcomes = deckflux.review(series, prediction=typed_prediction(tmp_path, rogue_to(predicted))).outcomes
    rogue = outcomes.set_index("archetype").loc["Rogue"]
    assert rogue[["predicted", "after"]].tolist() == pytest.approx([predicted, 0.15])
    assert rogue[["inside_own", "inside"]].tolist() == [own, fair]


def test_the_interval_that_the_what_if_showed_is_the_one_that_is_judged(series, tmp_path):
    file = typed_prediction(tmp_path, rogue_to(0.25)) / "tables" / "effects.csv"
    effects = pd.read_csv(file)
    effects.assign(share_low=effects["share"] / 2, share_high=effects["share"] * 1.2).to_csv(file, index=False)
    rogue = deckflux.review(series, prediction=tmp_path).outcomes.set_index("archetype").loc["Rogue"]
    assert rogue[["low", "high"]].tolist() == pytest.approx([0.125, 0.3], abs=0.005)
    assert rogue["inside_own"]
    assert rogue["low"] - 0.005 < rogue["fair_low"] < rogue["low"]


def test_a_prediction_counts_while_the_data_is_thin_and_then_gives_way(series, tmp_path):
    def rogue(data, **options):
        return deckflux.review(data, **options).decks.set_index("archetype").loc["Rogue", "settles"]

    folder, thin = typed_prediction(tmp_path, rogue_to(0.3)), shipped(days=1, players=40)
    harsh = typed_prediction(tmp_path / "harsh", rogue_to(0.05))
    assert rogue(thin, prediction=harsh) < 0.14
    assert 0.165 < rogue(thin, prediction=folder) < 0.3
    assert rogue(series, prediction=folder) == pytest.approx(0.15, abs=0.015)


def test_the_decks_that_a_what_if_lacks_are_its_new_decks(series, tmp_path):
    rows = [row for row in rogue_to(0.15) if row[0] != "Hunter"]
    folder = typed_prediction(tmp_path, [*rows, ("New decks", 0.0, 0.05, 0.02, 0.09, False)])
    result = deckflux.review(series, prediction=folder)
    assert result.outcomes.set_index("archetype").loc["New decks", "after"] == pytest.approx(0.1)
    assert set(result.decks["archetype"]) == set(DECKS)


def test_a_prediction_of_other_decks_or_none_at_all_is_refused(series, tmp_path):
    assert refusal(series, prediction=tmp_path).code == "not_a_prediction"
    folder = typed_prediction(tmp_path, [(f"Big {name}", *rest) for name, *rest in rogue_to(0.2)])
    assert refusal(series, prediction=folder).code == "prediction_of_other_decks"
    assert refusal(series, prediction=folder, out=folder).code == "out_is_prediction"


@pytest.mark.parametrize("release", ["ac302e3", "a14eec1", "with-scenario"])
def test_the_calendar_picks_the_candidate_unless_it_cannot(series, release):
    folder = SAMPLES / f"what-if-{release}"
    assert deckflux.review(series, prediction=folder).prediction.candidate == "Dagger to 4"
    other = deckflux.review(series, prediction=folder, candidate="wand to 4")
    assert "prediction_of_other_patch" in codes(other)
    wider = replace(series, events=(replace(series.events[0], cards=("Dagger", "Shield")),))
    assert "cards_not_predicted" in codes(deckflux.review(wider, prediction=folder))
    unnamed = replace(series, events=(replace(series.events[0], cards=()),))
    assert refusal(unnamed, prediction=folder).code == "unclear_candidate"
    by_pattern = replace(series, events=(replace(series.events[0], cards=(), archetypes=("*ogue",)),))
    found = deckflux.review(by_pattern, prediction=folder)
    assert found.prediction.candidate == "Dagger to 4"
    assert "prediction_of_other_patch" not in codes(found)
    assert refusal(series, prediction=folder, candidate="Orb to 4").code == "unknown_candidate"


@pytest.mark.slow
def test_a_folder_without_a_scenario_file_gives_its_lists_settings_and_behaviour(series, tmp_path):
    folder = shutil.copytree(SAMPLES / "what-if-a14eec1", tmp_path / "out")
    assert [note.code for note in deckflux.review(series, prediction=folder).follow_up.notes] == [
        "behaviour_file_missing"
    ]
    (tmp_path / "players.toml").write_text(PLAYERS)
    result = deckflux.review(series, prediction=folder, out=tmp_path / "review")
    assert (cost_of("Dagger", result.follow_up.lists), cost_of("Wand", result.follow_up.lists)) == ({4}, {3})
    assert tomllib.loads((tmp_path / "review" / "follow-up.toml").read_text())["periods"] == 4
    assert (tmp_path / "review" / "behaviour.toml").read_text() == PLAYERS


@pytest.mark.slow
@pytest.mark.parametrize(
    ("events", "told"),
    [
        ([{"kind": "nerf", "card": "Dagger", "cost": 4}], set()),
        ([{"kind": "nerf", "card": "Wand", "cost": 4}], {"prediction_of_other_patch"}),
        ([{"kind": "nerf", "card": card, "cost": 4} for card in ("Dagger", "Wand")], {"cards_not_shipped"}),
        ([{"kind": "ban", "card": "Dagger", "limit": 1}], {"other_change_shipped"}),
        ([{"kind": "nerf", "archetypes": ["Rogue"], "win_rate_change": -0.02}], {"cards_not_predicted"}),
    ],
)
def test_a_lone_candidate_is_held_against_the_cards_that_shipped(series, tmp_path, events, told):
    settings = {"candidates": [{"name": "Mine", "events": events}], "uncertainty.draws": 0}
    deckflux.run(write_what_if(tmp_path), tmp_path / "out", settings=settings, agents=False, jobs=1)
    series = replace(series, events=(replace(series.events[0], archetypes=("Rogue",)),))
    found = deckflux.review(series, prediction=tmp_path / "out").prediction
    assert (found.candidate, {note.code for note in found.notes}) == ("Mine", told)


@pytest.mark.slow
def test_a_what_if_that_saw_the_patchs_own_day_is_no_prediction(series, tmp_path):
    scenario, settings = write_what_if(tmp_path), {"uncertainty.draws": 0}
    ladder(days_after=1).to_csv(tmp_path / "games.csv", index=False)
    deckflux.run(scenario, tmp_path / "late", settings=settings, agents=False, jobs=1)
    assert refusal(series, prediction=tmp_path / "late").code == "prediction_after_patch"


@pytest.mark.parametrize("release", ["ac302e3", "a14eec1"])
def test_an_earlier_releases_what_if_is_refused_for_a_patch_within_its_last_week(series, release):
    earlier = replace(series, events=(replace(series.events[0], date="2025-04-06", period="2025-03-31"),))
    assert refusal(earlier, prediction=SAMPLES / f"what-if-{release}").code == "prediction_after_patch"


def test_a_folder_without_its_lists_asks_for_them(series, tmp_path):
    folder, lists = SAMPLES / "what-if-ac302e3", write_what_if(tmp_path).with_name("decks.csv")
    assert "prediction_without_lists" in codes(deckflux.review(series, prediction=folder))
    assert cost_of("Dagger", deckflux.review(series, prediction=folder, decks=lists).follow_up.lists) == {4}


@pytest.mark.slow
def test_a_run_is_reviewed_from_its_scenario_file_and_not_its_report(series, tmp_path):
    scenario = write_what_if(tmp_path / "work")
    scenario.with_name("players.toml").write_text(PLAYERS)
    deckflux.run(
        scenario, tmp_path / "far" / "away" / "out", settings={"behaviour.file": "players.toml"}, agents=False, jobs=1
    )
    (tmp_path / "far" / "away" / "out" / "report.html").unlink()
    result = deckflux.review(series, prediction=tmp_path / "far" / "away" / "out", out=tmp_path / "review")
    assert result.prediction.candidate == "Dagger to 4"
    assert (tmp_path / "review" / "behaviour.toml").read_text() == PLAYERS


@pytest.mark.parametrize("text", ["candidates = [", "meta = 3", "[[candidates]]\nevents = 1", "events = [{cards = 3}]"])
def test_a_damaged_scenario_file_is_refused_by_name(series, tmp_path, text):
    file = typed_prediction(tmp_path, rogue_to(0.2)) / SCENARIO_FILE
    file.parent.mkdir()
    file.write_text(text)
    assert Path(refusal(series, prediction=tmp_path).file) == file


def test_a_limit_leaves_its_spared_copies_in_the_follow_ups_lists(series, tmp_path):
    limited = replace(series, events=(replace(series.events[0], kind="limit", copies=1),))
    lists = deckflux.review(limited, decks=write_what_if(tmp_path).with_name("decks.csv")).follow_up.lists
    names = [card.name for deck in lists for card in deck.cards]
    assert (names.count("Dagger"), names.count("Stand-in for Dagger")) == (1, 1)


@pytest.mark.slow
def test_a_follow_up_starts_from_the_shipped_patch_and_goes_on_moving(tmp_path, unrendered):
    deckflux.run(write_what_if(tmp_path / "before"), tmp_path / "what-if", agents=False, jobs=1)
    shutil.rmtree(tmp_path / "before")
    thin = shipped(days=1, players=100, after=[0.05, 0.55, 0.2, 0.1, 0.1])
    result = deckflux.review(thin, prediction=tmp_path / "what-if", out=tmp_path / "review")
    decks, file = result.decks.set_index("archetype"), tmp_path / "review" / "follow-up.toml"
    assert result.verdict.finding == "worked"

    run = expect(load_setup(file, {"periods": 40}), [])
    assert run.shares[0] == pytest.approx(decks["after"][run.names].to_numpy())
    assert run.shares[-1] == pytest.approx(decks["settles"][run.names].to_numpy(), abs=1e-3)
    assert abs(run.shares[-1] - run.shares[0]).max() > 0.02
    costs = {card.name: card.cost for deck in read_deck_lists([file.with_name("decks.csv")]) for card in deck.cards}
    assert (costs["Dagger"], costs["Wand"]) == (4, 3)
    assert tomllib.loads(file.read_text())["patches"]["ownership"] > 1.8  # these players fled

    nerf = {"kind": "nerf", "card": "Dagger", "cost": 5}
    again = deckflux.run(file, settings={"events": [nerf]}, agents=False, jobs=1).effects.set_index("archetype")
    assert again.loc["Rogue", "change"] < -0.01


def test_players_who_stay_put_teach_a_lower_ownership(tmp_path):
    write_what_if(tmp_path)
    lists = pd.read_csv(tmp_path / "decks.csv")
    lists.assign(role=lists["card"].map({"Dagger": "core"})).to_csv(tmp_path / "decks.csv", index=False)
    calm = deckflux.review(shipped(players=100, after=[0.4, 0.2, 0.2, 0.1, 0.1]), decks=tmp_path / "decks.csv")
    assumed, learned = calm.follow_up.learned["ownership"]
    assert learned < assumed / 2 + 0.1
    assert [note.code for note in calm.follow_up.notes] == ["card_change_unknown"]


@pytest.mark.slow
@pytest.mark.parametrize(("role", "cost"), [("core", 4), ("core", 6), ("filler", 4), (None, 4)])
def test_ownership_is_learned_in_the_simulators_own_unit(series, tmp_path, role, cost):
    nerf = {"kind": "nerf", "card": "Dagger", "cost": cost} | ({"role": role} if role else {})
    settings = {"candidates": [], "events": [nerf], "behaviour.field_strength": 0, "patches.ownership": 1.0}
    setup = load_setup(write_what_if(tmp_path), settings)
    deckflux.run(setup.scenario, tmp_path / "out", agents=False, jobs=1)
    lost = -expect(setup, setup.scenario.events).world.appeal.from_events[setup.start.archetypes.index("Rogue")]
    result = deckflux.review(series, prediction=tmp_path / "out")
    assert result.follow_up._reach("nerf")[result.cut.decks.index("Rogue")] == pytest.approx(lost, abs=0.01)
    assert ("ownership" in result.follow_up.learned) == (lost > 0)


def test_a_stored_follow_up_opens():
    setup = load_setup(SAMPLES / "follow-up" / "follow-up.toml")
    assert setup.start.archetypes[0] == "Druid"
    assert sum(setup.scenario.meta.heading.values()) == pytest.approx(1, abs=1e-4)
