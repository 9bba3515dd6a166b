"""A period's patch: what its events ask for one by one, and what can be settled only when all have."""

from dataclasses import dataclass, field

import numpy as np

from deckflux.core.arrays import Floats
from deckflux.sim.match.game import Game
from deckflux.sim.world.assumptions import Assumptions


@dataclass(eq=False)
class Patch:
    """It lasts from the beginning of a period until players choose."""

    incumbents: list[int]  # the decks that were legal as the period began
    win_rate_changes: dict[int, float] = field(default_factory=dict)  # by deck, against the field
    changed: set[int] = field(default_factory=set)  # decks whose cards or win rates it changes
    streams_used: int = 0

    def meet_win_rate_changes(self, game: Game, shares: Floats) -> float:
        """Meet the stated changes together, since one deck's loss is the others' gain. Return the largest miss."""
        if not self.win_rate_changes:
            return 0.0
        decks, changes = np.array(list(self.win_rate_changes)), np.array(list(self.win_rate_changes.values()))
        return float(np.abs(game.shift_field_win_rates(decks, changes, shares)).max())

    def appeal_shocks(self, before: Floats, after: Floats, shares: Floats, assumed: Assumptions) -> dict[int, float]:
        """By deck, the log-appeal that the news costs, from the win rates `before` and `after` the period's events."""
        old = len(before)
        decks = sorted(deck for deck in self.changed if deck < old)
        if not decks:
            return {}
        points = _own_points(decks, after[:old, :old] - before, shares[:old])
        losses = np.minimum(points, 0)  # no real buff has been scored
        return {deck: assumed.appeal_shock_of(deck) * loss for deck, loss in zip(decks, losses.tolist(), strict=True)}


def _own_points(decks: list[int], changes: Floats, shares: Floats) -> Floats:
    """Points of win rate that each of `decks` would have gained had it alone been patched.

    Against the field, a lightly nerfed deck gains from the others' nerfs, which makes it no more appealing.
    """
    gains, spared = changes @ shares, np.delete(shares, decks)
    windfall = np.delete(gains, decks) @ spared / spared.sum() if spared.any() else 0.0
    return np.asarray(100 * (gains[decks] - windfall) * (1 - shares[decks]))
