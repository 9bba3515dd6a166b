"""Is the proposal one that a designer would make, and is it honestly compared and worded?"""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deckflux.sim.expectation import expect
from deckflux.sim.scenario.loading import load_setup
from deckflux.studies.balance import balance
from deckflux.studies.balance.levers import Budget, list_moves, sensible_moves
from deckflux.studies.balance.study import recommended
from deckflux.studies.goals import Goal, Judge
from support.metas import make_series
from support.scenarios import expected

QUICK = {"players": 500, "replicates": 1, "games": 2, "periods": 3, "uncertainty": {"draws": 0}}
# Against the field, the most played deck wins 46.4%, Elm 56.0% and Oak 50.0%.
LOVED_BUT_WEAK = make_series(
    {0: {"Ash": 5, "Elm": 3, "Oak": 2}}, {("Ash", "Elm"): 0.38, ("Ash", "Oak"): 0.5, ("Elm", "Oak"): 0.5}
)


def judge_of(**goal):
    return Judge.of(Goal(**goal), expect(load_setup({"meta": {"data": LOVED_BUT_WEAK}, "periods": 1}), ()))


@pytest.fixture(scope="module")
def missed():
    keys = {"max_win_rate": 0.51, "min_win_rate": 0.49, "max_changes": 1, "max_step": 1, "jobs": 1}
    return balance({**QUICK, "meta": {"data": LOVED_BUT_WEAK}}, **keys)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("max_step", "card", "costs"),
    [
        (None, "Jade Druid card 0", [2]),
        (None, "Oracle", [2, 4]),
        (None, "Slayer", [3, 4, 6, 7]),
        (1, "Slayer", [4, 6]),
        (3, "Oracle", [1, 2, 4, 5, 6]),
    ],
)
def test_a_card_moves_in_proportion_to_its_cost_or_as_far_as_stated_but_never_to_0(meta, max_step, card, costs):
    moves = list_moves(Budget(levers=["cost"], max_step=max_step), load_setup({"meta": meta}).world())
    assert sorted(move.event.cost for move in moves if move.target == card) == costs


@pytest.mark.slow
@pytest.mark.parametrize(
    ("goal", "patch"),
    [
        ({"max_share": 0.45}, "Ash: win rate −"),
        ({"max_win_rate": 0.55}, "Elm: win rate −"),
        ({"min_win_rate": 0.475}, "Ash: win rate +"),
    ],
)
def test_the_obvious_patch_goes_for_the_deck_that_breaks_the_goal(goal, patch):
    result = balance({**QUICK, "meta": {"data": LOVED_BUT_WEAK}}, max_changes=1, jobs=1, **goal)
    assert result.patches["source"].iloc[-1] == "top deck"
    assert result.patches["patch"].iloc[-1].startswith(patch)
    assert result.obvious_decks == (patch[:3],)


@pytest.mark.slow
def test_the_obvious_patch_changes_a_card_that_the_deck_does_not_share(meta):
    result = balance({**QUICK, "meta": meta}, max_share=0.27, levers="cost", max_changes=1, nerfs_only=True, jobs=1)
    assert result.patches["patch"].iloc[-1].startswith("Tempo Rogue card")


@pytest.mark.slow
def test_a_miss_is_stated_deck_by_deck_as_a_run_of_the_patch_has_it(missed):
    run = expected({"data": LOVED_BUT_WEAK}, missed.events, periods=3, games=2)
    outside = {deck: rate for deck, rate in zip(run.names, run.win_rates[-1], strict=True) if abs(rate - 0.5) > 0.01}
    assert len(outside) == 2
    assert {each["subject"]: each["value"] for each in missed.to_json()["misses"]} == pytest.approx(outside)
    for deck, rate in outside.items():
        assert f"{deck} wins {rate:.1%}" in " ".join(missed.details)
    assert "What still breaks the goal" in missed.report().html()


def test_a_narrow_miss_does_not_read_as_none(missed):
    breaches = missed.breaches_at(missed.chosen).head(1).assign(subject="Elm", value=0.51003, limit=0.51)
    narrow = replace(missed, patches=missed.patches.assign(miss=0.00003), breaches=breaches)
    assert "51.003%" in " ".join(narrow.details)
    assert narrow.readable()["miss"].iloc[0] == "+0.003"


def test_the_obvious_patch_is_named_with_what_it_leaves_broken(missed):
    patches = missed.patches.assign(patch=[*missed.patches["patch"][:-1], "Theirs"])
    said = replace(missed, patches=patches, chosen=0).against_top_deck_nerf
    assert "“Theirs”" in said
    assert all(
        f"{each.subject} wins {each.value:.1%}" in said for each in missed.breaches_at(len(patches) - 1).itertuples()
    )


