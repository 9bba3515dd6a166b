"""What Mesa's users do out of habit. scripts/check_package.py runs this on the oldest and the newest Mesa."""

import mesa
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import entropy

import deckflux
from deckflux import InputError, MetaModel, Player
from support.scenarios import NAMES, nerf

pytestmark = pytest.mark.filterwarnings("ignore:The `iterations` keyword:DeprecationWarning")

SEGMENTS = [{"name": "casual", "share": 3}, {"name": "sharp", "share": 1, "skill": 1.0, "skill_spread": 0}]
BAN = {"period": 2, "kind": "ban", "archetypes": "Tempo Rogue"}


@pytest.fixture
def small(meta):
    return {"meta": meta, "players": 100, "periods": 3, "games": 4, "replicates": 2, "uncertainty": {"draws": 0}}


def counts_of(model):
    model.run_model()
    return model.history.arrays()["counts"].tolist()


@pytest.mark.slow
def test_rng_and_seed_replace_the_scenarios_seed(small):
    seeded = counts_of(MetaModel(small | {"seed": 7}))
    assert counts_of(MetaModel(small, rng=7)) == counts_of(MetaModel(small, seed=np.int64(7))) == seeded
    assert counts_of(MetaModel(small)) == counts_of(MetaModel(small, rng=None)) != seeded
    first, again, other = (counts_of(MetaModel(small, rng=np.random.default_rng(seed))) for seed in (1, 1, 2))
    assert first == again != other
    assert MetaModel(small, rng=7).random.random() == MetaModel(small, seed=7).random.random()
    with pytest.raises(ValueError, match="not both"):
        MetaModel(small, rng=1, seed=1)


@pytest.mark.slow
def test_the_datacollector_has_each_periods_shares_and_entropy(small):
    model = MetaModel(small | {"events": [{"period": 2, "kind": "expansion", "new_decks": 2}]})
    model.run_model()
    collected, table = model.datacollector.get_model_vars_dataframe(), model.series().share_table()
    assert collected["period"].tolist() == [0, 1, 2, 3]
    assert pd.DataFrame(collected["shares"].tolist()).fillna(0)[table.columns].to_numpy() == pytest.approx(
        table.to_numpy()
    )
    assert collected["entropy"].to_numpy() == pytest.approx(entropy(table, base=2, axis=1))
    assert collected[table.columns].to_numpy() == pytest.approx(table.to_numpy())


def test_a_deck_named_as_a_measure_has_a_column_of_its_own(tmp_path):
    (tmp_path / "shares.csv").write_text("archetype,share\nentropy,0.5\nRamp,0.5\n")
    collected = MetaModel({"meta": {"data": tmp_path / "shares.csv"}, "players": 100}).datacollector.model_vars
    assert (collected["entropy"], collected["entropy (deck)"], collected["Ramp"]) == ([1.0], [0.5], [0.5])


def test_a_seed_may_be_typed_into_a_text_box(small):
    assert MetaModel(small, seed=" 7").setup.scenario.seed == 7
    with pytest.raises(InputError, match="whole number"):
        MetaModel(small, seed="seven")


@pytest.mark.slow
def test_solara_viz_plots_each_step_and_resets_to_the_sliders(small):
    solara, widgets = pytest.importorskip("solara"), pytest.importorskip("ipyvuetify")
    from mesa.visualization import Slider, SolaraViz, make_plot_component

    drawn = {}

    def keep(axes):
        drawn[len(axes.lines)] = [line.get_ydata() for line in axes.lines]

    model = solara.reactive(MetaModel(small))
    plots = [make_plot_component(measure, post_process=keep) for measure in (list(NAMES), "entropy")]
    parameters = {"scenario": small, "behaviour.char": Slider("Char", 2, 1, 5)}
    _, page = solara.render(
        solara.AppLayout(children=[SolaraViz(model, components=plots, model_params=parameters)]), handle_error=False
    )

    def press(label):
        page.find(widgets.Btn, children=[label]).widget.click()

    press("Step")
    press("Step")
    shares = model.value.series().share_table()[list(NAMES)].to_numpy()
    assert len(shares) == 3
    assert np.transpose(drawn[len(NAMES)]) == pytest.approx(shares)
    assert drawn[1][0] == pytest.approx(entropy(shares, base=2, axis=1))

    page.find(widgets.Slider, label="Char").widget.v_model = 4
    press("Reset")
    assert (model.value.period, model.value.setup.scenario.behaviour.char, len(drawn[1][0])) == (0, 4, 1)
    page.close()


