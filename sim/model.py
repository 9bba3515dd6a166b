"""The Mesa model."""

import inspect
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import mesa
import numpy as np
import pandas as pd

from deckflux.analysis.information import entropy
from deckflux.core.arrays import Floats, Ints
from deckflux.core.errors import InputError
from deckflux.core.matchups import complete_matrix
from deckflux.core.series import MetaSeries
from deckflux.sim.agents import AgentModel, Player, PlayerTypes, Population
from deckflux.sim.events import Event
from deckflux.sim.history import History, period_labels, segment_play, segment_table, to_series
from deckflux.sim.match.game import play_matches
from deckflux.sim.period import begin_period, publish
from deckflux.sim.scenario.loading import load_setup
from deckflux.sim.scenario.setup import ScenarioLike
from deckflux.sim.streams import stream, stream_key

RandomSource = int | np.integer[Any] | Sequence[int] | np.random.SeedSequence | np.random.Generator | str


class MetaModel(AgentModel):
    """Players who choose decks and play matches, period by period. Period 0 is played as the model is built.

    Args:
        scenario: A scenario file, a dict of its keys, or a `Scenario`.
        events: What happens; by default the scenario's events, or its first candidate's. `()` gives the baseline.
        replicate: The number of this run; by default 0, or the iteration of `mesa.batch_run`. Models with the same
            seed and number draw the same random numbers.
        player: A subclass of `Player` for everybody, or a dict of one for each named segment.
        rng: Replaces the scenario's seed: a whole number, or anything else that seeds a NumPy generator.
        seed: The same as `rng`, under Mesa's older name. Give at most one of the two.
        settings: Scenario keys to change, as in `{"behaviour.char": 3}`.
        **kwargs: More scenario keys to change, as in `players=500`.
    """

    def __init__(
        self,
        scenario: ScenarioLike,
        events: Sequence[Event] | None = None,
        *,
        replicate: int | None = None,
        player: PlayerTypes = Player,
        rng: RandomSource | None = None,
        seed: RandomSource | None = None,
        settings: Mapping[str, Any] | None = None,
        **kwargs: Any,  # under any other name, Mesa 3.3's SolaraViz takes it for a required parameter
    ) -> None:
        seeded = _seed_setting(rng, seed)
        self.setup = load_setup(scenario, {**(settings or {}), **kwargs, **seeded})
        if replicate is None:
            replicate = 0 if seeded else _batch_iteration()
        self.replicate = replicate
        self.events = tuple(next(iter(self.setup.arms().values())) if events is None else events)
        world, scenario_seed = self.setup.world(), self.setup.scenario.seed
        population = Population.at_start(
            world, self.setup.scenario.players, stream(scenario_seed, "start", replicate, 0)
        )
        super().__init__(world, population, player, int(stream_key(scenario_seed, "mesa", replicate)))
        self.history = History(population, len(world.players.segments), self.setup.reaction_spans())
        # The model fills only this collector. A subclass that sets another calls `collect`, as in any Mesa model.
        self._collector = mesa.DataCollector(_REPORTERS)
        self.datacollector = getattr(self, "datacollector", self._collector)
        self._play()

    def step(self) -> None:
        """One period: events, then choices on last period's report, then matches and a new report."""
        begin_period(self.world, self.events, self.setup.scenario)
        self.choose_decks(self.setup.scenario.seed, self.replicate)
        self._play()
        self.running = self.period < self.setup.periods

    def series(self) -> MetaSeries:
        """The periods played so far."""
        return to_series(self.history.arrays(), self.setup, self.world.roster, self.events, self.setup.scenario.name)

    def segment_shares(self) -> pd.DataFrame:
        """For each period so far, segment and deck: the segment's `size`, the deck's `share` of it, and `win_rate`."""
        periods = period_labels(self.setup, self.period + 1)
        return segment_table(*segment_play(self.history.arrays()), periods, self._segment_names, self.world.names)

    def _play(self) -> None:
        world, population, scenario = self.world, self.population, self.setup.scenario
        rows = population.rows()
        decks = population.deck[rows]
        if len(decks) < 2:
            cause = "fewer than two players are left, so no match can be played"
            raise InputError(cause, place=f"period {self.period}")
        rng = stream(scenario.seed, "matches", self.replicate, self.period)
        results = play_matches(world.game, decks, population.skill[rows], scenario.games, rng)
        population.wins[rows], population.losses[rows] = results.wins, results.losses
        counts = np.bincount(decks, minlength=len(world.names))
        measured = self._measured_win_rates(results.pair_wins) if scenario.publish == "measured" else None
        publish(world, counts / len(decks), measured)
        self._report = None
        self.history.record(counts, world.field_win_rates(), results)
        self._collect()

    def _collect(self) -> None:
        """Mesa plots only numbers, so each deck's share has a column too. It is 0 before the deck arrives."""
        collector, names = self._collector, self.world.names
        for deck in range(len(collector.model_reporters) - len(_REPORTERS), len(names)):
            column = f"{names[deck]} (deck)" if names[deck] in _REPORTERS else names[deck]
            collector.model_reporters[column] = partial(_share_of, deck)
            collector.model_vars[column] = [0.0] * self.period
        collector.collect(self)

    def _measured_win_rates(self, pair_wins: Ints) -> Floats:
        games = (pair_wins + pair_wins.T).astype(float)
        win_rates = np.divide(pair_wins, games, out=np.full_like(games, np.nan), where=games > 0)
        return complete_matrix(win_rates, games, self.setup.prior_games)[0]


def _entropy_of(model: MetaModel) -> float:
    return float(entropy(model.world.shares))


def _shares_of(model: MetaModel) -> dict[str, float]:
    return dict(zip(model.world.names, model.world.shares.tolist(), strict=True))


def _share_of(deck: int, model: MetaModel) -> float:
    return float(model.world.shares[deck])


_REPORTERS = {"period": "period", "entropy": _entropy_of, "shares": _shares_of}


def _seed_setting(rng: RandomSource | None, seed: RandomSource | None) -> dict[str, int]:
    """The scenario key that Mesa's two keywords stand for. A whole number is the seed itself, as with `--seed`."""
    if rng is not None and seed is not None:
        raise InputError("give either rng or seed, not both")
    source = seed if rng is None else rng
    if source is None:
        return {}
    if isinstance(source, str):  # as from a text box of SolaraViz
        if not source.strip().isdecimal():
            raise InputError(f"the seed must be a whole number, 0 or more, not {source!r}", option="seed")
        source = int(source)
    if isinstance(source, int | np.integer) and source < 2**63:
        return {"seed": int(source)}
    return {"seed": int(np.random.default_rng(source).integers(2**63))}


def _batch_iteration() -> int:
    """The iteration of the `mesa.batch_run` that is building this model, or 0.

    Mesa expects a model without a seed to seed itself at random, and 3.3 passes it nothing that tells iterations apart.
    A scenario always has a seed, so the number is read from the caller, and iteration n is replicate n.
    """
    frame = inspect.currentframe()
    while frame is not None:
        if frame.f_globals.get("__name__") == "mesa.batchrunner" and "iteration" in frame.f_locals:
            return int(frame.f_locals["iteration"])
        frame = frame.f_back
    return 0
