"""Cards and deck lists, as values."""

from dataclasses import dataclass
from typing import Literal

Style = Literal["aggro", "midrange", "combo", "control"]

# What a card's value loses for each point of mana it costs.
MANA_PRICE = 0.5


@dataclass(frozen=True)
class Card:
    """A card as the draw score sees it. Fields that start with `new_`, and `power_change`, are set by patches."""

    name: str
    cost: int
    power: float | None = None  # None assumes min(cost, 10) + 1; one stat point is 0.5
    draws: int = 0  # cards drawn when it is played
    key: bool = False  # the deck earns its key bonus once every key card has been played
    card_set: str = ""
    new_cost: int | None = None
    power_change: float = 0.0

    @property
    def current_cost(self) -> int:
        return self.cost if self.new_cost is None else self.new_cost

    @property
    def value(self) -> float:
        """Power less the price of its mana. Power follows the cost before any patch, or a nerf would be a buff."""
        power = min(self.cost, 10) + 1.0 if self.power is None else self.power
        return power + self.power_change - MANA_PRICE * self.current_cost


@dataclass(frozen=True)
class DeckList:
    """One list of an archetype. `cards` has one entry for each copy."""

    archetype: str
    cards: tuple[Card, ...]
    name: str = ""  # tells the lists of one archetype apart
    deck_class: str = ""
    weight: float = 1.0  # how much it is played, relative to the archetype's other lists
    style: Style | None = None
    key_bonus: float = 10.0
    source: str = ""  # the file it came from; "" for a template
