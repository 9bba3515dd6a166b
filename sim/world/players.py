"""The players as a whole: what they are told, what draws them to a deck, and how readily they leave one."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from deckflux.core.arrays import Floats, bordered
from deckflux.sim.choice.behaviour import Behaviour, Segment
from deckflux.sim.world.turnover import turnover_parameters

# The standard deviation of the log shares at which Pocket's 64 new decks settled, given their win rates.
NEWCOMER_SPREAD = 0.84
NOVELTY_FADE = 0.7  # the part that is left after 7 days
# What an expansion adds to the weekly chance of reconsidering, and the part of that which is left after 7 days.
EXCITEMENT, EXCITEMENT_FADE = 0.45, 0.5


class PublishedReport(NamedTuple):
    """The report that ends each period."""

    shares: Floats  # [deck]
    true_win_rates: Floats  # [deck, opponent]: the means over all hands, which players' records followed
    measured: Floats | None = None  # the same as measured in the period's games, if players are told those
    news: Floats | None = None  # what announced card changes have added since

    @property
    def win_rates(self) -> Floats:
        """`[deck, opponent]`, as players are told them."""
        told = self.true_win_rates if self.measured is None else self.measured
        return told if self.news is None else np.minimum(np.maximum(told + self.news, 0), 1)

    @property
    def field_win_rates(self) -> Floats:
        """`[deck]`: the true win rate against these shares, mirror included."""
        return self.true_win_rates @ self.shares

    def with_new_deck(self, win_rates: Floats | float) -> "PublishedReport":
        """With one more deck, which has no share and these `win_rates[opponent]`."""
        told, true = (bordered(rates, len(rates) + 1, 0.5) for rates in (self.win_rates, self.true_win_rates))
        for rates in (told, true):
            rates[-1, :-1], rates[:-1, -1] = win_rates, 1 - win_rates
        return PublishedReport(np.append(self.shares, 0.0), true, None if self.measured is None else told)


@dataclass(eq=False)
class Appeal:
    """What draws players to a deck apart from the terms of the choice rule: its price, fun, habit and novelty.

    It is the intercept of the rule, in logs, and is kept as the sum of three parts.
    """

    lasting: Floats  # [segment, deck]
    novelty: Floats  # [segment, deck]
    from_events: Floats  # [deck]
    behaviours: Sequence[Behaviour]  # [segment]
    starting_decks: int
    successors: dict[int, tuple[int, float]] = field(default_factory=dict)  # banned deck -> deck, fraction of players

    def copy(self) -> Self:
        parts = self.lasting.copy(), self.novelty.copy(), self.from_events.copy()
        return type(self)(*parts, self.behaviours, self.starting_decks, {**self.successors})

    @property
    def has_turnover(self) -> bool:
        return any(behaviour.has_turnover for behaviour in self.behaviours)

    def add(self, incumbents: Sequence[int], settled: float | None, deviate: float) -> None:
        """Enter a deck with the incumbents' median appeal, which moves to `settled` times that as novelty fades.

        Where that is not stated it is log-normal about `newcomer_appeal`, at this standard normal `deviate`.
        """
        usual = np.log([[each.newcomer_appeal] for each in self.behaviours]) + NEWCOMER_SPREAD * deviate
        gap = np.full_like(usual, np.log(settled)) if settled else usual
        # Over no more decks than the start had: a long run piles up ones that no report would list.
        leading = np.sort(self.lasting[:, list(incumbents)])[:, -self.starting_decks :]
        self.lasting = np.hstack([self.lasting, np.median(leading, axis=1, keepdims=True) + gap])
        self.novelty, self.from_events = np.hstack([self.novelty, -gap]), np.append(self.from_events, 0.0)

    def pass_on(self, banned: Sequence[int], successor: int, fraction: float) -> None:
        """Send this fraction of the banned decks' players, and of their appeal, to `successor`."""
        for deck in banned:
            self.successors[deck] = successor, fraction
            inherited = fraction * np.exp(self.lasting[:, deck])
            self.lasting[:, successor] = np.log(np.exp(self.lasting[:, successor]) + inherited)


def total_log_appeal(appeals: Sequence[Appeal]) -> Floats:
    """`[world, segment, deck]`: the three parts together. `anchor` does not scale what events did."""
    anchors = np.array([[behaviour.anchor for behaviour in each.behaviours] for each in appeals])[..., None]
    intrinsic = np.array([each.lasting for each in appeals]) + np.array([each.novelty for each in appeals])
    return np.asarray(anchors * intrinsic + np.array([each.from_events for each in appeals])[:, None])


@dataclass(eq=False)
class PlayerBase:
    """The segments of players, and what makes more of them reconsider than usual."""

    segments: tuple[Segment, ...]
    period_days: float
    games: int  # that each player plays in a period
    excitement: float = 0.0  # added to the weekly chance of reconsidering
    dislodged: dict[int, float] = field(default_factory=dict)  # deck -> the fraction that this period's patch moves
    stir: float = 0.0  # the extra variance of turnover that the latest event has left, in usual steps
    sway: Floats | None = None  # [segment, deck]: what turnover adds to this period's log shares, once all have chosen

    def copy(self) -> Self:
        return type(self)(self.segments, self.period_days, self.games, self.excitement, self.dislodged, self.stir)

    @property
    def sizes(self) -> Floats:
        """`[segment]`: fractions of all players."""
        return np.array([segment.size for segment in self.segments])

    @cached_property
    def turnover(self) -> Floats:
        """`[segment, parameter]`, as the state-space model has them."""
        return turnover_parameters([segment.behaviour for segment in self.segments])

    @property
    def skill_variance(self) -> float:
        """Among all players, in logits²."""
        groups = [(each.size, each.behaviour.skill, each.behaviour.skill_spread) for each in self.segments]
        mean = sum(size * skill for size, skill, _ in groups)
        return sum(size * ((skill - mean) ** 2 + spread**2) for size, skill, spread in groups)
