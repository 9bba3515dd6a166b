"""The agents' model as a whole."""

import gc
import weakref

import mesa
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deckflux.core.errors import InputError
from deckflux.sim.agents import Player
from deckflux.sim.events import Event
from deckflux.sim.model import MetaModel
from support.scenarios import NAMES, SHARES, WIN_RATES, expected, nerf

SEGMENTS = [
    {"name": "competitive", "share": 1, "win_rate_strength": 1.5, "reconsider": 0.6, "skill": 0.2},
    {"name": "casual", "share": 3, "char": 4, "reconsider": 0.15},
]
EVERYTHING = [
    {"period": 1, "kind": "nerf", "card": "Mare", "cost": 9},
    {"period": 2, "kind": "expansion", "new_decks": 3},
    {"period": 4, "kind": "ban", "archetypes": "Big Priest", "successor": "Aggro Druid"},
]
# The paper's roots have no finite slope at a tie, where the least noise sends agents another way.
SOFT_PAPER = {"preset": "paper", "softness": 0.2}


def played(meta, events=(), player=Player, replicate=0, **keys):
    model = MetaModel({"meta": meta, "events": list(events), **keys}, player=player, replicate=replicate)
    model.run_model()
    return model


def shares_of(model):
    counts = model.history.arrays()["counts"]
    return counts / counts.sum(axis=1, keepdims=True)


@pytest.mark.slow
def test_without_events_the_matches_and_shares_stay_as_observed(meta):
    model = played(meta, players=20_000, periods=12)
    wins = model.history.arrays()["pair_wins"].sum(axis=0)
    games = wins + wins.T
    errors = (wins / games - WIN_RATES) / np.sqrt(0.25 / games)
    assert np.abs(errors).max() < 4
    assert model.history.first_player_wins / wins.sum() == pytest.approx(0.5165, abs=0.0015)
    assert np.abs(shares_of(model)[-1] - list(SHARES.values())).sum() / 2 < 0.02


@pytest.mark.slow
@pytest.mark.parametrize("keys", [{}, {"segments": SEGMENTS}, {"behaviour": SOFT_PAPER}, {"period_days": 28}])
def test_the_agents_agree_with_the_expectation(meta, keys):
    agents = shares_of(played(meta, EVERYTHING, players=60_000, periods=6, games=4, **keys))
    assert agents == pytest.approx(expected(meta, EVERYTHING, periods=6, games=4, **keys).shares, abs=0.009)


@pytest.mark.slow
def test_an_effect_does_not_depend_on_the_number_of_players(meta):
    def effect(players, replicates):
        runs = [
            [played(meta, events, replicate=n, players=players, games=4) for events in ([nerf()], [])]
            for n in range(replicates)
        ]
        return np.mean([shares_of(nerfed)[-1, 0] - shares_of(baseline)[-1, 0] for nerfed, baseline in runs])

    large = effect(30_000, 1)
    assert large < -0.04
    assert effect(2000, 8) == pytest.approx(large, abs=0.01)


@pytest.mark.slow
def test_a_higher_char_keeps_more_switchers_in_their_class(meta):
    def kept_in_class(char):
        model = played(meta, [{"kind": "ban", "archetypes": "Tempo Rogue"}], periods=1, behaviour={"char": char})
        moves = model.history.arrays()["moves"][NAMES.index("Tempo Rogue")]
        return moves[NAMES.index("Mill Rogue")] / moves.sum()

    assert kept_in_class(1) + 0.05 < kept_in_class(3) < kept_in_class(9) - 0.05


@pytest.mark.slow
@pytest.mark.parametrize("key", ["frequency_response", "win_rate_response"])
def test_each_kernel_changes_the_outcome(meta, key):
    shapes = ["linear", "quadratic", "sqrt", "quartic", "none"]
    outcomes = [expected(meta, [nerf()], behaviour={key: shape}).shares[-1, 0] for shape in shapes]
    assert np.diff(np.sort(outcomes)).min() > 1e-4


