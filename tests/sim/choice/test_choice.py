"""The choice step, against the formula written out term by term."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binom

from deckflux.core.kernels import log_frequency_response, log_win_rate_response, same_class
from deckflux.sim.choice import rule as choice
from deckflux.sim.choice.behaviour import Behaviour
from deckflux.sim.choice.terms import MetaReport, respond

SHARES = np.array([0.5, 0.3, 0.2])
WIN_RATES = np.array([[0.5, 0.6, 0.42], [0.4, 0.5, 0.55], [0.58, 0.45, 0.5]])
CLASSES = ["Mage", "Mage", "Rogue"]


def test_pick_chances_follow_the_formula():
    behaviour, appeal = Behaviour(imitation=0.4, char=3, frequency_strength=0.3, win_rate_strength=0.5), [1.0, 2.5, 0.4]

    def response(gap):
        return math.exp(2 * gap / (gap**2 + 0.02**2) ** (3 / 8))

    def weight(i, j):
        share_gap = SHARES[i] - (SHARES[j] if i != j else 1 / 3)
        win_rate = WIN_RATES[i, j] if i != j else sum(WIN_RATES[i] * SHARES)
        field = math.exp(0.2 * 100 * (sum(WIN_RATES[i] * SHARES) - 0.5))
        char = 3 if CLASSES[i] == CLASSES[j] else 1
        return (
            field
            * appeal[i]
            * (SHARES[i] + 0.002) ** 0.4
            * char
            * response(share_gap) ** 0.3
            * response(win_rate - 0.5) ** 0.5
        )

    weights = np.array([[weight(i, j) for j in range(3)] for i in range(3)])
    picks = choice.pick_chances(
        choice.log_pull(MetaReport(SHARES, WIN_RATES, same_class(CLASSES)), behaviour), np.log(appeal)
    )
    assert picks == pytest.approx(weights / weights.sum(axis=0))


def test_reconsidering_compounds_over_longer_periods():
    assert choice.reconsider_chances(0.35, 1.5, 7) == pytest.approx((0.35, 0.525))
    assert choice.reconsider_chances(0.35, 1.5, 14) == pytest.approx((1 - 0.65**2, 1 - 0.475**2))


@pytest.mark.parametrize(("games", "most_wins"), [(10, 4), (9, 4), (1, 0)])
def test_a_losing_record_has_more_losses_than_wins(games, most_wins):
    assert choice.losing_chances(np.array([0.45]), games, 0.0) == pytest.approx(binom.cdf(most_wins, games, 0.45))


@given(st.integers(0, 10_000), st.integers(1, 25), st.floats(0.3, 30), st.floats(0, 3), st.floats(0, 1))
def test_solved_appeal_holds_any_meta_at_rest(seed, size, char, strength, imitation):
    rng = np.random.default_rng(seed)
    shares, edges = rng.dirichlet(np.ones(size)), np.triu(rng.uniform(-0.3, 0.3, (size, size)), 1)
    together = same_class(list(rng.choice(list("abc"), size)))
    behaviours = [Behaviour(char=char, win_rate_strength=strength, imitation=imitation), Behaviour()]
    pulls = [
        choice.log_pull(MetaReport(shares, 0.5 + edges - edges.T, together), behaviour) for behaviour in behaviours
    ]
    leaving, sizes = list(rng.uniform(0.1, 0.9, (2, size))), np.array([0.3, 0.7])
    appeal, by_segment = choice.solve_appeal(shares, np.array(pulls), np.array(leaving), sizes)
    stepped = [choice.step_shares(by_segment[n], leaving[n], choice.pick_chances(pulls[n], appeal)) for n in (0, 1)]
    assert sizes @ stepped == pytest.approx(shares, abs=1e-5)


@settings(max_examples=15, derandomize=True, deadline=None)
@given(seed=st.integers(0, 1000), softness=st.sampled_from([0.0, 1e-6, 0.02, 1.0]))
def test_the_compiled_response_is_that_of_the_kernels(seed, softness):
    gaps = np.random.default_rng(seed).uniform(-1, 1, (2, 5, 3)).mT
    untouched = gaps.copy()
    for response in (log_frequency_response, log_win_rate_response):
        assert respond(response, gaps, "quartic", softness) == pytest.approx(response(gaps, 0.25, softness), rel=1e-12)
    assert (gaps == untouched).all()
