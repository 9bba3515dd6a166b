"""What draws players to a deck apart from the terms of the choice rule: cost, fun, habit, novelty."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from deckflux.core.arrays import Floats
from deckflux.sim.choice.behaviour import Behaviour

# What the win rates of Pocket's 64 new decks leave unexplained of the log shares at which they settled.
NEWCOMER_SPREAD = 0.84
NOVELTY_FADE = 0.7  # what is left after 7 days


@dataclass(eq=False)
class Appeal:
    """Each deck's log-appeal, in three parts, and where a banned deck's players are sent."""

    lasting: Floats  # [segment, deck]
    novelty: Floats  # [segment, deck]
    from_events: Floats  # [deck]
    behaviours: Sequence[Behaviour]  # [segment]
    observed_decks: int
    successors: dict[int, tuple[int, float]] = field(default_factory=dict)  # banned deck -> deck, fraction of players

    @classmethod
    def of(cls, solved: Floats, behaviours: Sequence[Behaviour]) -> Self:
        lasting = np.array([solved] * len(behaviours))
        return cls(lasting, np.zeros_like(lasting), np.zeros(len(solved)), behaviours, len(solved))

    def copy(self) -> Self:
        parts = self.lasting.copy(), self.novelty.copy(), self.from_events.copy()
        return type(self)(*parts, self.behaviours, self.observed_decks, {**self.successors})

    @property
    def drifts(self) -> bool:
        return any(behaviour.drift for behaviour in self.behaviours)

    @property
    def is_still(self) -> bool:
        """Whether time alone leaves it as it is."""
        return not (self.drifts or self._fades or np.count_nonzero(self.novelty))

    def age(self, weeks: float, legal: Sequence[int]) -> None:
        """Novelty wears off, and `fade` draws lasting appeal towards the legal decks' median."""
        self.novelty *= NOVELTY_FADE**weeks
        if self._fades:
            self.lasting += (1 - (1 - self._key("fade")) ** weeks) * (self._median(legal) - self.lasting)

    def wander(self, weeks: float, deviates: Floats) -> None:
        """Take `drift`'s random step, from a standard normal deviate for each deck."""
        self.lasting += self._key("drift") * np.sqrt(weeks) * deviates

    def add(self, incumbents: Sequence[int], settled: float | None, surprise: float) -> None:
        """Enter a deck with the incumbents' median appeal, which moves to `settled` times that as novelty fades.

        Where that is not stated it is log-normal about `newcomer_appeal`, with the standard normal deviate `surprise`.
        """
        usual = np.log(self._key("newcomer_appeal")) + NEWCOMER_SPREAD * surprise
        gap = np.full_like(usual, np.log(settled)) if settled else usual
        self.lasting = np.hstack([self.lasting, self._median(incumbents) + gap])
        self.novelty, self.from_events = np.hstack([self.novelty, -gap]), np.append(self.from_events, 0.0)

    def pass_on(self, banned: Sequence[int], successor: int, fraction: float) -> None:
        """Send this fraction of the banned decks' players, and of their appeal, to `successor`."""
        for deck in banned:
            self.successors[deck] = successor, fraction
            inherited = fraction * np.exp(self.lasting[:, deck])
            self.lasting[:, successor] = np.log(np.exp(self.lasting[:, successor]) + inherited)

    @property
    def _fades(self) -> bool:
        return any(behaviour.fade for behaviour in self.behaviours)

    def _key(self, key: str) -> Floats:
        """`[segment, 1]`."""
        return np.array([[getattr(behaviour, key)] for behaviour in self.behaviours])

    def _median(self, decks: Sequence[int]) -> Floats:
        """`[segment, 1]`, over no more decks than were observed: a long run piles up ones that no report would list."""
        leading = np.sort(self.lasting[:, list(decks)])[:, -self.observed_decks :]
        return np.asarray(np.median(leading, axis=1, keepdims=True))


def felt(appeals: Sequence[Appeal]) -> Floats:
    """`[world, segment, deck]`: the whole log-appeal. `anchor` does not scale what events did."""
    anchors = np.array([[behaviour.anchor for behaviour in each.behaviours] for each in appeals])[..., None]
    own = np.array([each.lasting for each in appeals]) + np.array([each.novelty for each in appeals])
    return np.asarray(anchors * own + np.array([each.from_events for each in appeals])[:, None])