@pytest.mark.slow
def test_a_subclass_collects_once_a_step_with_a_collector_of_its_own(small):
    class Counting(MetaModel):
        def __init__(self, scenario):
            super().__init__(scenario)
            self.datacollector = mesa.DataCollector(agent_reporters={"deck": "deck"}, model_reporters={"at": "period"})

        def step(self):
            super().step()
            self.datacollector.collect(self)

    model = Counting(small)
    model.run_model()
    assert model.datacollector.model_vars["at"] == [1, 2, 3]
    assert len(model.datacollector.get_agent_vars_dataframe()) == 300


@pytest.mark.slow
@pytest.mark.parametrize("processes", [1, pytest.param(2, marks=pytest.mark.slow)])
def test_each_iteration_of_a_batch_run_is_another_replicate(small, processes):
    parameters = {"scenario": [small], "behaviour.char": [1, 4]}
    rows = mesa.batch_run(
        MetaModel, parameters, processes, iterations=3, data_collection_period=1, display_progress=False
    )
    rows = [row for row in rows if row["period"] == 2]
    assert len({tuple(row["shares"].values()) for row in rows}) == 6
    for row in rows:
        alone = MetaModel(small, replicate=row["iteration"], settings={"behaviour.char": row["behaviour.char"]})
        assert [100 * share for share in row["shares"].values()] == pytest.approx(counts_of(alone)[2])


def test_a_misspelt_keyword_is_a_misspelt_scenario_key(small):
    with pytest.raises(InputError, match="unknown key 'player_count'; did you mean 'players'"):
        MetaModel(small, player_count=5)


def test_an_overridden_step_runs_once_a_period_and_sets_the_deck(small):
    class Rotating(Player):
        def __init__(self, model, first=0):
            super().__init__(model)
            self.turns = first

        def step(self):
            self.turns += 1
            self.deck = NAMES[self.turns]

    counts = counts_of(MetaModel(small, player=Rotating))
    assert [row.index(100) for row in counts[1:]] == [1, 2, 3]


@pytest.mark.slow
def test_a_step_that_defers_to_the_stock_one_changes_nothing(small):
    class Deferring(Player):
        def step(self):
            super().step()

    scenario = small | {"events": [BAN]}
    assert counts_of(MetaModel(scenario, player=Deferring)) == counts_of(MetaModel(scenario))


@pytest.mark.slow
@pytest.mark.parametrize("insists", [False, True])
def test_a_step_keeps_its_deck_until_that_is_banned(small, insists):
    class Loyal(Player):
        def step(self):
            if insists and self.deck == "Tempo Rogue":
                self.deck = "Tempo Rogue"

    start, kept, banned, _ = counts_of(MetaModel(small | {"events": [BAN]}, player=Loyal))
    assert kept == start
    assert (banned[0], sum(banned)) == (0, 100)
    assert all(after >= before for before, after in zip(start[1:], banned[1:], strict=True))


