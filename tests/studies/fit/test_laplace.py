import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deckflux.studies.fit.laplace import posterior


def regression(design, observed):
    """The log likelihood `[observation, point]` of a linear model with unit variance."""
    return lambda points, _: -((observed[:, None] - design @ points.T) ** 2) / 2


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.integers(0, 1000), st.integers(1, 5))
def test_a_linear_model_gives_the_conjugate_posterior(seed, size):
    rng = np.random.default_rng(seed)
    design = rng.normal(size=(30, size))
    observed = design @ rng.normal(size=size) + 0.05 * rng.normal(size=30)
    (mean, found), covariance = (
        posterior(regression(design, observed), size),
        np.linalg.inv(design.T @ design + np.eye(size)),
    )
    assert mean == pytest.approx(covariance @ design.T @ observed, abs=1e-6)
    assert found == pytest.approx(covariance, abs=1e-6)


def test_data_that_is_noisier_than_the_model_says_counts_for_less():
    observed = np.random.default_rng(1).normal(2, 10, 400)
    (mean, found), precision = posterior(regression(np.ones((400, 1)), observed), 1), 400 / observed.var()
    assert found.item() == pytest.approx(1 / (precision + 1), rel=0.01)
    assert mean.item() == pytest.approx(observed.mean() * precision / (precision + 1), rel=0.01)


def test_a_skewed_likelihood_far_from_the_prior_agrees_with_a_grid():
    def log_likelihood(points, _=None):  # 40 Poisson counts of 20
        return np.tile(20 * points[:, 0] - np.exp(points[:, 0]), (40, 1))

    grid = np.linspace(2, 4, 2001)
    heights = log_likelihood(grid[:, None]).sum(axis=0) - grid**2 / 2
    mean, found = posterior(log_likelihood, 1)
    assert mean.item() == pytest.approx(grid[heights.argmax()], abs=0.01)
    assert found.item() == pytest.approx(1 / 800, rel=0.1)
