"""A released import path. The code is in `deckflux.core.matchups`."""

from deckflux.core.matchups import DEFAULT_PRIOR_GAMES, complete_matrix, fit_strengths, safe_logit

__all__ = ["DEFAULT_PRIOR_GAMES", "complete_matrix", "fit_strengths", "safe_logit"]
