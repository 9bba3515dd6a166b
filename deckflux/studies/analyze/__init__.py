"""`analyze`: the tier list and the paper's measures of one series."""

from deckflux.studies.analyze.study import Analysis, analyze

__all__ = ["Analysis", "analyze"]
