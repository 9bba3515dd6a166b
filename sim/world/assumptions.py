"""One version of everything that a run does not know exactly."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from deckflux.core.arrays import Floats
from deckflux.sim.choice.resolve import Segment
from deckflux.sim.world.bans import BanRule


class Impact(NamedTuple):
    """How hard a patch hits one deck. The fields are the keys of `[patches]` and `[uncertainty]`."""

    card_size: float
    appeal_shock: float
    ownership: float
    buff_pull: float
    reaction: float  # signed, and 0 in the central run


@dataclass(frozen=True, eq=False)
class Assumptions:
    shares: Floats
    win_rates: Floats
    segments: tuple[Segment, ...]
    median_impact: Impact
    bans: BanRule
    draw: int = 0  # 0 for the central run; the others have their own chance in events
    # One patch can end one deck and leave the next as it was, so in a draw each starting deck has its own impact.
    # The last is that of the decks that arrive later.
    impacts: Sequence[Impact] = ()

    def impact_on(self, deck: int) -> Impact:
        return self.impacts[min(deck, len(self.impacts) - 1)] if self.impacts else self.median_impact
