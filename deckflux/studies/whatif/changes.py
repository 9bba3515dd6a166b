"""Events as patch notes would put them."""

from deckflux.sim.events import Ban, Buff, Event, Nerf, Rotation
from deckflux.sim.expectation import Expectation
from deckflux.sim.scenario.setup import Setup


def adapts(event: Event, setup: Setup) -> bool:
    return isinstance(event, Ban | Rotation) and event.adapts(setup.catalogue.adapts)


def is_taken_as_rigid(ban: Ban, setup: Setup) -> bool:
    """Whether it does not say how players take it, and so removes every list that holds its cards."""
    return "replace" not in ban.model_fields_set and not adapts(ban, setup)


def told(event: Event, setup: Setup, run: Expectation) -> str:
    """`describe`, with what only the run knows: a card's old cost, and how a ban that does not say is taken."""
    if isinstance(event, Nerf | Buff) and event.cost is not None:
        effects = (effect for effect in run.card_effects if effect.event is event and effect.hits)
        cards = (each.before.archetypes[each.hits[0].deck].cards[each.hits[0].card] for each in effects)
        return event.describe(next((card.current_cost for card in cards if card.has_cost), None))
    if isinstance(event, Ban) and is_taken_as_rigid(event, setup):
        return Ban.model_validate(event.model_dump(exclude_unset=True) | {"replace": False}).describe()
    return event.describe()
