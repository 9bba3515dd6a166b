"""What `arena` and `card_powers` find: each card's effect, and the draft weights."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from deckflux.core.intervals import STANDARD_ERRORS
from deckflux.io.decklists.powers import LOGITS_PER_DRAWN_POWER, LOGITS_PER_PLAYED_POWER
from deckflux.studies.arena.logs import GameLogs
from deckflux.studies.arena.scoring import CardModel


@dataclass(frozen=True, eq=False, repr=False)
class CardFindings:
    """The games, and the card model fitted on them."""

    logs: GameLogs
    model: CardModel

    @cached_property
    def cards(self) -> pd.DataFrame:
        """Strongest first. `win_rate_effect` is for one copy against an average card; `low` and `high` bound 80%."""
        effects, margin = self.model.win_rate_effects, STANDARD_ERRORS * self.model.win_rate_errors
        per_power = LOGITS_PER_DRAWN_POWER if self.logs.evidence == "drawn" else LOGITS_PER_PLAYED_POWER
        columns = {
            "card": self.logs.cards,
            "copies": self.logs.copies_by_class().sum(axis=0).astype(np.int64),
            "win_rate_effect": effects,
            "low": effects - margin,
            "high": effects + margin,
            "power_change": self.model.fit.cards / per_power,
        }
        return pd.DataFrame(columns).sort_values("win_rate_effect", ascending=False, kind="stable", ignore_index=True)

    @property
    def scores(self) -> pd.DataFrame:
        """Each model's log loss on held-out players, and its gain on the one above with an 80% interval."""
        return self.model.scores


@dataclass(frozen=True, eq=False, repr=False)
class ArenaFindings(CardFindings):
    """Draft weights, and what they do to each class."""

    classes: pd.DataFrame
    weights: pd.DataFrame
    constraints: pd.DataFrame
    max_change: float
    simulated_games: int
    seed: int

    @property
    def relative_only(self) -> bool:
        """Without pick data the present weights are unknown, and only multipliers of them are given."""
        return "new_weight" not in self.weights
