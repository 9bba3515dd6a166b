"""A released import path. The code is in `deckflux.core.intervals`."""

from deckflux.core.intervals import STANDARD_ERRORS, share_interval

__all__ = ["STANDARD_ERRORS", "share_interval"]
