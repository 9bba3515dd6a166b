"""What draws players to a deck apart from the terms of the choice rule: cost, fun, habit, novelty."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from deckflux.core.arrays import Floats

# Assumed, after the decks that were new on HSReplay in December 2017. The fade is per 7 days.
_SETTLED_APPEAL, _SETTLED_APPEAL_SPREAD, _NOVELTY_FADE = 0.15, 2.0, 0.7


@dataclass(eq=False)
class Appeal:
    """Three parts of each deck's log-appeal, and where a banned deck's players are sent."""

    lasting: Floats
    novelty: Floats
    from_events: Floats
    observed_decks: int
    successors: dict[int, tuple[int, float]] = field(default_factory=dict)  # banned deck -> deck, fraction of players

    @classmethod
    def of(cls, lasting: Floats) -> Self:
        return cls(lasting, np.zeros(len(lasting)), np.zeros(len(lasting)), len(lasting))

    def copy(self) -> Self:
        parts = self.lasting.copy(), self.novelty.copy(), self.from_events.copy()
        return replace(self, lasting=parts[0], novelty=parts[1], from_events=parts[2], successors={**self.successors})

    def felt(self, anchor: float) -> Floats:
        """`[deck]`: the log-appeal for players with this `anchor`, which does not scale what events did."""
        return np.asarray(anchor * (self.lasting + self.novelty) + self.from_events)

    def fade(self, weeks: float) -> None:
        self.novelty *= _NOVELTY_FADE**weeks

    def add(self, incumbents: Sequence[int], settled: float | None, surprise: float) -> None:
        """Enter a deck with the incumbents' median appeal, fading to `settled` times that.

        Where that is not stated it is log-normal, and `surprise` is its standard normal deviate.
        """
        # Over no more decks than were observed: a long run piles up forgotten ones that no report would list.
        median = np.median(np.sort(self.lasting[list(incumbents)])[-self.observed_decks :])
        drop = np.log(settled) if settled else np.log(_SETTLED_APPEAL) + _SETTLED_APPEAL_SPREAD * surprise
        self.lasting, self.novelty = np.append(self.lasting, median + drop), np.append(self.novelty, -drop)
        self.from_events = np.append(self.from_events, 0.0)

    def pass_on(self, banned: Sequence[int], successor: int, fraction: float) -> None:
        """Send this fraction of the banned decks' players, and of their appeal, to `successor`."""
        for deck in banned:
            self.successors[deck] = successor, fraction
            self.lasting[successor] = np.log(np.exp(self.lasting[successor]) + fraction * np.exp(self.lasting[deck]))
