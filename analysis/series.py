"""A released import path. The code is in `deckflux.core.series`."""

from deckflux.core.series import MetaSeries, SeriesEvent, Snapshot

__all__ = ["MetaSeries", "SeriesEvent", "Snapshot"]
