"""A released import path. The code is in `deckflux.core.kernels`."""

from deckflux.core.kernels import (
    EXPONENTS,
    RESPONSES,
    Response,
    Shape,
    frequency_gaps,
    log_frequency_response,
    log_kernel,
    log_win_rate_response,
    same_class,
    win_rate_gaps,
)

__all__ = [
    "EXPONENTS",
    "RESPONSES",
    "Response",
    "Shape",
    "frequency_gaps",
    "log_frequency_response",
    "log_kernel",
    "log_win_rate_response",
    "same_class",
    "win_rate_gaps",
]
