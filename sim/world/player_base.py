"""The players as a whole: their segments, and the chances with which they leave decks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Self

import numpy as np

from deckflux.core.arrays import Bools, Floats
from deckflux.sim.choice import rule
from deckflux.sim.choice.resolve import Segment
from deckflux.sim.choice.terms import MetaReport
from deckflux.sim.world.published import Published
from deckflux.sim.world.roster import Roster

# What an expansion adds to the weekly chance of reconsidering, and what is left of that 7 days on.
_EXCITEMENT, _EXCITEMENT_FADE = 0.45, 0.5
_HABIT_KEYS = attrgetter("skill", "skill_spread", "reconsider", "loss_factor")


@dataclass(eq=False)
class PlayerBase:
    segments: tuple[Segment, ...]
    period_days: float
    games: int  # that each player plays in a period
    excitement: float = 0.0
    unsettled: dict[int, float] = field(default_factory=dict)  # deck -> fraction of its players that a patch dislodges

    def copy(self) -> Self:
        return type(self)(self.segments, self.period_days, self.games, self.excitement, self.unsettled)

    @property
    def sizes(self) -> Floats:
        """`[segment]`: fractions of all players."""
        return np.array([segment.size for segment in self.segments])

    @property
    def skill_variance(self) -> float:
        """Among all players, in logits²."""
        groups = [(each.size, each.behaviour.skill, each.behaviour.skill_spread) for each in self.segments]
        mean = sum(size * skill for size, skill, _ in groups)
        return sum(size * ((skill - mean) ** 2 + spread**2) for size, skill, spread in groups)

    def excite(self) -> None:
        self.excitement = _EXCITEMENT

    def calm_down(self) -> None:
        """One period passes."""
        self.excitement *= _EXCITEMENT_FADE ** (self.period_days / 7)
        self.unsettled = {}


class Habits:
    """How readily players leave their decks, in worlds that have the same segments, periods and games."""

    def __init__(self, bases: Sequence[PlayerBase], legal: Bools) -> None:
        keys = np.array(
            [[(segment.size, *_HABIT_KEYS(segment.behaviour)) for segment in base.segments] for base in bases]
        )
        self.sizes, skills, self._spreads, reconsider, loss_factor = keys.transpose(2, 0, 1)  # [world, segment]
        self._edges, self._games = skills - (self.sizes * skills).sum(axis=1, keepdims=True), bases[0].games
        boost = np.array([[base.excitement] for base in bases])
        chances = rule.period_chances(reconsider, loss_factor, bases[0].period_days, boost)
        # [world, segment, deck, had a losing record]: the chance of reconsidering, where no patch has just come
        self.usual_chances: Floats = np.where(legal[:, None, :, None], chances[:, :, None], 1.0)

    def leaving_chances(self, unsettled: Sequence[Mapping[int, float]]) -> Floats:
        """`usual_chances`, with the players that each world's patch dislodges."""
        dislodged = np.zeros(self.usual_chances.shape[::2])
        for world, by_deck in enumerate(unsettled):
            for deck, fraction in by_deck.items():
                dislodged[world, deck] = fraction
        return np.asarray(self.usual_chances + dislodged[:, None, :, None] * (1 - self.usual_chances))

    def over_records(self, by_record: Floats, field_win_rates: Floats) -> Floats:
        """`[world, segment, deck]`: such chances, averaged over the records that players can have had."""
        losing = rule.losing_chances(field_win_rates[:, None], self._games, self._spreads, self._edges)
        return rule.mean_leaving(by_record, losing)


def resting_appeal(
    bases: Sequence[PlayerBase], reports: Sequence[Published], roster: Roster, overlap: Floats
) -> tuple[Floats, Floats]:
    """For worlds with one roster, the log-appeal that holds each one's published shares at rest.

    It is `[world, deck]`, and 0 for a deck that is not legal. With it comes `[world, segment, legal deck]`, each
    segment's own shares at that rest.
    """
    legal, count = roster.legal, len(bases)
    shares, win_rates = np.array([each.shares for each in reports]), np.array([each.win_rates for each in reports])
    matrices = (each.compress(legal, -2).compress(legal, -1) for each in (win_rates, roster.same_class, overlap))
    win_rates, same_class, overlap = np.broadcast_arrays(*matrices)
    seen = MetaReport(shares[:, legal], win_rates, same_class, overlap=overlap)
    weights = np.array([[segment.weights for segment in base.segments] for base in bases])
    pulls = [
        rule.Pulls(seen, each.behaviour, weights[:, number]).at(seen.shares)
        for number, each in enumerate(bases[0].segments)
    ]
    habits = Habits(bases, np.tile(legal, (count, 1)))
    by_record = habits.leaving_chances([base.unsettled for base in bases])
    leaving = habits.over_records(by_record, np.array([each.field_win_rates for each in reports]))[..., legal]
    log_appeal = np.zeros(shares.shape)
    log_appeal[:, legal], by_segment = rule.solve_appeal(seen.shares, np.stack(pulls, axis=1), leaving, habits.sizes)
    return log_appeal, by_segment
