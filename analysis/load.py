"""A released import path. The code is in `deckflux.io.load`."""

from deckflux.io.load import load

__all__ = ["load"]
