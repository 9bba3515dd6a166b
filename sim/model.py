"""The Mesa model."""

from collections.abc import Mapping, Sequence
from typing import Any

import mesa
import numpy as np
import pandas as pd

from deckflux.core.arrays import Floats, Ints
from deckflux.core.errors import InputError
from deckflux.core.matchups import complete_matrix
from deckflux.core.names import unknown
from deckflux.core.series import MetaSeries
from deckflux.sim.agents import Player
from deckflux.sim.events import Event
from deckflux.sim.history import History, to_series
from deckflux.sim.match.pairing import play_matches
from deckflux.sim.population import Population
from deckflux.sim.scenario.prepare import prepare
from deckflux.sim.scenario.setup import ScenarioLike
from deckflux.sim.streams import stream, stream_key
from deckflux.sim.world import World

# One class for everybody, or one for each named segment.
PlayerTypes = type[Player] | Mapping[str, type[Player]]


class MetaModel(mesa.Model):  # type: ignore[misc]
    """Players who choose decks and play matches, period by period. Period 0 is played as the model is built.

    `events` defaults to the scenario's (or its first candidate's); pass `()` for the baseline. Models with the same
    `replicate` share their luck.
    """

    def __init__(
        self,
        scenario: ScenarioLike,
        events: Sequence[Event] | None = None,
        *,
        replicate: int = 0,
        player: PlayerTypes = Player,
    ) -> None:
        self.setup = prepare(scenario)
        self.replicate = replicate
        super().__init__(rng=int(stream_key(self.setup.scenario.seed, "mesa", replicate)))
        self.events = tuple(next(iter(self.setup.arms().values())) if events is None else events)
        self.world = World(self.setup)
        self.population = Population.at_start(self.world, self.setup.scenario.players, self._stream("start"))
        self.history = History(self.population)
        self.stock_choices: Ints = self.population.deck
        self._report: pd.DataFrame | None = None
        self._player_types = self._types_by_segment(player)
        self._players: list[Player] | None = None
        self._play()

    def step(self) -> None:
        """One period: events, then choices on last period's report, then matches and a new report."""
        self.world.begin_period(self.events)
        self._choose()
        self._play()
        self.running = self.period < self.setup.periods

    @property
    def period(self) -> int:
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

    def series(self) -> MetaSeries:
        """The periods played so far."""
        return to_series(self.history.arrays(), self.world, self.events, self.setup.scenario.name)

    # A million stock players need no Python objects, so the agents are made when something first asks for them.

    @property
    def agents(self) -> Any:
        self._agents_by_row()
        return super().agents

    @property
    def agents_by_type(self) -> Any:
        self._agents_by_row()
        return super().agents_by_type

    @property
    def agent_types(self) -> Any:
        return list(self.agents_by_type)

    def _agents_by_row(self) -> list[Player]:
        if self._players is None:
            self._players = []  # set first: a player's __init__ may look at model.agents
            for row, segment in enumerate(self.population.segment.tolist()):
                self._players.append(self._player_types[segment](self, row))
            getattr(mesa.Agent, "_ids", {}).pop(self, None)  # or Mesa 3.3 never frees this model
        return self._players

    def _types_by_segment(self, player: PlayerTypes) -> list[type[Player]]:
        names = [segment.name for segment in self.setup.segments]
        types = player if isinstance(player, Mapping) else dict.fromkeys(names, player)
        for name in types:
            if name not in names:
                raise InputError(unknown("segment", name, names))
        return [types.get(name, Player) for name in names]

    def _choose(self) -> None:
        world, population = self.world, self.population
        key = stream_key(self.setup.scenario.seed, "choice", self.replicate, self.period)
        self.stock_choices = population.stock_choices(world.leaving_chances(), world.pick_chances(), key)
        self._report = None
        own_minds = [number for number, kind in enumerate(self._player_types) if kind.choose is not Player.choose]
        chosen = self.stock_choices
        if own_minds:
            chosen, players = chosen.copy(), self._agents_by_row()
            indices = {name: index for index, name in enumerate(world.names)}
            for row in np.flatnonzero(np.isin(population.segment, own_minds)):
                name = players[row].choose()
                index = indices[name] if name in indices else world.index_of(str(name))
                if index is None:
                    place = f"{type(players[row]).__name__}.choose"
                    raise InputError(unknown("archetype", str(name), world.names), place=place)
                if world.legal[index]:
                    chosen[row] = index
        population.deck = chosen

    def _play(self) -> None:
        world, population, scenario = self.world, self.population, self.setup.scenario
        results = play_matches(world.game, population.deck, population.skill, scenario.games, self._stream("matches"))
        population.wins, population.losses = results.wins, results.losses
        counts = population.counts(len(world.names))
        measured = self._measured(results.pair_wins) if scenario.publish == "measured" else None
        world.publish(counts / scenario.players, measured)
        self._report = None
        self.history.record(counts, world.field_win_rates(), results)

    def _measured(self, pair_wins: Ints) -> Floats:
        games = (pair_wins + pair_wins.T).astype(float)
        win_rates = np.divide(pair_wins, games, out=np.full_like(games, np.nan), where=games > 0)
        return complete_matrix(win_rates, games, self.setup.prior_games)[0]

    def _stream(self, name: str) -> np.random.Generator:
        return stream(self.setup.scenario.seed, name, self.replicate, self.period)
