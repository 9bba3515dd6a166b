import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from deckflux.core import kernels

SHARES = np.array([0.5, 0.3, 0.2])
WIN_RATES = np.array([[0.5, 0.6, 0.3], [0.4, 0.5, 0.55], [0.7, 0.45, 0.5]])
CLASSES = ("Mage", "Mage", "Rogue")


@pytest.mark.parametrize(
    ("response", "frequency", "win_rate"),
    [
        ("linear", 0.125, 0.125),
        ("quadratic", (0.0625 / 0.2) ** 2, 2 * (0.0625 / 0.5) ** 2),
        ("sqrt", 0.5, 0.5),
        ("quartic", 1.0, 1.0),
        (0.75, 0.25, 0.25),
        ("none", 0.0, 0.0),
    ],
)
def test_responses_at_a_gap_of_one_sixteenth(response, frequency, win_rate):
    gaps = np.array([0.0625, 0.0, -0.0625])
    assert kernels.log_frequency_response(gaps, response) == pytest.approx([frequency, 0, -frequency])
    assert kernels.log_win_rate_response(gaps, response) == pytest.approx([win_rate, 0, -win_rate])


@given(st.sampled_from(kernels.RESPONSES), st.floats(0, 0.1), st.floats(-1, 1), st.floats(1e-3, 1))
def test_every_response_rises(response, softness, gap, step):
    low, high = kernels.log_win_rate_response(np.array([gap, gap + step]), response, softness)
    assert low < high


def test_softness_gives_a_finite_slope_at_zero_and_fades_with_the_gap():
    near, far = kernels.log_win_rate_response(np.array([1e-8, 0.4]), "quartic", softness=0.02)
    assert near / 1e-8 == pytest.approx(2 / 0.02**0.75)
    assert far == pytest.approx(2 * 0.4**0.25, rel=2e-3)


def test_rounding_error_is_no_gap():
    assert kernels.log_frequency_response(np.array([0.1 + 0.2 - 0.3]), "quartic")[0] == 0


def test_the_diagonals_compare_a_deck_with_the_field():
    assert np.diag(kernels.frequency_gaps(np.array([0.75, 0.25, 0.0]))) == pytest.approx([0.25, -0.25, -0.5])
    assert kernels.win_rate_gaps(SHARES, WIN_RATES)[0, 0] == pytest.approx(0.5 * 0.5 + 0.3 * 0.6 + 0.2 * 0.3 - 0.5)
    assert WIN_RATES[0, 0] == 0.5


def test_the_kernel_multiplies_both_responses_and_char():
    kernel = np.exp(kernels.log_kernel(SHARES, WIN_RATES, CLASSES, "linear", "linear", char=3))
    assert kernel[0, 1] == pytest.approx(3 * math.exp(2 * 0.2) * math.exp(2 * 0.1))
    assert kernel[2, 0] == pytest.approx(math.exp(2 * -0.3) * math.exp(2 * 0.2))


def test_char_leaves_with_the_frequency_response():
    assert kernels.log_kernel(SHARES, WIN_RATES, CLASSES, "none", "linear", char=3)[0, 1] == pytest.approx(0.2)


def test_decks_without_a_class_share_none():
    assert np.argwhere(np.triu(kernels.same_class(["", "", "Mage", "Mage"]))).tolist() == [
        [0, 0],
        [1, 1],
        [2, 2],
        [2, 3],
        [3, 3],
    ]
