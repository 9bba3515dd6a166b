"""`data`: public data sets, downloaded from their pinned origins and imported."""

from deckflux.studies.datasets.study import get_data, list_data

__all__ = ["get_data", "list_data"]