def test_a_deck_set_between_steps_is_played(small):
    model = MetaModel(small | {"events": [BAN]}, settings={"behaviour.reconsider": 0})
    model.agents.set("deck", "mill rogue")
    model.step()
    assert model.report["share"]["Mill Rogue"] == 1
    assert model.history.arrays()["moves"][NAMES.index("Tempo Rogue"), NAMES.index("Mill Rogue")] == 30
    model.step()
    player = next(iter(model.agents))
    with pytest.raises(InputError, match=r"Player\.deck: 'Tempo Rogue' is no longer legal"):
        player.deck = "Tempo Rogue"
    with pytest.raises(InputError, match="did you mean 'Jade Druid'"):
        player.deck = "Jade Drood"


def test_a_removed_player_stops_playing(small):
    model = MetaModel(small, settings={"behaviour.reconsider": 0})
    model.agents.select(lambda player: player.deck == "Tempo Rogue").do("remove")
    model.step()
    series = model.series()
    assert model.report["share"]["Tempo Rogue"] == 0
    assert series.shares.groupby("period")["count"].sum().tolist() == [100, 70]
    assert series.players.groupby("period").size().tolist() == [100, 70]
    assert model.history.arrays()["pair_wins"][1].sum() == sum(model.agents.get("wins")) == 70 * 4 / 2


def test_added_players_play_with_what_they_state(small):
    class Miller(Player):
        def choose(self):
            return "Mill Rogue"

    model = MetaModel(small | {"segments": SEGMENTS}, settings={"behaviour.reconsider": 0})
    sharp = Player.create_agents(model, 30, deck="Aggro Druid", segment="sharp")
    Miller.create_agents(model, 20)
    model.step()
    assert np.diff(model.history.arrays()["counts"], axis=0).tolist() == [[0, 0, 0, 0, 20, 30]]
    assert {(player.segment, player.skill, player.wins + player.losses) for player in sharp} == {("sharp", 1.0, 4)}
    assert sorted(model.agents.get("unique_id")) == list(range(1, 151))


@pytest.mark.slow
def test_a_newcomer_is_drawn_like_the_other_players(small):
    model = MetaModel(small | {"segments": SEGMENTS})
    newcomers = Player.create_agents(model, 2000)
    assert newcomers.get("deck").count("Tempo Rogue") / 2000 == pytest.approx(0.3, abs=0.04)
    assert newcomers.get("segment").count("sharp") / 2000 == pytest.approx(0.25, abs=0.03)


@pytest.mark.slow
@settings(max_examples=10)
@given(st.lists(st.tuples(st.integers(0, 30), st.integers(0, 30)), min_size=1, max_size=3))
def test_those_who_play_are_always_mesas_agents(meta, comings_and_goings):
    model = MetaModel({"meta": meta, "players": 100, "games": 2, "events": [BAN]})
    for coming, going in comings_and_goings:
        Player.create_agents(model, coming)
        for player in model.random.sample(list(model.agents), going):
            player.remove()
        model.step()
        decks = model.agents.get("deck")
        assert model.history.arrays()["counts"][-1].tolist() == [decks.count(name) for name in NAMES]


@pytest.mark.slow
def test_players_who_leave_and_recruit_in_their_step_are_counted_in_a_what_if(small):
    class Fickle(Player):
        def step(self):
            if self.deck == "Tempo Rogue":
                self.remove()
                Player.create_agents(self.model, 2, deck="Jade Druid")

    result = deckflux.run(small | {"periods": 1, "events": [nerf()]}, player=Fickle, jobs=1)
    shares = result.effects.set_index("archetype")["share"]
    assert shares[["Tempo Rogue", "Jade Druid"]].tolist() == pytest.approx([0, (15 + 60) / 130])


def test_a_model_without_players_says_so(small):
    model = MetaModel(small)
    model.remove_all_agents()
    with pytest.raises(InputError, match="period 1: fewer than two players are left"):
        model.step()


def test_stock_players_are_given_no_python_objects(small, monkeypatch):
    monkeypatch.setattr(Player, "__init__", lambda *_: pytest.fail("an agent was made"))
    assert len(counts_of(MetaModel(small))) == 4
