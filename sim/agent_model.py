"""Mesa's side of the model: making, adding, removing and asking agents whose state is in a `Population`."""

import inspect
import itertools
from collections.abc import Mapping
from typing import Any

import mesa
import numpy as np

from deckflux.core.errors import InputError
from deckflux.core.names import unknown
from deckflux.sim.agents import Player, PlayerTypes
from deckflux.sim.population import Population
from deckflux.sim.world import World


class AgentModel(mesa.Model):  # type: ignore[misc]
    """A million stock players need no Python objects, so the starting agents are made when first asked for."""

    def __init__(self, world: World, population: Population, player: PlayerTypes, rng: int) -> None:
        self.world, self.population = world, population
        self._segment_names = [segment.name for segment in world.players.segments]
        self._types = self._types_by_segment(player)
        self._starting_players, self._made = population.size, False
        self._row_being_made: int | None = None
        self._later_ids = itertools.count(population.size + 1)
        self._choosing = False
        super().__init__(rng=rng)

    @property
    def agents(self) -> Any:
        self._make_starting_agents()
        return super().agents

    @property
    def agents_by_type(self) -> Any:
        self._make_starting_agents()
        return super().agents_by_type

    @property
    def agent_types(self) -> Any:
        return list(self.agents_by_type)

    def register_agent(self, agent: Any) -> None:
        super().register_agent(agent)
        # The starting players' numbers are kept for them, whenever they come to be made.
        starts = isinstance(agent, Player) and agent.row < self._starting_players
        agent.unique_id = agent.row + 1 if starts else next(self._later_ids)
        getattr(mesa.Agent, "_ids", {}).pop(self, None)  # or Mesa 3.3 never frees this model

    def deregister_agent(self, agent: Any) -> None:
        super().deregister_agent(agent)
        if isinstance(agent, Player):
            self.population.playing[agent.row] = False

    def remove_all_agents(self) -> None:
        self._make_starting_agents()
        super().remove_all_agents()

    def row_for(self, kind: type, deck: str | None, segment: str | None, skill: float | None) -> int:
        """The row of a player of type `kind` who is being made, with whatever it states of itself."""
        population, row = self.population, self._row_being_made
        self._row_being_made = None
        chosen = None if deck is None else self.world.find_archetype(deck)
        group = None if segment is None else self._segment_named(segment)
        if row is None:
            row = self._add_newcomer(self._segment_for(kind) if group is None else group)
        if chosen is not None:
            population.deck[row] = population.stock_choice[row] = chosen
        if group is not None:
            population.segment[row] = group
        if skill is not None:
            population.skill[row] = skill
        return row

    def deck_for(self, player: Player, name: str, member: str) -> int:
        """The deck that a player names through `member`. As all choose, the stock choice replaces an illegal one."""
        world = self.world
        try:
            deck = world.names.index(name) if name in world.names else world.roster.find(str(name))
            if world.legal[deck]:
                return deck
            if self._choosing:
                return int(self.population.stock_choice[player.row])
            return world.find_archetype(name)
        except InputError as error:
            raise InputError(error.cause, place=f"{type(player).__name__}.{member}") from None

    def let_players_choose(self) -> None:
        """Give everybody this period's deck, once the stock choices are drawn.

        Players with a `choose` of their own all see last period's decks. Those with a `step` then act one by one.
        """
        population, own = self.population, self._players_with_own_rules()
        stepping = [player for player in own if type(player).step is not Player.step]
        self._choosing = True
        try:
            chosen = {
                player.row: self.deck_for(player, player.choose(), "choose")
                for player in own
                if type(player).step is Player.step
            }
            chosen |= {player.row: population.deck[player.row] for player in stepping}
            np.copyto(population.deck, population.stock_choice, where=population.playing)
            population.deck[list(chosen)] = list(chosen.values())
            for player in stepping:
                if population.playing[player.row]:
                    player.step()
        finally:
            self._choosing = False
        stranded = [player.row for player in stepping if not self.world.legal[population.deck[player.row]]]
        population.deck[stranded] = population.stock_choice[stranded]

    def _players_with_own_rules(self) -> list[Player]:
        if any(map(_has_own_rule, self._types)):
            self._make_starting_agents()
        groups = (group for kind, group in super().agents_by_type.items() if _has_own_rule(kind))
        return sorted(itertools.chain.from_iterable(groups), key=lambda player: player.row)

    def _make_starting_agents(self) -> None:
        if self._made:
            return
        self._made = True  # first, as a player's __init__ may look at model.agents
        takes_row = [_takes_row(kind) for kind in self._types]
        for row, segment in enumerate(self.population.segment[: self._starting_players].tolist()):
            if takes_row[segment]:
                self._types[segment](self, row)
            else:
                self._row_being_made = row
                self._types[segment](self)

    def _add_newcomer(self, segment: int) -> int:
        legal = self.world.roster.legal_decks()
        shares, behaviour = self.world.shares[legal] + 1e-12, self.world.players.segments[segment].behaviour
        deck = self.rng.choice(legal, p=shares / shares.sum())
        return self.population.add(deck, segment, self.rng.normal(behaviour.skill, behaviour.skill_spread))

    def _segment_for(self, kind: type) -> int:
        """By the segments' sizes, among those of this type of player if there are any."""
        own = np.array([each is kind for each in self._types])
        sizes = self.world.players.sizes * (own if own.any() else 1)
        return int(self.rng.choice(len(sizes), p=sizes / sizes.sum()))

    def _segment_named(self, name: str) -> int:
        if name not in self._segment_names:
            raise InputError(unknown("segment", name, self._segment_names))
        return self._segment_names.index(name)

    def _types_by_segment(self, player: PlayerTypes) -> list[type[Player]]:
        named = player if isinstance(player, Mapping) else dict.fromkeys(self._segment_names, player)
        types = {self._segment_named(name): kind for name, kind in named.items()}
        return [types.get(segment, Player) for segment in range(len(self._segment_names))]


def _has_own_rule(kind: type) -> bool:
    return issubclass(kind, Player) and (kind.choose is not Player.choose or kind.step is not Player.step)


def _takes_row(kind: type[Player]) -> bool:
    """Whether a type's `__init__` takes the row after the model. One written in Mesa's way takes the model alone."""
    after_model = list(inspect.signature(kind.__init__).parameters.values())[2:3]
    return any(
        each.kind is each.VAR_POSITIONAL
        or (each.kind is each.POSITIONAL_OR_KEYWORD and (each.name == "row" or each.default is each.empty))
        for each in after_model
    )
