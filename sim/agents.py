"""A player, as a Mesa agent."""

from typing import TYPE_CHECKING

import mesa

if TYPE_CHECKING:
    from deckflux.sim.model import MetaModel


class Player(mesa.Agent):  # type: ignore[misc]
    """A view of one row of the population. Subclass it and override `choose` for a player type of your own."""

    model: "MetaModel"

    def __init__(self, model: "MetaModel", row: int) -> None:
        super().__init__(model)
        self.row = row

    @property
    def deck(self) -> str:
        return self.model.world.names[int(self.model.population.deck[self.row])]

    @property
    def deck_class(self) -> str:
        return self.model.world.classes[int(self.model.population.deck[self.row])]

    @property
    def segment(self) -> str:
        return self.model.world.segments[int(self.model.population.segment[self.row])].name

    @property
    def skill(self) -> float:
        """In logits of win chance."""
        return float(self.model.population.skill[self.row])

    @property
    def wins(self) -> int:
        """In the last period played."""
        return int(self.model.population.wins[self.row])

    @property
    def losses(self) -> int:
        return int(self.model.population.losses[self.row])

    def choose(self) -> str:
        """The deck to play this period. `self.model.report` holds the legal decks and what was last published.

        This gives the stock player's choice, which also stands in whenever an override names an illegal deck.
        """
        return self.model.world.names[int(self.model.stock_choices[self.row])]
