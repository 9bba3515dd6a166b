"""The games that deckflux can play. Nothing else in the simulator picks an engine."""

from collections.abc import Mapping

from deckflux.core.cards import DeckList
from deckflux.sim.match.engine import Engine
from deckflux.sim.match.hearthstone_engine import Hearthstone
from deckflux.sim.match.shuffled_engine import Shuffled, with_usual_costs
from deckflux.sim.rules import Rules


def engine_for(rules: Rules) -> Engine:
    """The engine that plays by a scenario's `[rules]`."""
    return Hearthstone(rules) if rules.preset == "hearthstone" else Shuffled(rules)


def as_played(lists: Mapping[str, tuple[DeckList, ...]], rules: Rules) -> dict[str, tuple[DeckList, ...]]:
    """All of a scenario's lists, by archetype, with what its game assumes of their cards. Call it once."""
    return {name: tuple(map(with_usual_costs, decks)) if rules.has_lands else decks for name, decks in lists.items()}
