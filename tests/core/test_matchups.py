import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize
from scipy.special import expit, log_expit

from deckflux.core.matchups import complete_matrix, fit_strengths, safe_logit


def sampled(seed, size=5):
    rng = np.random.default_rng(seed)
    games = np.triu(rng.integers(0, 4, (size, size)) ** 3, 1).astype(float)
    wins = rng.binomial(games.astype(int), rng.random((size, size)))
    wins, games = wins + (games - wins).T, games + games.T
    return wins / np.where(games > 0, games, np.nan), games


@pytest.mark.slow
@given(st.integers(0, 999))
def test_strengths_maximise_the_posterior(seed):
    rates, games = sampled(seed)

    def cost(s):
        return -np.nansum(games * rates * log_expit(s[:, None] - s)) + s @ s / (2 * 0.3**2)

    assert fit_strengths(rates, games) == pytest.approx(minimize(cost, np.zeros(5)).x, abs=1e-4)


@given(st.integers(0, 999), st.sampled_from([0, 5, 20]))
def test_a_completed_matrix_is_antisymmetric_and_says_what_it_filled(seed, prior):
    rates, games = sampled(seed)
    complete, filled = complete_matrix(rates, games, prior)
    assert complete + complete.T == pytest.approx(np.ones((5, 5)))
    assert (filled == ((games == 0) & ~np.eye(5, dtype=bool))).all()


@pytest.mark.parametrize(("games", "prior", "expected"), [(10, 20, 18 / 30), (10, 0, 0.8), (np.nan, 20, 0.8)])
def test_counted_rates_shrink_and_stated_ones_do_not(games, prior, expected):
    rates = np.array([[np.nan, 0.8], [0.2, np.nan]])
    assert complete_matrix(rates, np.array([[0.0, games], [games, 0.0]]), prior)[0][0, 1] == pytest.approx(expected)


def test_an_unseen_pair_follows_planted_strengths():
    strengths = np.array([0.4, 0.0, -0.3])
    rates, games = expit(strengths[:, None] - strengths), np.full((3, 3), 1e6)
    rates[0, 2] = rates[2, 0] = np.nan
    games[0, 2] = games[2, 0] = 0
    assert complete_matrix(rates, games, 20)[0][0, 2] == pytest.approx(expit(0.7), abs=1e-4)


def test_the_logit_of_a_certain_result_is_finite():
    assert expit(safe_logit(np.array([0.0, 0.7, 1.0]))) == pytest.approx([1e-4, 0.7, 1 - 1e-4])
