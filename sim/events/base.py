"""What events share: their period and label and, for those that name cards, stated roles and adopters."""

from collections.abc import Collection, Sequence

from pydantic import Field

from deckflux.core.cards import Card, Role, playset
from deckflux.core.errors import InputError
from deckflux.core.names import find_card_name
from deckflux.core.table import Table
from deckflux.sim.state_space.shocks import Shock
from deckflux.sim.world import World

# A deck that takes a card up is at least this large again, even if nobody plays it now.
_LEAST_SHARE = 0.005
_USUAL_COST = 3


class Measurement:
    """What was read or played for an event as its scenario was loaded. A saved scenario leaves it out."""


class Event(Table):
    """A change that takes effect as its period begins. Subclass it and write `apply` for a kind of your own.

    The fields of a subclass are its parameters. All arguments are keywords, and an event cannot be changed once made.

    Args:
        period: When it happens. Period 0 is the observed start, so the first event can be in period 1.
        kind: The word for it in a scenario file; "custom" for a class of your own.
        label: Its name in reports; by default what `describe` gives.
    """

    period: int = Field(1, ge=1, description="Period 0 is the observed start, so the first event can be in period 1.")
    kind: str = "custom"
    label: str = Field("", description="Its name in reports.")

    def apply(self, world: World) -> None:
        """Change the world. This runs once in every replicate and every draw, so it must keep no state.

        Args:
            world: The game as the period begins, after any earlier events of the same period.
        """
        raise NotImplementedError

    def shocks(self) -> list[Shock]:
        """How it stirs a meta that has turnover: as a patch does, or a release."""
        return [Shock(0.0, self.kind in ("expansion", "rotation"))]

    def describe(self) -> str:
        """What it does, in a few words."""
        return type(self).__name__

    def named_archetypes(self) -> tuple[str, ...]:
        """Names and patterns that it refers to. These decks are simulated however small they are."""
        return ()

    @property
    def title(self) -> str:
        """Its label, or else its description."""
        return self.label or self.describe()


class CardEvent(Event):
    """An event that can name cards."""

    role: Role | dict[str, Role] | None = Field(
        None, description="The card's role in the decks that play it, or a table by deck. By default the lists say."
    )

    @property
    def decks_with_roles(self) -> tuple[str, ...]:
        return tuple(self.role) if isinstance(self.role, dict) else ()

    def _state_roles(self, world: World, cards: Collection[str]) -> None:
        if self.role is None:
            return
        holders = {card: world.roles_of(card).held.nonzero()[0].tolist() for card in cards}
        roles = dict.fromkeys(range(len(world.names)), self.role) if isinstance(self.role, str) else {}
        for name, role in self.role.items() if isinstance(self.role, dict) else ():
            roles[deck := world.find_archetype(name, legal_only=False)] = role
            if not any(deck in decks for decks in holders.values()):
                raise InputError(f"role names {name!r}, but no list of that deck holds the card", option="events.role")
        for card, decks in holders.items():
            world.set_roles(world.roles_of(card).with_stated({deck: roles[deck] for deck in decks if deck in roles}))


def adopt(world: World, name: str, adopters: Sequence[str], coming_back: float = 0.0) -> str:
    """Put a card into the lists of the `adopters`, or else of the decks that once ran it. Return its name.

    The card takes the place of one as good, so this alone changes no win rate. A deck that was larger when it ran the
    card regains the fraction `coming_back` of the difference.
    """
    catalogue = world.catalogue
    known = {**catalogue.unplayed, **catalogue.evidence.cards, **world.cards()}
    found = find_card_name(name, known) or find_card_name(name, catalogue.former)
    card = known.get(found or name) or Card(found or name, _USUAL_COST, has_cost=False)
    former = {world.roster.index_of(deck): share for deck, share in catalogue.once_ran.get(card.name, {}).items()}
    decks = world.find_archetypes(adopters) or [deck for deck in former if deck is not None and world.legal[deck]]
    if not decks:
        raise InputError(
            f"{card.name!r} is {'in the card file, but ' * (card.name in catalogue.unplayed)}in no deck's list",
            code="no_adopters",
            option="events.adopters",
            advice='name the decks that would take it up, as in adopters = ["Deck"]',
        )
    decks = [deck for deck in decks if card.name not in world.game.builds[deck].cards]
    for deck in decks:
        lists = world.game.builds[deck].decks
        world.game.swap_lists(deck, [each.with_card(card, round(float(playset(len(each.cards))))) for each in lists])
        share = world.shares[deck]
        world.pending.returning[deck] = max(coming_back * (former.get(deck, 0.0) - share), _LEAST_SHARE - share, 0.0)
    world.roster.hit_directly.update(decks)
    world.set_roles(world.roles_of(card.name).with_adopters(decks))
    return card.name
