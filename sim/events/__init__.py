"""Scripted changes to the game: small, labelled, serialisable objects."""

from deckflux.sim.events.base import Event
from deckflux.sim.events.expansion import Expansion, NewDeck
from deckflux.sim.events.kinds import AnyEvent
from deckflux.sim.events.matchups import Matchups, Setting
from deckflux.sim.events.patches import Buff, Nerf, RulesChange
from deckflux.sim.events.removals import Ban, Rotation, Unban

__all__ = [
    "AnyEvent",
    "Ban",
    "Buff",
    "Event",
    "Expansion",
    "Matchups",
    "Nerf",
    "NewDeck",
    "Rotation",
    "RulesChange",
    "Setting",
    "Unban",
]