@pytest.mark.slow
def test_losers_switch_more(meta):
    model = MetaModel({"meta": meta, "players": 40_000, "behaviour": {"reconsider": 0.2, "loss_factor": 3}})
    before, losing = model.population.deck.copy(), model.population.losses > model.population.wins
    model.step()
    switched = model.population.deck != before
    assert switched[losing].mean() / switched[~losing].mean() == pytest.approx(3, rel=0.1)


@pytest.mark.slow
@settings(max_examples=15)
@given(st.sets(st.sampled_from(NAMES), min_size=1, max_size=5), st.integers(2, 301), st.sampled_from([0, 0.35, 1]))
def test_no_player_stays_on_an_illegal_deck_and_none_is_lost(meta, banned, players, reconsider):
    ban = {"period": 2, "kind": "ban", "archetypes": sorted(banned)}
    counts = played(meta, [ban], players=players, periods=3, behaviour={"reconsider": reconsider}).history.arrays()[
        "counts"
    ]
    assert (counts.sum(axis=1) == players).all()
    assert not counts[2:, [NAMES.index(name) for name in banned]].any()


@pytest.mark.slow
def test_measured_matchups_reach_the_players(meta):
    model = played(meta, players=300, periods=1, publish="measured")
    wins = model.history.arrays()["pair_wins"][-1]
    assert model.world.reported_win_rates == pytest.approx((wins + 10) / (wins + wins.T + 20))


class Follower(Player):
    def choose(self):
        return self.model.report["share"].idxmax()


class Stubborn(Player):
    def choose(self):
        return self.deck


class Ordinary(Player):
    def choose(self):
        return super().choose()


@pytest.mark.slow
def test_a_subclassed_choose_is_obeyed(meta):
    assert shares_of(played(meta, player=Follower, players=50, periods=1))[-1, 0] == 1
    mixed = played(meta, player={"competitive": Follower}, players=200, periods=1, segments=SEGMENTS)
    decks = mixed.agents.groupby("segment").map(lambda group: set(group.get("deck")))
    assert decks["competitive"] == {"Tempo Rogue"}
    assert decks["casual"] == set(NAMES)


@pytest.mark.slow
def test_asking_one_by_one_gives_what_the_batch_gives(meta):
    batched, asked = (played(meta, EVERYTHING, kind, players=300, periods=5) for kind in (Player, Ordinary))
    assert np.array_equal(batched.population.deck, asked.population.deck)


def test_even_a_stubborn_player_leaves_a_banned_deck(meta):
    shares = shares_of(
        played(meta, [{"period": 2, "kind": "ban", "archetypes": "Tempo Rogue"}], Stubborn, players=200, periods=2)
    )
    assert (shares[1] == shares[0]).all()
    assert shares[2, 0] == 0


def test_choosing_an_unknown_deck_names_the_player_type(meta):
    class Dreamer(Player):
        def choose(self):
            return "Tempo Rouge"

    with pytest.raises(
        InputError, match=r"Dreamer\.choose: unknown archetype 'Tempo Rouge'; did you mean 'Tempo Rogue'"
    ):
        played(meta, player=Dreamer, players=10)


@pytest.mark.slow
def test_an_event_of_ones_own_is_applied(meta):
    class Streamer(Event):
        deck: str

        def apply(self, world):
            world.scale_appeal([world.find_archetype(self.deck)], 3)

    same = {"period": 2, "kind": "buff", "archetypes": "Mill Rogue", "appeal_factor": 3}
    own = expected(meta, [Streamer(period=2, deck="Mill Rogue")]).shares
    assert own == pytest.approx(expected(meta, [same]).shares)
    assert own[-1, NAMES.index("Mill Rogue")] > 0.15


@pytest.mark.slow
def test_mesa_sees_every_player_and_frees_the_model(meta):
    model = MetaModel({"meta": meta, "players": 100})
    collector = mesa.DataCollector({"rogues": lambda m: len(m.agents.select(lambda a: a.deck_class == "Rogue"))})
    collector.collect(model)
    assert collector.model_vars["rogues"] == [38]
    assert sum(model.agents.get("wins")) == 500
    assert all(isinstance(agent, mesa.Agent) for agent in model.agents)
    watch = weakref.ref(model)
    del model, collector
    gc.collect()
    assert watch() is None
