"""Everything but the players."""

from deckflux.sim.world.world import World

__all__ = ["World"]
