"""The pull of shared cards: its formula, in the simulator, and in a fit. All lists are synthetic."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array
from scipy.spatial.distance import cosine

import deckflux
from deckflux.core.cards import CardChange
from deckflux.core.played_lists import PlayedLists, card_overlap, played_overlap
from deckflux.sim.choice.behaviour import Behaviour
from deckflux.sim.choice.rule import log_pull, pick_chances
from deckflux.sim.choice.sources import behaviour_of
from deckflux.sim.choice.terms import MetaReport
from deckflux.sim.scenario.draws import behaviour_ranges
from deckflux.sim.scenario.loading import load_setup
from support.metas import make_series
from support.scenarios import expected, nerf

ALONE = {"field_strength": 0, "frequency_strength": 0, "win_rate_strength": 0, "char": 1}


def test_overlap_is_the_part_of_their_sets_that_decks_share_and_basic_lands_do_not_count():
    cards = ["A", "B", "C", "D", "E", "F", "Island", "Snow-Covered Swamp"]
    copies = np.array([[4, 4, 4, 4, 0, 0, 20, 0], [4, 4, 0, 0, 4, 4, 20, 9], [0, 0, 0, 0, 0, 0, 30, 30]])
    assert card_overlap(csr_array(copies), cards) == pytest.approx(np.array([[1, 0.5, 0], [0.5, 1, 0], [0, 0, 0]]))


@given(st.integers(0, 2**32))
def test_overlap_is_the_cosine_of_each_decks_mean_list_so_far(seed):
    rng = np.random.default_rng(seed)
    copies = rng.integers(1, 5, (6, 5))
    entries = pd.DataFrame({"period": np.repeat([0, 1], 6), "archetype": [*"ab"] * 6, "list": rng.integers(0, 6, 12)})
    found = played_overlap(PlayedLists(entries, csr_array(copies), tuple("VWXYZ")), ["b", "unplayed", "a"], [0])
    means = (copies[entries["list"][first:6:2]].mean(axis=0) for first in (0, 1))
    assert found[0, 2] == found[2, 0] == pytest.approx(1 - cosine(*means))
    assert not found[1].any()


def test_decks_that_are_all_equally_alike_keep_no_more_players_than_unlike_ones():
    shares, appeal = np.array([0.5, 0.3, 0.2]), np.array([0.4, 0.0, -1.0])
    report = MetaReport(shares, np.full((3, 3), 0.5), np.eye(3, dtype=bool), overlap=0.3 + 0.7 * np.eye(3))
    picks = pick_chances(log_pull(report, Behaviour(**ALONE, overlap=5)), appeal)
    assert picks == pytest.approx(np.tile(np.exp(appeal)[:, None] / np.exp(appeal).sum(), 3))


def test_the_worlds_overlap_follows_its_lists(meta):
    world = expected(meta, periods=1).world
    tempo, zoo, mill, priest = map(world.names.index, ["Tempo Rogue", "Zoo Warlock", "Mill Rogue", "Big Priest"])
    assert world.overlap[tempo, [zoo, mill, priest]] == pytest.approx(
        [1 / 15, 1 / 15, 4 / (60 * 32) ** 0.5]
    )  # Priest borrows one shared two-of and 28 unknown cards
    changed = world.copy()
    changed.change_cards(CardChange(frozenset({"Mare"}), stand_in=True))
    assert changed.overlap[tempo, [zoo, mill]] == pytest.approx([0, 4 / np.sqrt(58 * 60)])
    assert world.overlap[tempo, zoo] == pytest.approx(1 / 15)


def test_players_of_a_banned_deck_go_to_one_with_its_cards(meta):
    ban = {"period": 1, "kind": "ban", "archetypes": ["Tempo Rogue"], "replace": False}
    run = expected(meta, [ban], periods=1, behaviour=ALONE | {"overlap": 15, "reconsider": 1e-9, "anchor": 0})
    gains = dict(zip(run.names, run.shares[1] - run.shares[0], strict=True))
    assert gains["Zoo Warlock"] / gains["Jade Druid"] == pytest.approx(np.e, rel=1e-4)


def test_a_run_without_lists_does_not_feel_the_term(meta):
    off, on = (expected({"data": meta["data"]}, [nerf()], behaviour={"overlap": value}).shares for value in (0, 9))
    assert np.array_equal(off, on)
    assert "overlap" not in behaviour_ranges(load_setup({"meta": {"data": meta["data"]}}))
    assert "overlap" in behaviour_ranges(load_setup({"meta": meta}))


def test_the_papers_rule_and_one_fitted_before_the_term_leave_it_off(tmp_path):
    (tmp_path / "old.toml").write_text("[behaviour]\nchar = 3.0\n")
    assert behaviour_of("paper").overlap == behaviour_of(tmp_path / "old.toml").overlap == 0 < Behaviour().overlap


@pytest.mark.slow
def test_a_fit_recovers_the_weight_from_switches_and_says_when_it_has_no_lists():
    rng, decks, weight = np.random.default_rng(0), np.array([*"ABCDEF"]), 3.5
    copies = 4 * np.array([np.roll([1] * 4 + [0] * 8, 2 * deck) for deck in range(6)])  # neighbours share half
    shared = copies @ copies.T / 64.0
    np.fill_diagonal(shared, 1 / 5)
    cumulative = np.cumsum(np.exp(weight * shared) / np.exp(weight * shared).sum(axis=0), axis=0)
    played = [rng.integers(0, 6, 2000)]
    for _ in range(3):
        picked = (rng.random(2000) > cumulative[:, played[-1]]).sum(axis=0)
        played.append(np.where(rng.random(2000) < 0.5, picked, played[-1]))
    rows = np.concatenate(played)
    entries = pd.DataFrame({"player": np.tile(range(2000), 4), "period": np.repeat(range(4), 2000), "list": rows})
    entries = entries.assign(archetype=decks[rows], wins=np.nan, losses=np.nan)
    shares = {period: dict(zip(decks, np.bincount(each), strict=True)) for period, each in enumerate(played)}
    series = make_series(shares, sample=2000, players=entries)

    lists = PlayedLists(entries, csr_array(copies), tuple("abcdefghijkl"))
    assert deckflux.fit(replace(series, lists=lists)).behaviour.overlap == pytest.approx(weight, rel=0.1)
    without = deckflux.fit(series)
    assert without.behaviour.overlap == Behaviour().overlap
    assert without.unidentified["overlap"] == "the series has no deck lists"
