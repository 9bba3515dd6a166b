import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit, softmax

from deckflux.analysis.fisher import SharePath

VALUES = np.linspace(-3, 3, 61)
MIDDLES = (VALUES[1:] + VALUES[:-1]) / 2


def two_decks(share, error=0.0):
    shares = np.column_stack([share, 1 - share])
    return SharePath(VALUES, shares, np.zeros_like(shares) + error)


@given(st.floats(1.5, 3), st.floats(-1, 1))
@settings(max_examples=20)
def test_a_logistic_share_has_its_closed_form_and_tips_at_its_centre(slope, centre):
    path, share = two_decks(expit(slope * (VALUES - centre))), expit(slope * (MIDDLES - centre))
    np.testing.assert_allclose(path.information, slope**2 * share * (1 - share), rtol=0.01)
    assert MIDDLES[path.peaks()].tolist() == pytest.approx([centre], abs=0.051)


def test_under_a_softmax_the_information_is_the_variance_of_the_slopes():
    slopes = np.array([0.0, 1.0, -0.5, 2.0])
    shares, between = (softmax(np.outer(values, slopes), axis=1) for values in (VALUES, MIDDLES))
    variance = between @ slopes**2 - (between @ slopes) ** 2
    np.testing.assert_allclose(SharePath(VALUES, shares, 0 * shares).information, variance, rtol=0.01)


@pytest.mark.parametrize(
    "share",
    [
        np.full(61, 0.3),
        expit(VALUES - 4),
        0.5 + 0.1 * VALUES,
        expit(0.3 * VALUES),
        0.4 + 0.002 * (VALUES > 0),
    ],
    ids=["flat", "ever faster", "straight", "a gentle bend", "a tiny jump"],
)
def test_a_curve_without_a_clear_peak_has_no_tipping_point(share):
    assert two_decks(share).peaks() == []


def test_two_takeovers_are_two_tipping_points():
    share = (expit(8 * (VALUES + 1.55)) + expit(8 * (VALUES - 1.55))) / 2
    assert MIDDLES[two_decks(share).peaks()].tolist() == pytest.approx([-1.55, 1.55], abs=0.11)


def test_noise_is_no_tipping_point_and_does_not_hide_a_jump():
    noise = np.random.default_rng(0).normal(0, 0.015, 61)
    assert two_decks(0.5 + noise).peaks()
    assert two_decks(0.5 + noise, 0.015).peaks() == []
    assert two_decks(0.3 + 0.4 * (VALUES > 0.05) + noise, 0.015).peaks() == [30]
