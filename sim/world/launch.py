"""A game that has no players yet: how its meta comes to rest, and how long that takes."""

from dataclasses import dataclass, replace

import numpy as np

from deckflux.core.arrays import Floats
from deckflux.sim.choice.rule import step_shares
from deckflux.sim.world.stack import Stack
from deckflux.sim.world.world import World

# A meta has settled once no share is further than this from where it ends.
SETTLED = 0.001
# A meta is followed for this many days, and until each player has reconsidered this often; within these periods.
_DAYS_FOLLOWED, _CHOICES_FOLLOWED, _PERIODS_FOLLOWED = 728, 20, (104, 1000)
_STILL = 1e-6  # a step this small ends the search early
# A smaller move is not worth telling of.
_LEAST_SWING = 0.01


@dataclass(frozen=True, eq=False)
class Course:
    """The way of a meta that is left alone, followed until it is at rest or clearly never will be."""

    shares: Floats  # [period, deck]

    def moves_after(self, period: int) -> bool:
        """Whether some share is then still a point or more from where it ends."""
        return bool(np.abs(self.shares[period:] - self.shares[-1]).max(initial=0) >= _LEAST_SWING)

    @property
    def late(self) -> Floats:
        """`[period, deck]`: the second half of the way."""
        return self.shares[len(self.shares) // 2 :]

    @property
    def widest_swing(self) -> tuple[int, float, float]:
        """The deck that moves most in `late`, and its least and its largest share there."""
        late = self.late
        deck = int(np.ptp(late, axis=0).argmax())
        return deck, float(late[:, deck].min()), float(late[:, deck].max())

    @property
    def settles_in(self) -> int:
        """The first period from which it stays where it ends."""
        away = np.abs(self.shares - self.shares[-1]).max(axis=1) > SETTLED
        return int(np.flatnonzero(away).max(initial=-1)) + 1

    @property
    def cycles(self) -> bool:
        """Whether it keeps going back and forth to the end."""
        last = self.shares[-max(len(self.shares) // 4, 2) :]
        travelled, net = np.abs(np.diff(last, axis=0)).sum(), np.abs(last[-1] - last[0]).sum()
        return bool(np.ptp(last, axis=0).max() > _LEAST_SWING and travelled > 2 * net)


def course_of(world: World, by_segment: Floats | None = None) -> Course:
    """Where the players of `world` go from `by_segment[segment, deck]`, by default from the world's start.

    Nothing else changes meanwhile: there are no events, and appeal does not drift.
    """
    by_segment = (world.start_shares if by_segment is None else by_segment)[None]
    path = [world.players.sizes @ by_segment[0]]
    stack = Stack([replace(world, published=world.published._replace(shares=path[0]))])
    sizes = stack.sizes[..., None]
    slowest = max(float(stack.expected_leaving.min()), _STILL)
    periods = max(_DAYS_FOLLOWED / world.players.period_days, _CHOICES_FOLLOWED / slowest)
    for _ in range(int(np.clip(periods, *_PERIODS_FOLLOWED))):
        leaving = stack.expected_leaving
        by_segment = step_shares(by_segment, leaving, stack.pick_chances(sizes * by_segment * leaving))
        stack.publish(shares := (sizes * by_segment).sum(axis=1))
        path.append(shares[0])
        if np.abs(path[-1] - path[-2]).max() < _STILL:
            break
    return Course(np.array(path))


def periods_to_settle(world: World) -> int:
    """How long this meta needs after its launch or after a patch, whatever the patch.

    The pace is set by how often players reconsider, far more than by the matchups. So the way from the worst start,
    where everybody plays the weakest deck, is as long as that after any patch.
    """
    weakest = np.eye(len(world.names))[world.field_win_rates().argmin()]
    courses = course_of(world), course_of(world, np.tile(weakest, (len(world.start_shares), 1)))
    return max(len(each.shares) // 4 if each.cycles else each.settles_in for each in courses)
