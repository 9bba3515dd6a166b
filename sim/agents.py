"""Players as Mesa agents.

Their state is kept in a `Population`, one array for each attribute, so that stock players choose in one compiled call
and need no Python objects. A `Player` is a view of one row.
"""

import itertools
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Self

import mesa
import numpy as np
import pandas as pd

from deckflux.core.arrays import Bools, Floats, Ints
from deckflux.core.errors import InputError
from deckflux.core.names import unknown
from deckflux.sim.compiled import Word, compiled, uniform
from deckflux.sim.streams import stream, stream_key
from deckflux.sim.world import World
from deckflux.sim.world.stack import Stack
from deckflux.sim.world.turnover import swayed_decks


@dataclass(eq=False)
class Population:
    """The state of every player. A player's row never changes; rows from `size` on are room to grow into."""

    deck: Ints
    stock_choice: Ints  # the deck that the choice rule last drew for them
    segment: Ints
    skill: Floats  # in logits of win chance
    wins: Ints  # in the last period played
    losses: Ints
    playing: Bools  # false once removed
    size: int

    @classmethod
    def of(cls, deck: Ints, segment: Ints, skill: Floats) -> Self:
        """Players who have played no match yet."""
        wins, losses = np.zeros((2, len(deck)), np.int16)
        deck, playing = deck.astype(np.int32), np.ones(len(deck), bool)
        return cls(deck, deck.copy(), segment.astype(np.int8), skill, wins, losses, playing, len(deck))

    @classmethod
    def at_start(cls, world: World, players: int, rng: np.random.Generator) -> Self:
        """Deal players to segments and decks by systematic sampling, which matches the shares as closely as can be."""
        cells = np.cumsum(world.players.sizes[:, None] * world.start_shares)
        cell = np.searchsorted(cells / cells[-1], (np.arange(players) + rng.random()) / players, side="right")
        segment, deck = np.divmod(rng.permutation(cell), len(world.names))
        behaviours = [each.behaviour for each in world.players.segments]
        mean, spread = np.array([(each.skill, each.skill_spread) for each in behaviours]).T
        return cls.of(deck, segment, mean[segment] + spread[segment] * rng.standard_normal(players))

    def rows(self) -> Ints | slice:
        """An index of those who play. Where all do, it copies nothing."""
        return slice(None) if self.playing.all() else np.flatnonzero(self.playing)

    def shares(self, segments: int, decks: int) -> Floats:
        """`[segment, deck]`: the fraction of those who play."""
        rows = self.rows()
        counts = np.bincount(self.segment[rows].astype(np.int32) * decks + self.deck[rows], minlength=segments * decks)
        return np.asarray(counts.reshape(segments, decks) / max(counts.sum(), 1))

    def add(self, deck: int, segment: int, skill: float) -> int:
        """Enter one more player, and return their row."""
        row, self.size = self.size, self.size + 1
        if row == len(self.deck):
            for column in (each.name for each in fields(self) if each.name != "size"):
                setattr(self, column, np.pad(getattr(self, column), (0, row // 4 + 16)))
        self.deck[row] = self.stock_choice[row] = deck
        self.segment[row], self.skill[row], self.playing[row] = segment, skill, True
        return row

    def draw_stock_choices(self, leaving: Floats, picks: Floats, key: np.uint64) -> None:
        """Fill `stock_choice`, from `leaving[segment, deck, had a losing record]` and `picks[segment, to, from]`."""
        cumulative = np.cumsum(picks.transpose(0, 2, 1), axis=2)
        # Ends at exactly 1, so that rounding can never pick an illegal deck at the end of the list.
        cumulative = np.ascontiguousarray(cumulative / np.maximum(cumulative[:, :, -1:], 1e-300))
        leaving = np.ascontiguousarray(leaving)
        _choose_decks(self.deck, self.segment, self.wins, self.losses, leaving, cumulative, key, self.stock_choice)


@compiled
def _choose_decks(
    deck: Ints, segment: Ints, wins: Ints, losses: Ints, leaving: Floats, cumulative: Floats, key: Word, chosen: Ints
) -> None:
    """Fill `chosen` from `leaving[segment, deck, had a losing record]` and `cumulative[segment, from, to]`."""
    for player in range(len(deck)):
        group, current = segment[player], deck[player]
        if uniform(key, 2 * player) < leaving[group, current, int(losses[player] > wins[player])]:
            pick, low, span = uniform(key, 2 * player + 1), 0, cumulative.shape[2]
            while span > 1:  # a binary search without branches to mispredict
                half = span // 2
                low += half * (cumulative[group, current, low + half - 1] <= pick)
                span -= half
            current = low
        chosen[player] = current


class Player(mesa.Agent):  # type: ignore[misc]
    """One player. Subclass it and override `choose` or `step` for a type of your own.

    The model makes the starting players by calling their class with itself alone. Call it yourself to add a player to
    a running model.

    Args:
        model: The `MetaModel` to play in.
        deck: The name of a legal deck. By default one is drawn by the published shares.
        segment: The name of a segment. By default one is drawn by size, among those with this type of player if any.
        skill: In logits of win chance. By default it is drawn from the segment's distribution.
    """

    model: "AgentModel"

    def __init__(
        self, model: "AgentModel", *, deck: str | None = None, segment: str | None = None, skill: float | None = None
    ) -> None:
        self.row = model.row_for(type(self), deck, segment, skill)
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
        """The class of that deck; empty if it has none."""
        return self.model.world.classes[int(self.model.population.deck[self.row])]

    @property
    def segment(self) -> str:
        """The name of the player's segment."""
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
        """Matches won in the last period played."""
        return int(self.model.population.wins[self.row])

    @property
    def losses(self) -> int:
        """Matches lost in the last period played."""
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


def _is_custom(kind: type) -> bool:
    """Whether a type of agent is a player that overrides how the deck is chosen."""
    return issubclass(kind, Player) and (kind.choose is not Player.choose or kind.step is not Player.step)


class AgentModel(mesa.Model):  # type: ignore[misc]
    """Mesa's side of `MetaModel`: it makes, adds, removes and asks the agents.

    A million stock players need no Python objects, so the starting agents are made only when first asked for.
    """

    # Mesa 3.5 gives each model a scenario of Mesa's own kind, and SolaraViz's Reset would pass that in place of ours.
    scenario: Any = None

    def __init__(self, world: World, population: Population, player: PlayerTypes, rng: int) -> None:
        self.world, self.population = world, population
        self._segment_names = [segment.name for segment in world.players.segments]
        self._types = self._types_by_segment(player)
        self._starting_players, self._agents_exist = population.size, False
        self._row_being_made: int | None = None
        self._later_ids = itertools.count(population.size + 1)
        self._choosing = False
        self._report: pd.DataFrame | None = None
        scenario = self.scenario
        super().__init__(rng=rng)
        self.scenario = scenario

    @property
    def period(self) -> int:
        """The period last played; 0 is the start."""
        return self.world.period

    @property
    def report(self) -> pd.DataFrame:
        """What players know: for each legal deck its class, and its share and win rate as last published."""
        if self._report is None:
            world = self.world
            columns = {
                "class": world.classes,
                "share": world.shares,
                "win_rate": world.reported_win_rates @ world.shares,
            }
            self._report = pd.DataFrame(columns, pd.Index(world.names, name="archetype"))[world.legal]
        return self._report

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
        # The first ids are reserved for the starting players, who may be made after other agents.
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
        """The row of a player of type `kind` who is being made. The other arguments are those of `Player`."""
        row, self._row_being_made = self._row_being_made, None
        chosen = None if deck is None else self.world.find_archetype(deck)
        group = None if segment is None else self._segment_named(segment)
        if row is None:
            row = self._add_newcomer(self._segment_for(kind) if group is None else group)
        if chosen is not None:
            self.population.deck[row] = self.population.stock_choice[row] = chosen
        if group is not None:
            self.population.segment[row] = group
        if skill is not None:
            self.population.skill[row] = skill
        return row

    def deck_for(self, player: Player, name: str, member: str) -> int:
        """The deck that a player's `member` names. While players choose, the stock choice replaces an illegal one."""
        world = self.world
        try:
            deck = world.names.index(name) if name in world.names else world.roster.find(str(name))
            if world.legal[deck]:
                return deck
            if self._choosing:
                return int(self.population.stock_choice[player.row])
            return world.find_archetype(name)  # raises, as the deck is not legal
        except InputError as error:
            raise error.at(place=f"{type(player).__name__}.{member}") from None

    def choose_decks(self, seed: int, replicate: int) -> None:
        """Draw the stock choices, by the choice rule and then turnover's sway, and let the players choose."""
        world, population = self.world, self.population
        stack, key = Stack([world]), stream_key(seed, "choice", replicate, self.period)
        leaving = population.shares(len(world.players.segments), len(world.names)) * stack.expected_leaving
        population.draw_stock_choices(stack.leaving_chances[0], stack.pick_chances(leaving)[0], key)
        if world.players.sway is not None:
            rows, rng = population.rows(), stream(seed, "sway", replicate, self.period)
            swayed = swayed_decks(population.stock_choice[rows], population.segment[rows], world.players.sway, rng)
            population.stock_choice[rows] = swayed
        self._report = None
        self.let_players_choose()

    def let_players_choose(self) -> None:
        """Give everybody this period's deck, once the stock choices are drawn.

        Players who override `choose` all see last period's decks. Those who override `step` then act one by one.
        """
        population, custom = self.population, self._custom_players()
        stepping = [player for player in custom if type(player).step is not Player.step]
        self._choosing = True
        try:
            chosen = {
                player.row: self.deck_for(player, player.choose(), "choose")
                for player in custom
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

    def _custom_players(self) -> list[Player]:
        if any(map(_is_custom, self._types)):
            self._make_starting_agents()
        groups = (group for kind, group in super().agents_by_type.items() if _is_custom(kind))
        return sorted(itertools.chain.from_iterable(groups), key=lambda player: player.row)

    def _make_starting_agents(self) -> None:
        if self._agents_exist:
            return
        self._agents_exist = True  # first, as a player's __init__ may look at model.agents
        for row, segment in enumerate(self.population.segment[: self._starting_players].tolist()):
            self._row_being_made = row
            self._types[segment](self)

    def _add_newcomer(self, segment: int) -> int:
        legal = self.world.roster.legal_decks()
        shares, behaviour = self.world.shares[legal] + 1e-12, self.world.players.segments[segment].behaviour
        deck = self.rng.choice(legal, p=shares / shares.sum())
        return self.population.add(deck, segment, self.rng.normal(behaviour.skill, behaviour.skill_spread))

    def _segment_for(self, kind: type) -> int:
        has_type = np.array([each is kind for each in self._types])
        sizes = self.world.players.sizes * (has_type if has_type.any() else 1)
        return int(self.rng.choice(len(sizes), p=sizes / sizes.sum()))

    def _segment_named(self, name: str) -> int:
        if name not in self._segment_names:
            raise InputError(unknown("segment", name, self._segment_names))
        return self._segment_names.index(name)

    def _types_by_segment(self, player: PlayerTypes) -> list[type[Player]]:
        named = player if isinstance(player, Mapping) else dict.fromkeys(self._segment_names, player)
        if wrong := [kind for kind in named.values() if not (isinstance(kind, type) and issubclass(kind, Player))]:
            raise InputError(f"{wrong[0]!r} is no subclass of deckflux.Player", code="bad_player", option="player")
        types = {self._segment_named(name): kind for name, kind in named.items()}
        return [types.get(segment, Player) for segment in range(len(self._segment_names))]
