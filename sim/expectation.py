"""The noise-free expectation of the model: the same step and the same chances, with shares in place of players."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from deckflux.core.arrays import Floats
from deckflux.core.errors import InputError
from deckflux.sim.choice.rule import step_shares
from deckflux.sim.events import Event
from deckflux.sim.world import World

# A stated change of win rate may be missed by this much, since one deck's gain is always the others' loss.
_WIN_RATE_TOLERANCE = 0.005


@dataclass(frozen=True, eq=False)
class Expectation:
    shares: Floats  # [period, deck]
    win_rates: Floats  # [period, deck] against the field; NaN while a deck is not legal
    world: World  # as the last period leaves it

    @property
    def names(self) -> list[str]:
        return self.world.names


def expect(start: World, events: Sequence[Event], periods: int | None = None) -> Expectation:
    """Run a copy of `start`, so that one calibrated world serves many sets of events."""
    world = start.copy()
    by_segment = world.start_shares
    shares, win_rates = [world.shares], [world.field_win_rates()]
    for _ in range(world.setup.periods if periods is None else periods):
        world.begin_period(events)
        if world.missed_win_rate > _WIN_RATE_TOLERANCE and not world.assumptions.luck:
            raise _out_of_reach(world, events)
        by_segment = padded(by_segment, len(world.names))
        steps = zip(by_segment, world.expected_leaving(), world.pick_chances(), strict=True)
        by_segment = np.array([step_shares(*step) for step in steps])
        world.publish(world.sizes @ by_segment)
        shares.append(world.shares)
        win_rates.append(world.field_win_rates())
    return Expectation(stacked(shares), stacked(win_rates, np.nan), world)


def padded(values: Floats, size: int, fill: float = 0) -> Floats:
    """`values` with its last axis lengthened to `size`, for the decks that have arrived since."""
    if values.shape[-1] == size:
        return values
    return np.pad(values, [(0, 0)] * (values.ndim - 1) + [(0, size - values.shape[-1])], constant_values=fill)


def stacked(rows: Sequence[Floats], fill: float = 0) -> Floats:
    return np.stack([padded(row, len(rows[-1]), fill) for row in rows])


def _out_of_reach(world: World, events: Sequence[Event]) -> InputError:
    due = [event for event in events if event.period == world.period]
    stating = [event for event in due if getattr(event, "win_rate_change", None)]
    cause = (
        f"the win_rate_change of period {world.period} is out of reach by {100 * world.missed_win_rate:.1f} points: "
        "win rates stay between 0 and 1, mirrors stay even, and the field as a whole always wins 50%"
    )
    return world.setup.blame((stating or due)[-1], InputError(cause))
