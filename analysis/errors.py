"""A released import path. The code is in `deckflux.core.errors`."""

from deckflux.core.errors import InputError

__all__ = ["InputError"]
