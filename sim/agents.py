"""Players as Mesa agents. Their state is in the population's columns, so stock players need no Python objects."""

from collections.abc import Mapping
from typing import Any, Protocol

import mesa

from deckflux.sim.population import Population
from deckflux.sim.world import World


class PlayersModel(Protocol):
    """What a player uses of its `MetaModel`."""

    world: World
    population: Population

    def row_for(self, kind: type, deck: str | None, segment: str | None, skill: float | None) -> int: ...

    def deck_for(self, player: "Player", name: str, member: str) -> int: ...

    def __getattr__(self, name: str) -> Any: ...


class Player(mesa.Agent):  # type: ignore[misc]
    """One player. Subclass it and override `choose` or `step` for a type of your own.

    `Player(model)` joins a running model, in a `segment`, on a `deck` and with a `skill` that are drawn like the other
    players' unless given. `row` is for the model's own use.
    """

    model: PlayersModel

    def __init__(
        self,
        model: PlayersModel,
        row: int | None = None,
        *,
        deck: str | None = None,
        segment: str | None = None,
        skill: float | None = None,
    ) -> None:
        self.row = model.row_for(type(self), deck, segment, skill) if row is None else row
        super().__init__(model)

    @property
    def deck(self) -> str:
        """The deck last played, until it is chosen or set anew."""
        return self.model.world.names[int(self.model.population.deck[self.row])]

    @deck.setter
    def deck(self, name: str) -> None:
        self.model.population.deck[self.row] = self.model.deck_for(self, name, "deck")

    @property
    def deck_class(self) -> str:
        return self.model.world.classes[int(self.model.population.deck[self.row])]

    @property
    def segment(self) -> str:
        return self.model.world.players.segments[int(self.model.population.segment[self.row])].name

    @property
    def skill(self) -> float:
        """In logits of win chance."""
        return float(self.model.population.skill[self.row])

    @skill.setter
    def skill(self, logits: float) -> None:
        self.model.population.skill[self.row] = logits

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
        return self.model.world.names[int(self.model.population.stock_choice[self.row])]

    def step(self) -> None:
        """Act once a period, after its events and before its matches. An override may keep its deck, or set one."""
        self.deck = self.choose()


# One class for everybody, or one for each named segment.
PlayerTypes = type[Player] | Mapping[str, type[Player]]
