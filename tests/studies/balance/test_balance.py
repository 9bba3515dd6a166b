"""The balance search, against exhaustive search and against running its patch."""

import itertools

import numpy as np
import pandas as pd
import pytest

from deckflux.core.errors import InputError
from deckflux.execution import Compute
from deckflux.sim.expectation import expect
from deckflux.sim.scenario.loading import load_setup
from deckflux.studies.balance import balance
from deckflux.studies.balance.levers import Budget, list_moves
from deckflux.studies.balance.search import WORTH_SHOWING, Effort, Search
from deckflux.studies.goals import Goal, Judge
from support.metas import make_series
from support.scenarios import NAMES, WIN_RATES, expected, write_meta

QUICK = {"players": 2000, "replicates": 2, "games": 2, "periods": 5, "uncertainty": {"draws": 5}}
CARDS = ("Mare", "Slayer", "Oracle", "Zoo Warlock card 0", "Jade Druid card 1", "Tempo Rogue card 2")


@pytest.mark.parametrize(
    ("lever", "goal", "miss_of"),
    [
        ("cost", {"max_share": 0.25}, lambda run: run.shares[-1] - 0.25),
        ("strength", {"min_win_rate": 0.455, "max_win_rate": 0.545}, lambda run: abs(run.win_rates[-1] - 0.5) - 0.045),
    ],
)
@pytest.mark.slow
def test_the_search_equals_exhaustive_search(meta, lever, goal, miss_of):
    setup = load_setup({"meta": meta, "periods": 4})
    moves = list_moves(Budget(levers=[lever], max_step=2, roles=dict.fromkeys(CARDS, "core")), setup.world())
    moves = [move for move in moves if lever == "strength" or move.target in CARDS]
    best = {}
    for patch in itertools.chain(*(itertools.combinations(moves, count) for count in range(3))):
        if len({move.target for move in patch}) == len(patch):
            excess = miss_of(expect(setup, [move.event for move in patch]))
            size = sum(move.size for move in patch)
            best[size] = min(best.get(size, 1), excess.clip(0).sum() or excess.max())

    search = Search(setup, Judge.of(Goal(**goal), expect(setup, ())), moves, 2, Compute(jobs=1))
    search.search(Effort(first_moves=8, proposals=5))
    found = {search.size(patch): search.misses[patch] for patch in search.frontier()}
    assert len(search.outcomes) < len(moves) ** 2 / 4
    assert found == pytest.approx({size: best[size] for size in found}, abs=1e-9)
    assert min(found.values()) == pytest.approx(
        min(miss for size, miss in best.items() if size <= max(found) + 1), abs=WORTH_SHOWING
    )
    assert min(size for size in found if found[size] <= 0) == min(size for size in best if best[size] <= 0)


@pytest.mark.slow
def test_the_written_scenario_runs_as_it_is_and_meets_the_goal(cli, tmp_path):
    write_meta(tmp_path / "input")
    (tmp_path / "input/s.toml").write_text(
        'periods = 5\nreplicates = 2\ngames = 2\n[meta]\ndata = "meta"\ndecks = "decks.csv"\n[uncertainty]\ndraws = 5'
        "\n[patches]\ncard_size = 0.15"  # at full size, any nerf hands this small meta to another deck
    )
    flags = "--max-share", 0.26, "--max-changes", 1, "--lever", "cost", "--lock", "Zoo Warlock", "--nerfs-only"
    found = cli("balance", "input/s.toml", *flags, "--out", "deep/out", "--json").json
    assert found["met"]
    (event,) = found["events"]
    assert event["kind"] == "nerf"
    assert event["card"] != "Mare"  # Zoo Warlock holds it
    assert found["patches"][-1]["source"] == "top deck"
    effects = pd.DataFrame(cli("run", "deep/out/patch.toml", "--players", 30_000, "--json").json["effects"])
    assert effects["share"].max() == pytest.approx(found["patches"][found["chosen"]]["top_share"], abs=0.007)
    assert effects["share"].max() < 0.265


@pytest.mark.slow
def test_a_target_table_recovers_a_planted_patch(meta, tmp_path):
    planted = [{"kind": "nerf", "archetypes": "Jade Druid", "win_rate_change": -0.03}]
    rates = expected(meta, planted, periods=1).world.game.win_rates
    rows = [f"{NAMES[i]},{NAMES[j]},{rates[i, j]}" for i, j in itertools.combinations(range(6), 2)]
    (tmp_path / "target.csv").write_text("\n".join(["archetype,opponent,win_rate", *rows]))
    result = balance(
        {**QUICK, "meta": meta},
        target_matchups=tmp_path / "target.csv",
        matchup_tolerance=0.003,
        levers="strength",
        max_changes=1,
    )
    assert [(event.archetypes, event.win_rate_change) for event in result.events] == [(("Jade Druid",), -0.03)]


