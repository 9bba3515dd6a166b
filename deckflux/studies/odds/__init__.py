"""Draw and damage odds, exact and simulated."""

from deckflux.studies.odds.report import Odds
from deckflux.studies.odds.study import odds

__all__ = ["Odds", "odds"]
