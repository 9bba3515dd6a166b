"""`compare`: how far one series is from another."""

from deckflux.studies.compare.report import Comparison
from deckflux.studies.compare.study import compare

__all__ = ["Comparison", "compare"]
