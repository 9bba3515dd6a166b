"""A period's choices day by day: against a plain walk through the days, and the rest that they must keep."""

import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit, softmax

from deckflux.sim.choice.behaviour import Behaviour
from deckflux.sim.choice.rule import period_picks
from deckflux.sim.choice.terms import MetaReport
from support.metas import make_series
from support.scenarios import expected, nerf

CYCLE = np.array([[0, 1, -1], [-1, 0, 1], [1, -1, 0]])
# A passing fashion for the first deck.
NUDGE = [
    {"period": 1, "kind": "buff", "archetypes": "0", "appeal_factor": 1.2},
    {"period": 2, "kind": "nerf", "archetypes": "0", "appeal_factor": 1 / 1.2},
]


def meta_of(shares, win_rates):
    pairs = {(str(i), str(j)): win_rates[i, j] for i, j in itertools.combinations(range(len(shares)), 2)}
    return {"data": make_series({0: {str(deck): share for deck, share in enumerate(shares)}}, pairs), "min_share": 0}


def settles(meta, days, **behaviour):
    shares = expected(meta, NUDGE, period_days=days, periods=max(12 * 7 // days, 6), behaviour=behaviour).shares
    distances = np.abs(shares - shares[0]).sum(axis=1)
    return distances[-2:].max() < distances[1] / 2


def test_the_picks_are_those_of_players_who_choose_on_each_days_field():
    start, win_rates, daily = np.array([0.6, 0.3, 0.1]), 0.5 + 0.1 * CYCLE, 0.08
    behaviour = Behaviour(char=3, frequency_strength=0, win_rate_strength=0)
    holding = np.diag(start)  # [deck now, deck at the start]
    for _ in range(7):
        picks = softmax(20 * (win_rates @ holding.sum(axis=1))[:, None] + np.log(3) * np.eye(3), axis=0)
        holding = (1 - daily) * holding + daily * picks * start
    weekly = 1 - (1 - daily) ** 7
    picks = period_picks(MetaReport(start, win_rates, np.eye(3, dtype=bool)), behaviour, weekly * start, 7)
    assert (1 - weekly) * np.diag(start) + weekly * picks * start == pytest.approx(holding)


@pytest.mark.slow
@pytest.mark.parametrize("days", [1, 7, 28])
@pytest.mark.parametrize(("shares", "edge"), [((1, 1), 0), ((51, 49), 0.1), ((1, 1, 1), 0), ((1, 1, 1), 0.28)])
def test_the_defaults_hold_the_hardest_small_metas_at_rest(shares, edge, days):
    assert settles(meta_of(shares, 0.5 + edge * CYCLE), days)


def test_a_strong_pull_of_popularity_is_obeyed_and_does_not():
    assert not settles(meta_of((1, 1, 1), 0.5 + 0 * CYCLE), 7, frequency_strength=0.3)


@pytest.mark.slow
@settings(max_examples=8)
@given(st.integers(0, 1000), st.integers(2, 30), st.integers(4, 28))
def test_the_defaults_hold_any_meta_at_rest(seed, decks, days):
    rng = np.random.default_rng(seed)
    logits = np.triu(rng.normal(0, 0.5, (decks, decks)), 1)
    assert settles(meta_of(rng.gamma(2, size=decks) + 0.1, expit(logits - logits.T)), days)


@pytest.mark.slow
def test_the_defaults_hold_300_decks_at_rest():
    rng = np.random.default_rng(1)
    logits = np.triu(rng.normal(0, 0.5, (300, 300)), 1)
    assert settles(meta_of(1 / np.arange(1, 301), expit(logits - logits.T)), 28)


@pytest.mark.slow
def test_the_length_of_a_period_hardly_changes_where_a_nerf_leads(meta):
    paths = {days: expected(meta, [nerf()], period_days=days, periods=56 // days).shares for days in (1, 7, 28)}
    assert paths[1][-1] == pytest.approx(paths[7][-1], abs=0.01)
    assert paths[28][-1] == pytest.approx(paths[7][-1], abs=0.025)
    assert 0.7 < (0.3 - paths[28][1, 0]) / (0.3 - paths[7][4, 0]) <= 1  # most of the way in a month, and no further


@pytest.mark.slow
def test_stating_the_defaults_changes_nothing(meta):
    stated = expected(meta, [nerf()], behaviour=Behaviour().model_dump())
    assert np.array_equal(stated.shares, expected(meta, [nerf()]).shares)
