"""The paper's frequency and win-rate kernels (Eq. 19-23), written once for AIS and for the choice step.

Every matrix here is indexed `[i, j]`: the weight of a move to deck i from deck j. All are natural logarithms.
"""

from collections.abc import Sequence
from typing import Literal, get_args

import numpy as np

from deckflux.core.arrays import Bools, Floats, set_diagonals, times

Response = Literal["linear", "quadratic", "sqrt", "quartic"]
RESPONSES: tuple[Response, ...] = get_args(Response)
EXPONENTS: dict[Response, float] = {"linear": 1.0, "quadratic": 2.0, "sqrt": 0.5, "quartic": 0.25}

# A response is one of the paper's four, "none", or a free exponent p for 2 sgn(d) |d|^p.
Shape = Response | Literal["none"] | float

# The quartic root turns rounding error of 1e-16 into 1e-4, so smaller gaps than this count as 0.
_NO_GAP = 1e-12


def _log_response(gap: Floats, shape: Shape, softness: float, quadratic_scale: float) -> Floats:
    if shape == "none":
        return np.zeros_like(gap)
    exponent = EXPONENTS[shape] if isinstance(shape, str) else shape
    if softness > 0 and exponent < 1:
        return np.asarray(2 * gap / (gap * gap + softness**2) ** ((1 - exponent) / 2))
    gap = np.where(np.abs(gap) <= _NO_GAP, 0.0, gap)
    if shape == "quadratic":
        return np.asarray(quadratic_scale * gap * np.abs(gap))
    return np.asarray(2 * np.sign(gap) * np.abs(gap) ** exponent)


def log_frequency_response(gap: Floats, shape: Shape, softness: float = 0.0) -> Floats:
    """Eq. 19 without Char: `2 sgn(d) |d|^p`, or `sgn(d) (d / 0.2)²` for the quadratic.

    `softness` s rounds off the roots' infinite slope at 0: `2 d / (d² + s²)^((1 - p) / 2)`.

    >>> log_frequency_response(np.array([-0.0625, 0.0, 0.0625]), "quartic").tolist()
    [-1.0, 0.0, 1.0]
    """
    return _log_response(gap, shape, softness, quadratic_scale=1 / 0.2**2)


def log_win_rate_response(gap: Floats, shape: Shape, softness: float = 0.0) -> Floats:
    """Eq. 21, for d = win rate - 0.5: `2 sgn(d) |d|^p`, or `2 sgn(d) (d / 0.5)²` for the quadratic.

    >>> log_win_rate_response(np.array([0.25]), "quadratic").tolist()
    [0.5]
    """
    return _log_response(gap, shape, softness, quadratic_scale=2 / 0.5**2)


def frequency_gaps(shares: Floats) -> Floats:
    """`share_i - share_j`; on the diagonal, `share_i` less the mean of the positive shares (Eq. 19, 20)."""
    gaps, played = shares[..., :, None] - shares[..., None, :], (shares != 0).sum(axis=-1, keepdims=True)
    set_diagonals(gaps, shares - shares.sum(axis=-1, keepdims=True) / np.maximum(played, 1))
    return gaps


def win_rate_gaps(shares: Floats, win_rates: Floats) -> Floats:
    """i's win rate over j less 0.5; on the diagonal, its win rate over the field, mirror included (Eq. 21, 22)."""
    gaps = win_rates - 0.5
    set_diagonals(gaps, field_gaps(shares, win_rates))
    return gaps


def field_gaps(shares: Floats, win_rates: Floats) -> Floats:
    """`[..., deck]`: that diagonal."""
    return np.asarray(times(win_rates, shares) - 0.5 * shares.sum(axis=-1, keepdims=True))


def same_class(classes: Sequence[str]) -> Bools:
    """Which pairs of decks Char applies to. A deck whose class is "" is a class of its own."""
    codes: dict[str | int, int] = {}
    labels = np.array([codes.setdefault(name or index, len(codes)) for index, name in enumerate(classes)])
    return np.asarray(labels[:, None] == labels[None, :])


def log_kernel(
    shares: Floats,
    win_rates: Floats,
    classes: Sequence[str],
    frequency_response: Shape = "quartic",
    win_rate_response: Shape = "quartic",
    char: float = 2.0,
) -> Floats:
    """`log K(i|j) = log f_FR + log f_WR` (Eq. 23). Char is a factor of f_FR, so it leaves with that response."""
    kernel = log_win_rate_response(win_rate_gaps(shares, win_rates), win_rate_response)
    if frequency_response == "none":
        return kernel
    frequency = log_frequency_response(frequency_gaps(shares), frequency_response)
    return np.asarray(kernel + frequency + np.log(char) * same_class(classes))
