"""A scenario: its keys, its files, and what it leaves uncertain."""

from deckflux.sim.scenario.keys import parse_settings
from deckflux.sim.scenario.schema import Scenario

__all__ = ["Scenario", "parse_settings"]