@pytest.mark.slow
def test_diversity_and_class_parity_are_met_as_defined(meta):
    result = balance({**QUICK, "meta": meta}, min_effective_decks=5.4, class_parity=0.025, levers="strength")
    run = expected(meta, result.events, periods=5, games=2)
    shares, classes = run.shares[-1], pd.Series(run.world.classes)
    class_wins = pd.Series(shares * run.win_rates[-1]).groupby(classes).sum() / pd.Series(shares).groupby(classes).sum()
    assert result.met
    assert result.events
    assert np.exp(-shares @ np.log(shares)) >= 5.4
    assert (class_wins - 0.5).abs().max() <= 0.025


@pytest.mark.slow
def test_a_goal_beyond_the_budget_is_said_to_be_missed(meta):
    result = balance({**QUICK, "meta": meta}, max_share=0.17, levers="strength", max_changes=1, max_step=1)
    assert not result.met
    assert [(note.code, note.option) for note in result.notes if note.code.startswith("goal")] == [
        ("goal_beyond_budget", "max_changes")
    ]
    assert "does NOT meet the goal" in result.scenario.description


@pytest.mark.slow
def test_a_goal_that_is_met_already_needs_no_patch(meta):
    result = balance({**QUICK, "meta": meta}, max_share=0.5)
    assert (result.met, result.events) == (True, ())
    assert result.effects["baseline_win_rate"][0] == pytest.approx(WIN_RATES[0] @ result.effects["share"])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("keys", "option", "named"),
    [
        ({}, "max_share", "--max-share"),
        ({"max_share": 14}, "max_share", "0.14"),
        ({"max_share": 0.1}, "max_share", "16.7%"),
        ({"min_win_rate": 0.51}, "min_win_rate", "0.5"),
        ({"max_win_rate": 0.49}, "max_win_rate", "0.5"),
        ({"min_effective_decks": 7}, "min_effective_decks", "6 decks"),
        ({"max_share": 0.2, "lock": ["Maer"]}, "lock", "'Mare'"),
        ({"max_share": 0.2, "lock": ["*"]}, "lock", "locked"),
        ({"max_share": 0.2, "levers": ["mana"]}, "levers.0", "'strength'"),
        ({"max_share": 0.2, "levers": ["cost"], "settings": {"meta.decks": []}}, "meta.decks", "--lever strength"),
    ],
)
def test_an_impossible_request_names_its_option_and_what_would_do(meta, keys, option, named):
    with pytest.raises(InputError, match=named) as refused:
        balance({"meta": meta}, **keys)
    assert refused.value.option == option
    assert "--" not in refused.value.finding


@pytest.mark.slow
def test_a_top_deck_that_plays_only_mirrors_cannot_be_nerfed_and_the_search_says_it_missed():
    rates = {("Giant", "Imp"): 0.5, ("Giant", "Elf"): 0.5, ("Imp", "Elf"): 0.5}
    meta = {"data": make_series({0: {"Giant": 998, "Imp": 1, "Elf": 1}}, rates), "min_share": 0}
    result = balance({**QUICK, "meta": meta}, max_share=0.5, max_changes=1, jobs=1)
    assert not result.met
    assert set(result.patches["source"]) == {"search"}
    assert result.patches["miss"][0] == pytest.approx(0.998 - 0.5, abs=1e-4)


@pytest.mark.slow
def test_a_patch_that_is_within_reach_only_beside_the_scenarios_own_event_is_found():
    meta = {"data": make_series({0: {"Giant": 62, "Imp": 38}}, {("Giant", "Imp"): 0.5})}
    own = [{"kind": "buff", "archetypes": "Giant", "win_rate_change": 0.02}]
    result = balance({**QUICK, "meta": meta, "events": own}, max_share=0.55, jobs=1)
    assert result.met
    assert expected(meta, [*own, *result.events], periods=5, games=2).shares[-1].max() <= 0.55
    with pytest.raises(InputError, match="out of reach"):
        expected(meta, result.events, periods=1)
    named = {deck for event in result.events for deck in event.archetypes}
    assert set(result.effects.query("hit")["archetype"]) == named


@pytest.mark.slow
@pytest.mark.parametrize(("nerfs_only", "costs"), [(True, [4, 5]), (False, [1, 2, 4, 5])])
def test_a_locked_deck_locks_its_cards_and_nerfs_only_rules_out_buffs(meta, nerfs_only, costs):
    budget = Budget(levers=["cost"], lock=["Tempo Rogue"], max_step=2, nerfs_only=nerfs_only)
    moves = list_moves(budget, load_setup({"meta": meta}).world())
    assert not {"Mare", "Slayer"} & {move.target for move in moves}
    assert sorted(move.event.cost for move in moves if move.target == "Oracle") == costs
