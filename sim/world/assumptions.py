"""One version of everything that a run does not know exactly."""

from collections.abc import Sequence
from dataclasses import dataclass

from deckflux.core.arrays import Floats
from deckflux.sim.choice.resolve import Segment


@dataclass(frozen=True, eq=False)
class Assumptions:
    shares: Floats
    win_rates: Floats
    segments: tuple[Segment, ...]
    card_size: float = 1.0
    appeal_shock: float = 0.0
    draw: int = 0  # 0 for the central run; the others have their own chance in events
    # One patch can end one deck and leave the next as it was, so in a draw each starting deck has its own values.
    card_sizes: Sequence[float] = ()
    appeal_shocks: Sequence[float] = ()

    def card_size_of(self, deck: int) -> float:
        return self.card_sizes[deck] if deck < len(self.card_sizes) else self.card_size

    def appeal_shock_of(self, deck: int) -> float:
        return self.appeal_shocks[deck] if deck < len(self.appeal_shocks) else self.appeal_shock