@pytest.mark.parametrize(
    ("goal", "ruled_out"),
    [
        ({"max_win_rate": 0.55}, {("Ash", -1), ("Elm", 1)}),
        ({"max_share": 0.4}, {("Elm", 1), ("Ash", 1)}),
    ],
)
def test_a_weak_deck_is_not_nerfed_nor_a_strong_one_buffed_unless_the_goal_asks(goal, ruled_out):
    setup = load_setup({"meta": {"data": LOVED_BUT_WEAK}, "periods": 1})
    moves = list_moves(Budget(max_step=1), setup.world())
    kept = sensible_moves(moves, judge_of(**goal), expect(setup, ()))
    assert {(move.target, move.steps) for move in moves if move not in kept} == ruled_out


def test_a_budget_without_a_sensible_move_proposes_nothing():
    keys = {"max_win_rate": 0.51, "lock": ["Elm", "Oak"], "nerfs_only": True, "jobs": 1}
    result = balance({**QUICK, "meta": {"data": LOVED_BUT_WEAK}}, **keys)
    assert (result.met, result.events) == (False, ())
    assert result.misses["subject"].tolist() == ["Elm"]


def test_a_deck_that_no_allowed_change_reaches_is_named():
    keys = {"max_win_rate": 0.51, "lock": ["Elm"], "max_changes": 1, "max_step": 1, "jobs": 1}
    result = balance({**QUICK, "meta": {"data": LOVED_BUT_WEAK}}, **keys)
    assert result.misses.loc[~result.misses["reachable"], "subject"].tolist() == ["Elm"]
    assert (result.notes[-1].code, result.notes[-1].option) == ("goal_out_of_reach", "lock")
    assert "No allowed change reaches Elm." in result.details


def test_a_fringe_deck_is_judged_once_the_patch_has_lifted_it():
    judge = replace(judge_of(max_win_rate=0.55), judged=np.array([True, True, False]))
    small, lifted = (
        judge.outcome(np.array([0.5, 0.5 - share, share]), np.array([0.5, 0.5, 0.6]), np.eye(3))
        for share in (0.005, 0.1)
    )
    assert judge.miss(small) < 0
    assert judge.miss(lifted) == pytest.approx(0.05)


@pytest.mark.slow
@settings(max_examples=15, deadline=None)
@given(st.integers(0, 999))
def test_the_breaches_add_up_to_all_that_exceeds_the_goal(seed):
    rng, judge = np.random.default_rng(seed), judge_of(max_share=0.4, min_win_rate=0.48, max_win_rate=0.53)
    shares, rates = rng.dirichlet([1, 1, 1]), rng.uniform(0.4, 0.6, 3)
    judged = np.where(shares > 0.5, (rates - shares / 2) / (1 - shares), rates)  # without a ruling deck's mirrors
    excess = np.concatenate([shares - 0.4, 0.48 - judged, judged - 0.53])
    found = judge.breaches(judge.outcome(shares, rates, np.eye(3)))
    assert [breach.excess for breach in found] == pytest.approx(sorted(excess[excess > 0], reverse=True))


@pytest.mark.parametrize(
    ("obvious", "row"),
    [((1, True, True, 0.0), 3), ((1, True, True, 0.2), 1), ((1, True, False, 0.0), 1), ((2, True, True, 0.0), 1)],
)
def test_the_obvious_patch_is_recommended_only_where_it_is_better(obvious, row):
    rows = [(0, False, False, 0.0), (1, True, True, 0.2), (2, True, True, 0.1), obvious]
    patches = pd.DataFrame(rows, columns=["size", "meets_goal", "confirmed", "collateral"])
    assert recommended(patches.assign(role_doubt=0, source=["search"] * 3 + ["top deck"])) == row


@pytest.mark.slow
def test_agents_play_only_on_request_and_end_near_the_expectation():
    scenario = {**QUICK, "meta": {"data": LOVED_BUT_WEAK}, "players": 20_000, "uncertainty": {"draws": 4}}
    usual, full = (balance(scenario, max_share=0.45, all_checks=asked, jobs=1).patches for asked in (False, True))
    assert usual[["agents_miss", "across_behaviours"]].isna().all(axis=None)
    assert full["agents_miss"].tolist() == pytest.approx(full["miss"].tolist(), abs=0.02)
    assert full["across_behaviours"][0] == 0  # the start is at rest whatever the behaviour
