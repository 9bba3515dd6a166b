"""80% intervals, the level that every deckflux result uses."""

import numpy as np
from scipy.special import ndtri

from deckflux.core.arrays import Floats

LOW, HIGH = 0.1, 0.9
STANDARD_ERRORS = float(ndtri(HIGH))


def share_interval(shares: Floats, sample_size: float) -> tuple[Floats, Floats]:
    """Wilson's interval, which stays within 0 and 1."""
    pull = STANDARD_ERRORS**2 / sample_size
    centre = (shares + pull / 2) / (1 + pull)
    reach = np.sqrt(pull * shares * (1 - shares) + pull**2 / 4) / (1 + pull)
    return centre - reach, centre + reach
