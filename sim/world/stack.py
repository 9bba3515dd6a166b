"""Several worlds as arrays with one row each, so that the players of all of them choose in one pass."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import replace
from operator import attrgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from deckflux.core.arrays import Bools, Floats, times
from deckflux.sim.choice import rule
from deckflux.sim.choice.rule import Pulls
from deckflux.sim.choice.terms import MetaReport
from deckflux.sim.world.players import PublishedReport, total_log_appeal
from deckflux.sim.world.world import World

_SEGMENT_KEYS = attrgetter("skill", "skill_spread", "reconsider", "loss_factor")


def stackable_groups(worlds: Sequence[World]) -> list[list[int]]:
    """The positions of the worlds, in groups that have the same decks and form of rule, and so can be one `Stack`."""
    groups: defaultdict[Hashable, list[int]] = defaultdict(list)
    for number, world in enumerate(worlds):
        players, reports_true_rates = world.players, world.published.measured is None
        shapes = [segment.shapes for segment in players.segments]
        groups[_active(world).tobytes(), reports_true_rates, players.period_days, players.games, *shapes].append(number)
    return list(groups.values())


class Stack:
    """One of the `stackable_groups`, at the moment when its players choose. A single world is a stack of one.

    The choice rule is worked out among the active decks only: those that are legal, or still have players.
    """

    def __init__(self, worlds: Sequence[World]) -> None:
        first, bases = worlds[0], [world.players for world in worlds]
        self._players, self._size = first.players, len(first.names)
        self._active = np.flatnonzero(_active(first))
        self._decks = slice(None) if len(self._active) == self._size else self._active  # a slice copies nothing
        self._reports_true_rates = first.published.measured is None
        legal = np.array([world.roster.legal for world in worlds])
        keys = np.array([[(each.size, *_SEGMENT_KEYS(each.behaviour)) for each in base.segments] for base in bases])
        self.sizes, skills, self._skill_spreads, reconsider, loss_factor = keys.transpose(2, 0, 1)  # [world, segment]
        self._skill_edges = skills - (self.sizes * skills).sum(axis=1, keepdims=True)

        # [world, segment, deck, had a losing record]: the chance that a player reconsiders in this period
        boost, dislodged = np.array([[base.excitement] for base in bases]), np.zeros(legal.shape)
        chances = rule.reconsider_chances(reconsider, loss_factor, first.players.period_days, boost)
        self._usual_leaving = usual = np.where(legal[:, None, :, None], chances[:, :, None], 1.0)
        for number, base in enumerate(bases):
            for deck, fraction in base.dislodged.items():
                dislodged[number, deck] = fraction
        self.leaving_chances: Floats = usual + dislodged[:, None, :, None] * (1 - usual)
        self.win_rates: Floats = np.array([world.game.win_rates for world in worlds])  # [world, deck, opponent]
        self._shares = shares = np.array([world.published.shares for world in worlds])
        self.field_win_rates = times(np.array([world.published.true_win_rates for world in worlds]), shares)
        reports = MetaReport(
            shares[:, self._decks],
            self._among_active(np.array([world.published.win_rates for world in worlds])),
            self._among_active(np.array([world.roster.same_class for world in worlds])),
            overlap=self._among_active(np.array([world.overlap for world in worlds])),
        )
        log_appeal = total_log_appeal([world.appeal for world in worlds])
        self._log_appeal = np.where(legal[:, None], log_appeal, -np.inf)[..., self._decks]
        self._weights = np.array([[segment.weights for segment in base.segments] for base in bases])
        self._read(reports)
        self._report_is_stale = True  # this period's events may have changed the win rates since
        self._successors = [
            (number, banned, successor, fraction)
            for number, world in enumerate(worlds)
            for banned, (successor, fraction) in world.appeal.successors.items()
            if world.legal[successor]
        ]

    @property
    def expected_leaving(self) -> Floats:
        """`[world, segment, deck]`: `leaving_chances`, averaged over the records that players can have had."""
        skill = self._skill_spreads, self._skill_edges
        losing = rule.losing_chances(self.field_win_rates[:, None], self._players.games, *skill)
        return rule.mean_leaving(self.leaving_chances, losing)

    def resting_appeal(self) -> tuple[Floats, Floats]:
        """For the active decks, the log appeal that holds the shares at rest, and each segment's shares then."""
        shares, leaving = self._shares[:, self._decks], self.expected_leaving[..., self._decks]
        return rule.solve_appeal(shares, np.stack([each.at(shares) for each in self._pulls], 1), leaving, self.sizes)

    def pick_chances(self, leaving: Floats) -> Floats:
        """`[world, segment, to, from]`: where one who reconsiders goes. It is 0 from a deck that is not active.

        `leaving[world, segment, deck]` is the fraction of all players who reconsider.
        """
        shares, days = self._shares[:, self._decks], self._players.period_days
        current = self._among_active(self.win_rates) if self._reports_true_rates and self._report_is_stale else None
        picks = rule.stacked_picks(self._pulls, shares, self._log_appeal, leaving[..., self._decks], days, current)
        if len(self._active) < self._size:
            picks, chances = np.zeros((*picks.shape[:2], self._size, self._size)), picks
            picks[..., self._active[:, None], self._active] = chances
        for number, banned, successor, fraction in self._successors:
            picks[number, :, :, banned] *= 1 - fraction
            picks[number, :, successor, banned] += fraction
        return picks

    def expected_choices(self, shares: Floats) -> Floats:
        """Each segment's `shares[world, segment, deck]` once its players have chosen."""
        leaving = self.expected_leaving
        return rule.step_shares(shares, leaving, self.pick_chances(self.sizes[..., None] * shares * leaving))

    def publish(self, shares: Floats) -> None:
        """Report `shares[world, deck]`, and move on to the next period's choice, which must have no events.

        The worlds must be steady. They themselves are left as they were.
        """
        if self._report_is_stale:
            self._read(replace(self._pulls[0].reports, win_rates=self._among_active(self.win_rates)))
        self._shares, self._report_is_stale = shares, False
        self.leaving_chances, self.field_win_rates = self._usual_leaving, times(self.win_rates, shares)

    def _read(self, reports: MetaReport) -> None:
        segments = enumerate(self._players.segments)
        self._pulls = [Pulls(reports, each.behaviour, self._weights[:, number]) for number, each in segments]

    def _among_active(self, matrices: NDArray[Any]) -> NDArray[Any]:
        return matrices[:, self._decks][:, :, self._decks]


def with_shares(world: World, shares: Floats) -> World:
    """The same world, as if its last report had these shares and today's win rates."""
    return replace(world, published=PublishedReport(shares, world.game.win_rates))


def _active(world: World) -> Bools:
    return np.logical_or(world.roster.legal, world.published.shares)
